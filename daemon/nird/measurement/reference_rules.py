"""Which darks and whites are fit to be references."""

import numpy as np

from nird.errors import Refused
from nird.measurement.faults import MAX_REJECTED_SHARE
from nird.measurement.records import Average, Setup
from nird_drivers.base import Floats, Target

WEAKEST_WHITE = 0.1  # of full scale, above the dark
BRIGHTEST_DARK = 0.5  # of full scale
DARK_RISE = 0.02  # of full scale
DARK_BULGE = 0.1  # of full scale, between the highest and lowest eighth of the axis
DARK_LEAK = 0.001  # of the white's light


def check_dark(dark: Average, setup: Setup) -> None:
    level = float(np.median(dark.counts)) / setup.full_scale_counts
    if level > BRIGHTEST_DARK:
        raise Refused(
            f"The dark reference is at {level:.0%} of full scale, so light is reaching the "
            "detector. Cover the window, or shorten integration_ms, and take it again.",
            "dark_too_bright",
        )
    _check_steady(dark, Target.DARK, max_noise_counts=setup.max_noise_au * setup.full_scale_counts)


def check_dark_for_light(
    dark: Average, setup: Setup, last_good: tuple[Average, Average] | None
) -> None:
    """`last_good` is an earlier dark and white at the same settings."""
    if last_good is None:
        bands = [band.mean() for band in np.array_split(dark.counts, min(8, dark.counts.size))]
        if np.ptp(bands) <= DARK_BULGE * setup.full_scale_counts:
            return
        found = "has the shape of a spectrum"
    elif (leak := _light_added(dark.counts, *(each.counts for each in last_good))) > DARK_LEAK:
        found = f"holds at least {leak:.1%} of the white's light"
    elif np.mean(dark.counts - last_good[0].counts) > DARK_RISE * setup.full_scale_counts:
        found = "is far above the last good one"
    else:
        return
    raise Refused(
        f"The dark reference {found}. Cover the window and take it again. If it was covered and "
        "the detector has changed, repeat with accept_change.",
        "dark_changed",
    )


def _light_added(dark: Floats, last_dark: Floats, last_white: Floats) -> float:
    """A lower bound on the share of the lamp's light in a dark, allowing for its drift."""
    drift = np.column_stack([np.ones_like(dark), last_dark])
    signals = np.column_stack([last_white - last_dark, dark - last_dark])
    lamp, change = (signals - drift @ np.linalg.lstsq(drift, signals)[0]).T
    if not lamp.any():
        return 0
    share = lamp @ change / (lamp @ lamp)
    return float(share - 4 * np.std(change - share * lamp) / np.linalg.norm(lamp))


def check_white(white: Average, dark: Average, setup: Setup) -> None:
    if white.saturated.any():
        raise Refused(
            f"The white reference is saturated at {white.saturated.sum()} of "
            f"{white.saturated.size} wavelengths with {setup.settings.integration_ms:g} ms. "
            'Shorten integration_ms or set it to "auto", check the lamp, and take it again.',
            "white_saturated",
        )
    # A high percentile, so that a few hot pixels do not pass for light.
    peak_counts = float(np.percentile(white.counts - dark.counts, 90))
    if peak_counts < WEAKEST_WHITE * setup.full_scale_counts:
        raise Refused(
            f"The white reference is too weak: {max(peak_counts, 0) / setup.full_scale_counts:.1%} "
            f"of full scale above the dark, where {WEAKEST_WHITE:.0%} is needed. Check that the "
            "white tile is on the window, the lamp is lit and integration_ms is long enough.",
            "white_too_weak",
        )
    _check_steady(white, Target.WHITE, max_noise_counts=setup.max_noise_au * peak_counts)


def check_white_change(response: Floats, earlier: Floats, tolerance: float) -> None:
    """Both are net counts per unit of sensitivity, so settings do not matter."""
    change = float(np.linalg.norm(response - earlier) / np.linalg.norm(earlier))
    if change > tolerance:
        how = "too weak" if response.sum() < earlier.sum() else "too bright"
        raise Refused(
            f"The white reference is {how}: it differs from an earlier good one by {change:.0%}, "
            f"where {tolerance:.0%} is allowed. Check that the clean white tile, not a sample, is "
            "on the window and that the lamp is lit. If the lamp or the tile is new, repeat with "
            "accept_change.",
            "white_changed",
        )


def _check_steady(average: Average, kind: Target, max_noise_counts: float) -> None:
    noisy = average.noise_counts.mean(dtype=float) > max_noise_counts
    if noisy or average.rejected_share > MAX_REJECTED_SHARE:
        raise Refused(
            f"The signal changed while the {kind} reference was taken. Keep the window still and "
            "take it again. If the instrument is noisy, average more frames.",
            f"{kind}_unsteady",
        )
