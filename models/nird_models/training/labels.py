"""Reading a target's column as numbers or as classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nird_models.arrays import Floats, Mask
from nird_models.axis import as_floats
from nird_models.errors import TrainingError
from nird_models.results import NO_CLASS
from nird_models.training.recipe import Recipe

# Far beyond any real reading, and small enough that sums of its powers stay finite.
MAX_MAGNITUDE = 1e30


def read_labels(
    name: str, values: ArrayLike, is_test: Mask, recipe: Recipe
) -> tuple[Floats, tuple[str, ...] | None]:
    """Numbers, or indices into the training rows' classes with -1 for another. NaN is missing."""
    column = np.asarray(values, dtype=object)
    if column.shape != is_test.shape:
        raise TrainingError(
            f"The target {name} has shape {column.shape}. Give one value for each of the "
            f"{len(is_test)} spectra, with NaN where it is missing."
        )
    if not any(isinstance(value, str | bytes) for value in column) and recipe.regressions:
        numbers = as_floats(column, f"values of {name}")
        if (np.abs(numbers) >= MAX_MAGNITUDE).any():
            raise TrainingError(
                f"The target {name} has an infinite or huge value. Empty that cell."
            )
        return numbers, None
    if not recipe.classifications:
        raise TrainingError(
            f"The target {name} holds text, and the recipe {recipe.name} only predicts numbers. "
            "Choose a recipe with a classifier, or empty the cells that are not numbers."
        )
    names = list(map(_class_name, column))
    classes = sorted({each for each, test in zip(names, is_test, strict=True) if each and not test})
    if NO_CLASS in classes:
        raise TrainingError(
            f"{NO_CLASS!r} is the answer for no class. Rename that class of {name}."
        )
    index = {"": np.nan} | {each: float(at) for at, each in enumerate(classes)}
    return np.array([index.get(each, -1.0) for each in names]), tuple(classes)


def _class_name(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.15g}"
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    return "" if value is None else str(text).strip()


def positive_classes(classes: Mapping[str, tuple[str, ...]], named: str | None) -> dict[str, int]:
    """The class that each target's sensitivity refers to: the named one, or the second of two."""
    found = {name: own.index(named) for name, own in classes.items() if named in own}
    if named is not None and not found:
        known = ", ".join(sorted({each for own in classes.values() for each in own})[:20])
        remedy = (
            f"Choose one of: {known}." if known else "Leave it out, or use a classifier recipe."
        )
        raise TrainingError(f"No target has the class {named!r} to count as positive. {remedy}")
    return {name: 1 for name, own in classes.items() if len(own) == 2} | found
