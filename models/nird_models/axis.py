"""Carrying spectra from their own wavelength axis to a model's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nird_models.arrays import Floats, Indices
from nird_models.errors import SpectrumError

MAX_POINTS = 50_000
# Column headers are often rounded to one decimal.
HEADER_ROUNDING_NM = 0.0501
# A straight line over more than this many of the model's steps would invent the bands between.
MAX_BRIDGED_STEPS = 3.0


def as_floats(values: ArrayLike, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise SpectrumError(f"The {what} must be numbers, in rows of equal length.") from error


def require_axis(wavelength_nm: Floats) -> None:
    if wavelength_nm.ndim != 1 or not 2 <= wavelength_nm.size <= MAX_POINTS:
        raise SpectrumError(
            f"The wavelengths have shape {wavelength_nm.shape}. "
            f"Give one list of 2 to {MAX_POINTS} values in nm."
        )
    if not (np.isfinite(wavelength_nm) & (wavelength_nm > 0)).all():
        raise SpectrumError("A wavelength is missing, infinite or not positive. Give each in nm.")
    steps_nm = np.diff(wavelength_nm)
    wrong = np.flatnonzero(np.sign(steps_nm) * np.sign(steps_nm[0]) <= 0)
    if wrong.size:
        fault = "repeated" if steps_nm[wrong[0]] == 0 else "out of order"
        raise SpectrumError(
            f"The wavelength {wavelength_nm[wrong[0] + 1]:g} nm is {fault}. "
            "Give each wavelength once, in rising or falling order."
        )


@dataclass(frozen=True, slots=True)
class Interpolation:
    """Each output point as a blend of two input columns."""

    left: Indices
    right: Indices
    right_share: Floats

    def apply(self, spectra: Floats) -> Floats:
        left = spectra.take(self.left, axis=1)
        return left + (spectra.take(self.right, axis=1) - left) * self.right_share


@dataclass(frozen=True, slots=True)
class AxisMap:
    """The input columns that a model needs, rising, and how to resample them if they differ."""

    columns: slice
    interpolation: Interpolation | None
    resamples: bool = False  # or only picks columns

    def apply(self, spectra: Floats) -> Floats:
        spectra = spectra[:, self.columns]
        return self.interpolation.apply(spectra) if self.interpolation else spectra


def map_axis(given_nm: Floats, model_nm: Floats, max_steps: float = MAX_BRIDGED_STEPS) -> AxisMap:
    require_axis(given_nm)
    falling = given_nm[0] > given_nm[-1]
    rising_nm = given_nm[::-1] if falling else given_nm
    step_nm = _local_step_nm(model_nm)
    tolerance_nm = np.minimum(HEADER_ROUNDING_NM, step_nm / 10)
    _require_cover(rising_nm, model_nm, tolerance_nm)

    right = np.searchsorted(rising_nm, model_nm).clip(1, rising_nm.size - 1)
    left = right - 1
    width_nm = rising_nm[right] - rising_nm[left]
    right_share = (model_nm - rising_nm[left]) / width_nm
    nearest = np.where(right_share > 0.5, right, left)
    matched = np.abs(rising_nm[nearest] - model_nm) <= tolerance_nm
    bridged = np.flatnonzero(~matched & (width_nm > max_steps * step_nm + tolerance_nm))
    if bridged.size:
        at = bridged[0]
        raise SpectrumError(
            f"The spectra have no points between {rising_nm[left[at]]:g} and "
            f"{rising_nm[right[at]]:g} nm, where the model has one every {step_nm[at]:.3g} nm. "
            "That is too far to interpolate: supply finer spectra, or train on this axis."
        )

    left, right = np.where(matched, nearest, left), np.where(matched, nearest, right)
    first, last = int(left[0]), int(right[-1])
    columns = slice(-1 - first, -2 - last, -1) if falling else slice(first, last + 1)
    if matched.all() and last - first + 1 == model_nm.size:
        return AxisMap(columns, None)
    return AxisMap(
        columns, Interpolation(left - first, right - first, right_share), not matched.all()
    )


def _local_step_nm(wavelength_nm: Floats) -> Floats:
    """The spacing at each point. A gap beside a point does not count as its spacing."""
    steps_nm = np.diff(wavelength_nm)
    nearer_nm: Floats = np.minimum(np.append(steps_nm, np.inf), np.append(np.inf, steps_nm))
    return nearer_nm.clip(min=float(np.median(steps_nm)))


def _require_cover(given_nm: Floats, model_nm: Floats, tolerance_nm: Floats) -> None:
    low, high = model_nm[0], model_nm[-1]
    missing = []
    if given_nm[0] > low + tolerance_nm[0]:
        missing.append(f"{low:g}-{min(given_nm[0], high):g} nm")
    if given_nm[-1] < high - tolerance_nm[-1]:
        missing.append(f"{max(given_nm[-1], low):g}-{high:g} nm")
    if missing:
        raise SpectrumError(
            f"The model needs {low:g}-{high:g} nm, but the spectra cover "
            f"{given_nm[0]:g}-{given_nm[-1]:g} nm: {' and '.join(missing)} is missing. "
            "Use a model trained within the range of these spectra."
        )
