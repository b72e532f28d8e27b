"""The noise, wavelength and linearity checks, on the absorbance spectra of standards."""

from collections.abc import Sequence

import numpy as np

from nird.routine.check_findings import Finding, Judgement, near
from nird.routine.check_plan import LinearityPlan, NoisePlan, WavelengthPlan
from nird_drivers.base import Floats

SEGMENT_NM = 100
MIN_SEGMENT_POINTS = 3
WHITE_AU, LOW_FLUX_AU = (-0.1, 0.15), (0.8, 1.3)  # what a 99 % and a 10 % standard may read
MIN_PEAK_AU = 0.005
MIN_GREY_STEP_AU = 0.02


def span_used(
    plan: NoisePlan | WavelengthPlan | LinearityPlan, axis_nm: Floats
) -> tuple[float, float] | None:
    """The part of the axis that a check reads, if any."""
    if isinstance(plan, NoisePlan):
        used_nm = axis_nm[_noise_points(plan, axis_nm)].tolist()
    elif isinstance(plan, WavelengthPlan):
        windows = (_search_window(plan, axis_nm, peak_nm) for peak_nm in plan.peaks_nm)
        used_nm = [nm for window in windows if window for nm in axis_nm[window].tolist()]
    else:
        used_nm = [nm for nm in plan.wavelengths_nm if axis_nm[0] <= nm <= axis_nm[-1]]
    return (min(used_nm), max(used_nm)) if used_nm else None


def judge_noise(plan: NoisePlan, axis_nm: Floats, spectra: Floats) -> Judgement:
    """Each standard has two spectra, and one is taken against the other."""
    used = _noise_points(plan, axis_nm)
    levels = [("noise", WHITE_AU, plan.mean_mau, plan.worst_mau)]
    if plan.low_flux:
        levels += [("low-flux noise", LOW_FLUX_AU, plan.low_flux_mean_mau, plan.low_flux_worst_mau)]
    segments = _segments(axis_nm[used])
    if not segments:
        return Judgement(findings=[Finding(name="noise", outcome="not_applicable")])
    findings = []
    pairs = np.split(spectra[:, used], len(levels))
    for (name, (low_au, high_au), *limits_mau), pair in zip(levels, pairs, strict=True):
        if not all(low_au <= level_au <= high_au for level_au in np.median(pair, axis=1)):
            return Judgement(flags=["wrong_standard"])
        rms_mau = [1000 * float(np.std((pair[1] - pair[0])[each], ddof=1)) for each in segments]
        figures = {"mean": sum(rms_mau) / len(rms_mau), "worst": max(rms_mau)}
        findings += [
            Finding(
                name=f"{which} {name}",
                outcome="pass" if value < limit else "fail",
                value=value,
                unit="mAU",
                high=limit,
            )
            for (which, value), limit in zip(figures.items(), limits_mau, strict=True)
        ]
    return Judgement(findings=findings)


def _noise_points(plan: NoisePlan, axis_nm: Floats) -> slice:
    low_nm, high_nm = plan.range_nm or (0, np.inf)
    return _between(axis_nm, low_nm, high_nm)


def _between(axis_nm: Floats, low_nm: float, high_nm: float) -> slice:
    return slice(int(axis_nm.searchsorted(low_nm)), int(axis_nm.searchsorted(high_nm, "right")))


def _segments(axis_nm: Floats) -> list[slice]:
    """Equal stretches of about 100 nm. One with too few points joins its neighbour."""
    if axis_nm.size < MIN_SEGMENT_POINTS:
        return []
    count = max(round(float(np.ptp(axis_nm)) / SEGMENT_NM), 1)
    starts = [0]
    for start in axis_nm.searchsorted(np.linspace(axis_nm[0], axis_nm[-1], count + 1)[1:-1]):
        if min(start - starts[-1], axis_nm.size - start) >= MIN_SEGMENT_POINTS:
            starts.append(int(start))
    return list(map(slice, starts, [*starts[1:], axis_nm.size]))


def judge_wavelength(plan: WavelengthPlan, axis_nm: Floats, spectrum: Floats) -> Judgement:
    findings = []
    for peak_nm in plan.peaks_nm:
        name = f"peak at {peak_nm:g} nm"
        if (window := _search_window(plan, axis_nm, peak_nm)) is None:
            findings.append(Finding(name=name, outcome="not_applicable"))
        elif (found_nm := _peak_nm(axis_nm[window], spectrum[window])) is None:
            findings.append(Finding(name=name, outcome="fail", flags=["peak_not_found"]))
        else:
            findings.append(near(name, found_nm, peak_nm, plan.tolerance_at(peak_nm), "nm"))
    return Judgement(findings=findings)


def _search_window(plan: WavelengthPlan, axis_nm: Floats, peak_nm: float) -> slice | None:
    """At least two points on each side of the nearest, which the axis must have."""
    nearest = int(np.abs(axis_nm - peak_nm).argmin())
    if not 2 <= nearest < axis_nm.size - 2:
        return None
    asked = _between(axis_nm, peak_nm - plan.search_nm, peak_nm + plan.search_nm)
    return slice(min(asked.start, nearest - 2), max(asked.stop, nearest + 3))


def _peak_nm(axis_nm: Floats, absorbance: Floats) -> float | None:
    """The vertex of a parabola through the band's top fifth, and at least three points."""
    top = int(absorbance.argmax())
    height_au = absorbance[top] - max(absorbance[0], absorbance[-1])
    if height_au < MIN_PEAK_AU:
        return None
    lower = np.flatnonzero(absorbance < absorbance[top] - height_au / 5)
    reach = max(int(np.abs(lower - top).min()) - 1, 1)
    summit = slice(top - reach, top + reach + 1)
    curvature, slope, _ = np.polyfit(axis_nm[summit] - axis_nm[top], absorbance[summit], 2)
    return float(axis_nm[top] - slope / (2 * curvature)) if curvature < 0 else None


def judge_linearity(
    plan: LinearityPlan,
    axis_nm: Floats,
    spectra: Floats,
    initial: Sequence[Sequence[float | None]] | None,
) -> Judgement:
    """`initial` has a row for each standard. Without it, these spectra are to become it."""
    observed = np.array(
        [np.interp(plan.wavelengths_nm, axis_nm, each, np.nan, np.nan) for each in spectra]
    )
    expected = observed if initial is None else np.array(initial, dtype=float)
    findings = []
    for nm, now, then in zip(plan.wavelengths_nm, observed.T, expected.T, strict=True):
        at = f"at {nm:g} nm"
        if np.isnan([now, then]).any():
            findings.append(Finding(name=f"line {at}", outcome="not_applicable"))
        elif np.diff(np.sort(then)).min() < MIN_GREY_STEP_AU:
            return Judgement(flags=["standards_alike"])
        elif initial is None:
            findings.append(Finding(name=f"line {at}", outcome="learning"))
        else:
            slope, intercept = np.polyfit(then, now, 1).tolist()
            drift_au = float((now - then)[then.argmin()])
            findings += [
                near(f"slope {at}", slope, 1, plan.slope_tolerance, None),
                near(f"intercept {at}", intercept, 0, plan.intercept_tolerance_au, "AU"),
                near(f"drift {at}", drift_au, 0, plan.drift_tolerance_au, "AU"),
            ]
    rows = [[None if np.isnan(each) else each for each in row] for row in observed.tolist()]
    return Judgement(findings=findings, absorbances=rows)
