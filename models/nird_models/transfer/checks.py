"""Intervals and outlier limits for the new instrument.

The pairs are few, and often training samples, whose own distances are small. So the old limits
still say how much samples vary, and the pairs add only what the correction leaves behind.
"""

from dataclasses import replace
from math import hypot, sqrt
from typing import TypeVar

import numpy as np
from scipy.special import stdtrit

from nird_models.arrays import Floats
from nird_models.calibration import Calibration
from nird_models.classification import Classification
from nird_models.pipeline import pretreat
from nird_models.raw_check import RawCheck, outline
from nird_models.target import Target
from nird_models.training.limits import largest_ordinary
from nird_models.training.raw_limits import learn_raw_check
from nird_models.transfer.pairs import Pairs

AnyTarget = TypeVar("AnyTarget", Calibration, Classification)


def widened_calibration(
    target: Calibration, held_out: Floats, pairs: Pairs, error: float, line: tuple[float, float]
) -> Calibration:
    margin = float(stdtrit(len(pairs.ids) - 2, 0.975)) * error
    stated_error = hypot(target.figures["stated_error"], error)
    left, companion = _left_behind(target, held_out, pairs), target.companion
    if companion:
        found, wanted = (target.pipeline.measure(each)[0] for each in (held_out, pairs.primary))
        linear = left @ companion.coef
        added = (linear - found + wanted[pairs.sample_of_scan]) ** 2
        scatter = sqrt(np.mean(linear**2))
        companion = replace(
            companion,
            lowest_value=companion.lowest_value - scatter,
            highest_value=companion.highest_value + scatter,
            largest_difference=sqrt(_raised(companion.largest_difference**2, added)),
        )
    return replace(
        _widened(target, left, stated_error, error),
        companion=companion,
        doubt_limit=target.doubt_limit and hypot(target.doubt_limit, margin),
        slope=line[0],
        bias=line[1],
        transfer_half_width=margin,
    )


def widened_classification(
    target: Classification, held_out: Floats, pairs: Pairs
) -> Classification:
    found, wanted = (
        target.pipeline.measure(each)[0].argmax(axis=1) for each in (held_out, pairs.primary)
    )
    changed = float(np.mean(found != wanted[pairs.sample_of_scan]))
    left = _left_behind(target, held_out, pairs)
    distance = np.mean((left @ target.centres.projection) ** 2, axis=1)
    steps = *target.pipeline.pretreatment, *target.pipeline.reduction
    reduced = pretreat(steps, held_out) - pretreat(steps, pairs.primary)[pairs.sample_of_scan]
    separations = []
    for each in target.separations:
        added = np.mean(((reduced if each.reduced else left) @ each.centres.projection) ** 2, 1)
        separations.append(replace(each, limit=_raised(each.limit, added)))
    return replace(
        _widened(target, left, min(target.figures["stated_error"] + changed, 1.0), changed),
        class_distance_limit=_raised(target.class_distance_limit, distance),
        separations=tuple(separations),
    )


def moved_raw_check(old: RawCheck, own_nm: Floats, pairs: Pairs) -> RawCheck:
    """Learned on the new instrument's uncorrected scans, but never narrower than the old one."""
    new = learn_raw_check(own_nm, pairs.own_scans)
    level, contrast, _ = outline(pairs.primary)
    gain = new.contrast / float(np.median(contrast))
    # The pairs need not lie in the middle of the training set.
    off_centre = abs(float(np.median(level)) - old.level)
    log_off_centre = abs(float(np.log(np.median(contrast) / old.contrast)))
    return replace(
        new,
        level_tolerance=max(new.level_tolerance, gain * (old.level_tolerance + off_centre)),
        log_contrast_tolerance=max(
            new.log_contrast_tolerance, old.log_contrast_tolerance + log_off_centre
        ),
        lowest_correlation=min(new.lowest_correlation, old.lowest_correlation),
        shift_tolerance_nm=max(new.shift_tolerance_nm, old.shift_tolerance_nm),
    )


def _left_behind(target: Target, held_out: Floats, pairs: Pairs) -> Floats:
    steps = target.pipeline.pretreatment
    return pretreat(steps, held_out) - pretreat(steps, pairs.primary)[pairs.sample_of_scan]


def _raised(limit: float, added: Floats) -> float:
    """Squared distances of independent causes add."""
    return limit + largest_ordinary(added, floor=limit / 100)


def _widened(target: AnyTarget, left: Floats, stated_error: float, error: float) -> AnyTarget:
    space, old = target.pipeline.space, target.limits
    gh, _, residual = space.distances(space.mean + left)
    limits = replace(
        old,
        gh=_raised(old.gh, gh),
        nh=_raised(old.nh, gh),
        residual=_raised(old.residual, residual),
    )
    on_primary = {name: target.figures[name] for name in ("stated_error", "test")}
    figures = {"stated_error": stated_error, "transfer_error": error, "test": None}
    return replace(
        target, limits=limits, figures=target.figures | figures | {"primary": on_primary}
    )
