"""The samples that the recipe left out."""

from collections.abc import Iterator

from nird_models.html_report.blocks import Block, Key, Paragraph
from nird_models.html_report.chart import ORANGE, PALE, Chart, thinned
from nird_models.html_report.sections.spectra import MAX_LINES, draw_lines
from nird_models.html_report.wording import WAVELENGTH, counted, listed, spectra_count
from nird_models.training.run import Run, TargetRun

MAX_NAMES = 200


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    if not target.removed_ids:
        return
    samples = list(dict.fromkeys(target.removed_ids))
    yield Paragraph(
        f"The model was fitted without {spectra_count(len(target.removed_spectra))} of "
        f"{counted(len(samples), 'sample')}, far from the rest: {listed(samples, MAX_NAMES)}. "
        "Find out why: if they are sound, the model does not cover samples like them."
    )
    chart = Chart("Removed spectra", WAVELENGTH, run.model.quantity.capitalize())
    for label, spectra, colour in (
        ("Kept", target.spectra, PALE),
        ("Removed", target.removed_spectra, ORANGE),
    ):
        drawn = spectra[thinned(len(spectra), MAX_LINES // 2)]
        draw_lines(chart, target.wavelength_nm, drawn, [colour])
        chart.keys.append(Key(label, colour, "line"))
    yield chart.picture(f"Untreated, and at most {MAX_LINES // 2} of each kind.")
