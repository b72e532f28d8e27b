"""All that a finished training run found, for the reports. A model file keeps much less."""

from dataclasses import dataclass
from typing import Any, Literal

from nird_models.arrays import Floats
from nird_models.model import Model
from nird_models.step import Predictor, Transformer


@dataclass(frozen=True)
class Stage:
    """A fitted step of the saved model, and the training spectra after it."""

    step: Transformer
    wavelength_nm: Floats
    spectra: Floats


@dataclass(frozen=True)
class Predictions:
    """Predictions beside the truth. Repeated validation lists a row once for each repeat.

    `figures` is what `figures.agreement` or `figures.class_agreement` gives.
    """

    how: str  # a sentence
    sample_ids: tuple[str, ...]
    y: Floats  # for classes, their indices; -1 is a class that training never saw
    # (rows,), or (rows, classes) of probabilities. NaN where the result was withheld, and a row
    # of zeros for "none of these".
    predicted: Floats
    figures: dict[str, Any]


@dataclass(frozen=True)
class GridPoint:
    steps: tuple[dict[str, Any], ...]  # {"step": name, **settings}, the model last
    score: float | None  # lower is better; None where the point does not suit the table
    chosen: bool


@dataclass(frozen=True)
class Comparison:
    """One method on the same splits as all others. The first is the recipe's own."""

    label: str
    variables: float  # that reach the model step, averaged over the splits
    validation: dict[str, Any] | None  # None if the method could not run: see `note`
    test: dict[str, Any] | None  # over every test row, with no check applied
    note: str = ""


@dataclass(frozen=True)
class Frequency:
    """How often repeated searches chose each wavelength."""

    label: str
    wavelength_nm: Floats
    share: Floats


@dataclass(frozen=True)
class TargetRun:
    name: str
    unit: str | None
    kind: Literal["regression", "classification"]
    classes: tuple[str, ...]
    positive: str | None  # the class that sensitivity refers to; None means the mean of all

    # The rows that the saved model was fitted on, untreated.
    sample_ids: tuple[str, ...]
    wavelength_nm: Floats
    spectra: Floats
    y: Floats
    removed_ids: tuple[str, ...]
    removed_spectra: Floats

    stages: tuple[Stage, ...]
    predictor: Predictor

    calibration: Predictions
    validation: Predictions  # gives the stated error
    test: Predictions | None
    figures: dict[str, Any]  # as in the model file

    grid: tuple[GridPoint, ...]  # empty if there was nothing to choose
    score_name: str  # what the grid's scores are, such as "RMSECV"
    comparisons: tuple[Comparison, ...]
    frequencies: tuple[Frequency, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Run:
    """`model.provenance.notes` holds the targets' notes and those on the whole table."""

    model: Model
    targets: tuple[TargetRun, ...]
