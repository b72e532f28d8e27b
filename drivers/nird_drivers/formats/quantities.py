"""The words by which files name what their spectra are, and the scale of ratios."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nird_drivers.formats.cells import plain

RATIOS = ("reflectance", "transmittance")


class Scale(NamedTuple):
    quantity: str | None  # one of QUANTITIES
    percent: bool = False


UNSTATED = Scale(None)

_WORDS = {
    "absorbance": r"absorbance|absorption|abs|log(?:10)? ?1 ?/ ?[rt]",
    "reflectance": r"reflectance|reflection|refl|r(?= ?%)|(?<=%) ?r",
    "transmittance": r"transmittance|transmission|t(?= ?%)|(?<=%) ?t",
    "counts": r"(?:raw )?counts",
    "other": r"other|kubelka mu?o?nk|(?:ir)?radiance|intensity|(?:sample|reference) signal",
}
_FILLER = r"(?:[ %]|units?|unitless|a\.? ?u\.?)*"
_LABELS = {name: re.compile(f"{_FILLER}(?:{words}){_FILLER}") for name, words in _WORDS.items()}


def stated_scale(label: str) -> Scale:
    """What a label such as `Reflectance (%)` says. A sample named `abs 2` says nothing."""
    words = re.sub(r"[\s_()\[\]-]+", " ", plain(label[:80]).casefold())
    words = re.sub("per ?cent", "%", words)
    for quantity, pattern in _LABELS.items():
        if pattern.fullmatch(words):
            return Scale(quantity, quantity in RATIOS and "%" in words)
    return UNSTATED


def mentioned_scale(text: str) -> Scale:
    """The quantity in a note such as `x: nm, y: absorbance`."""
    scales = set(map(stated_scale, re.split(r"[:;,=\\]| / ", text))) - {UNSTATED}
    return scales.pop() if len(scales) == 1 else UNSTATED


def exceeds_fraction(values: NDArray[np.float64]) -> bool:
    """Whether a ratio cannot be on the scale 0 to 1. Noise at a detector's ends does not count."""
    return bool(np.count_nonzero(values > 2) > 0.1 * values.size)


def scale_by_level(quantity: str | None, values: NDArray[np.float64]) -> Scale:
    """For formats that use one word for both fractions and per cent."""
    return Scale(quantity, quantity in RATIOS and exceeds_fraction(values))
