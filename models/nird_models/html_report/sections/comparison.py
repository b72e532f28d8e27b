"""The recipe beside other methods."""

from collections.abc import Iterator
from typing import Any

from nird_models.html_report.blocks import Block, Paragraph, Table
from nird_models.html_report.sections import agreement, classes
from nird_models.html_report.wording import MISSING
from nird_models.training.run import Run, TargetRun


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    if not target.comparisons:
        return
    known = classes.FIGURES
    if not target.classes:
        known = {key: agreement.FIGURES[key] for key in ("rmse", "mse", "r_squared", "rpd")}
    columns = [(key, *each) for key, each in known.items()]
    key, label, write = columns[0]
    tested = any(each.test for each in target.comparisons)

    def figure(figures: dict[str, Any] | None, name: str) -> Any:
        return figures[name] if figures else None

    rows = [
        [
            each.label,
            f"{round(each.variables, 1):g}" if each.validation else MISSING,
            *(form(figure(each.validation, name)) for name, _, form in columns),
            *([write(figure(each.test, key))] if tested else []),
        ]
        for each in target.comparisons
    ]
    head = ["Method", "Variables", *(column[1] for column in columns)]
    head += [f"Test {label if label.isupper() else label.lower()}"] if tested else []
    caption = (
        "All methods were validated on the same splits. The marked row is the saved model. "
        "Small differences are chance, and the best of many rows looks better than it is."
    )
    if tested:
        caption += (
            " The test column counts every test row, even one that the checks would withhold."
        )

    sign = -1 if target.classes else 1
    own, *others = (figure(each.validation, key) for each in target.comparisons)
    if own is not None and (rivals := [value for value in others if value is not None]):
        better = sum(sign * value < sign * own for value in rivals)
        yield Paragraph(
            f"In validation, {better or 'none'} of the {len(rivals)} other methods did better "
            "than this recipe."
        )
    notes = [f"{each.label}: {each.note}" for each in target.comparisons if each.note]
    if any(each.note and each.validation for each in target.comparisons):
        notes.append("A search's own score is optimistic.")
    yield Table("Validation figures by method", head, rows, caption, notes, marked_row=0, wide=True)
