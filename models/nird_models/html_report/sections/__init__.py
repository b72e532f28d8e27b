"""A target's sections, in order. Each yields its blocks, and one that yields none is left out."""

from collections.abc import Callable, Iterable

from nird_models.html_report.blocks import Block
from nird_models.html_report.sections import (
    agreement,
    blend,
    classes,
    comparison,
    outliers,
    scores,
    searches,
    spectra,
    steps,
    suspects,
    tuning,
    wavelengths,
)
from nird_models.training.run import Run, TargetRun

SECTIONS: dict[str, Callable[[Run, TargetRun], Iterable[Block]]] = {
    "Agreement with the laboratory": agreement.blocks,
    "Right and wrong answers": classes.blocks,
    "Comparison of methods": comparison.blocks,
    "What was chosen": blend.members,
    "Bands that matter": blend.bands,
    "Samples to check": suspects.blocks,
    "Chosen wavelengths": wavelengths.blocks,
    "Wavelength search": searches.blocks,
    "Choice of settings": tuning.blocks,
    "Spectra": spectra.blocks,
    "Map of the samples": scores.blocks,
    "Removed outliers": outliers.blocks,
    "Steps of the model": steps.blocks,
}
