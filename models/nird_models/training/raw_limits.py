"""Learning the check of untreated spectra."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from nird_models.arrays import Floats
from nird_models.errors import TrainingError
from nird_models.raw_check import RawCheck, bends, outline
from nird_models.training.limits import largest_ordinary

# The check of untreated spectra looks for blunders, so it leaves room beyond the training spectra.
SCALE_MARGIN = 1.5
CORRELATION_MARGIN = 0.3
HIGHEST_CORRELATION_LIMIT = 0.5
# Spectra that were normalised before training all have the same level and contrast.
SMALLEST_SCALE_TOLERANCE = 0.05
BEND_MARGIN = 2.0
BEND_NEIGHBOURS = 5
SMALLEST_BEND_SPREAD = 0.01  # of the contrast: a noisier instrument is not a faulty one
PROBE_SHIFT_NM = 15.0
SMALLEST_SHIFT_TOLERANCE_NM = 5.0
SHIFT_ROWS, SHIFT_FACTORS, SHIFT_FOLDS = 300, 10, 4


def learn_raw_check(wavelength_nm: Floats, spectra: Floats) -> RawCheck:
    level, contrast, centred = outline(spectra)
    usual_level, usual_contrast = float(np.median(level)), float(np.median(contrast))
    if usual_contrast <= 1e-12 * abs(usual_level):
        raise TrainingError("Most training spectra are flat. Check the table's spectral columns.")
    level_floor = SMALLEST_SCALE_TOLERANCE * usual_contrast
    contrast = contrast.clip(min=1e-12 * usual_contrast)
    log_ratio = np.log(contrast / usual_contrast)
    shapes = centred / contrast[:, None]
    shape = shapes.mean(axis=0)
    shape /= shape.std() or 1.0
    # Spectra with no common shape, such as centred ones, put this limit out of reach.
    low_correlation = float(np.quantile(shapes @ shape / shape.size, 0.01, method="higher"))
    return RawCheck(
        usual_level,
        SCALE_MARGIN * largest_ordinary(abs(level - usual_level), level_floor),
        usual_contrast,
        SCALE_MARGIN * largest_ordinary(abs(log_ratio), SMALLEST_SCALE_TOLERANCE),
        shape,
        min(low_correlation - CORRELATION_MARGIN, HIGHEST_CORRELATION_LIMIT),
        *_learn_shift(wavelength_nm, shapes),
        *_learn_bends(spectra, usual_contrast),
    )


def _learn_bends(spectra: Floats, contrast: float) -> tuple[Floats, Floats]:
    """The usual second difference at each point, and how far a spectrum may depart from it."""
    found = bends(spectra)
    usual = np.median(found, axis=0)
    departure = abs(found - usual)
    # A quantile, so that spikes among the training spectra do not open the limit where they lie.
    spread = np.quantile(departure, 0.9, axis=0)
    spread = np.maximum(maximum_filter1d(spread, BEND_NEIGHBOURS), SMALLEST_BEND_SPREAD * contrast)
    worst = np.max(departure / spread, axis=1, initial=0)
    return usual, BEND_MARGIN * largest_ordinary(worst, floor=2.0) * spread


def _learn_shift(wavelength_nm: Floats, shapes: Floats) -> tuple[Floats, float]:
    shapes = shapes[:: len(shapes) // SHIFT_ROWS + 1]
    # Runs of rows, so that replicates, which mostly follow each other, are held out together.
    fold = np.arange(len(shapes)) * SHIFT_FOLDS // len(shapes)
    held_out = [
        shapes[fold == each] @ _shift_weights(wavelength_nm, shapes[fold != each])
        for each in range(SHIFT_FOLDS)
    ]
    usual_nm = SCALE_MARGIN * largest_ordinary(abs(np.concatenate(held_out)), floor=1.0)
    return _shift_weights(wavelength_nm, shapes), max(usual_nm, SMALLEST_SHIFT_TOLERANCE_NM)


def _shift_weights(wavelength_nm: Floats, shapes: Floats) -> Floats:
    """What a shift does to the mean spectrum, less whatever the samples do by themselves."""
    mean = shapes.mean(axis=0)
    up, down = (
        np.interp(wavelength_nm + sign * PROBE_SHIFT_NM, wavelength_nm, mean) for sign in (-1, 1)
    )
    slope = (up - down) / (2 * PROBE_SHIFT_NM)
    factors = min(SHIFT_FACTORS, len(mean) // 4)
    usual = np.linalg.svd(shapes - mean, full_matrices=False).Vh[:factors]
    ignored = np.linalg.qr(np.vstack([np.ones_like(mean), mean, up + down, usual]).T).Q
    unique: Floats = slope - ignored @ (slope @ ignored)
    strength = float(unique @ unique)
    return unique / strength if strength > 1e-12 * (slope @ slope) else np.zeros_like(unique)
