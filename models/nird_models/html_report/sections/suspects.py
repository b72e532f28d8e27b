"""Training samples that look wrong, by their laboratory value or by their spectrum."""

from collections.abc import Iterator

from nird_models.html_report.blocks import Block, Paragraph, Table
from nird_models.html_report.wording import MISSING, number
from nird_models.training.run import Run, TargetRun

MAX_ROWS = 40


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    values, spectra = target.figures["suspect_values"], target.figures["outliers"]
    names = list(dict.fromkeys([*spectra, *values]))
    if not names:
        yield Paragraph("No training sample stands out.")
        return

    def row(name: str) -> list[str]:
        both = [number(each, like=target.figures["stated_error"]) for each in values.get(name, ())]
        return [
            name,
            "Spectrum" if name in spectra else "Laboratory value",
            *(both or [MISSING] * 2),
        ]

    yield Table(
        "",
        ["Sample", "What looks wrong", "Laboratory", "Predicted without it"],
        list(map(row, names[:MAX_ROWS])),
        "A spectrum is listed if the checks would withhold it, and a value if it is missed by over "
        "four times the usual error. Scan or analyse them again: a rare but sound sample is worth "
        "keeping.",
        [f"{len(names) - MAX_ROWS} more are in the model's summary."] * (len(names) > MAX_ROWS),
        text_columns=[1],
        wide=True,
    )
