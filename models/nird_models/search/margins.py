"""The margins of linear SVMs on random subsets of columns, and each column's influence on them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr
from scipy.stats import rankdata

from nird_models.arrays import Floats, Indices, Mask
from nird_models.errors import TrainingError
from nird_models.search.chunks import map_chunks
from nird_models.search.svm_dual import fit_subsets

# On autoscaled columns, shorter weights are zero: the SVM puts every row in one class.
LEAST_WEIGHT = 1e-5


def draw_subsets(columns: int, size: int, count: int, seed: int) -> Indices:
    """`count` uniform draws without replacement, by Floyd's method."""
    rng = np.random.default_rng(seed)
    subsets = np.empty((count, size), dtype=np.intp)
    for place, last in enumerate(range(columns - size, columns)):
        drawn = rng.integers(last + 1, size=count)
        subsets[:, place] = np.where(
            (subsets[:, :place] == drawn[:, None]).any(axis=1), last, drawn
        )
    return subsets


def fit_svms(
    scaled: Floats,
    sign: Floats,
    subsets: Indices,
    costs: Floats,
    jobs: int,
    progress: Callable[[float], None],
) -> tuple[Floats, Floats]:
    """Weights then intercept as (subsets, costs, size + 1), and each fit's mean hinge loss."""
    signed, size = np.ascontiguousarray(scaled.T * sign), subsets.shape[1]
    parts = map_chunks(
        lambda chunk: fit_subsets(signed, sign, subsets[chunk], costs),
        len(subsets),
        10 * len(costs) * (len(sign) + size) * (size + 8) ** 2 // 4,
        jobs,
        progress,
    )
    fits, losses = (np.concatenate(each) for each in zip(*parts, strict=True))
    if np.isnan(losses).any():
        raise TrainingError(f"An SVM did not converge with a cost of {costs[-1]:g}. Lower it.")
    return fits, losses


def margins_of(fits: Floats) -> Floats:
    """2 / |w|. Without weights there is no boundary, which counts as 0 and not as infinity."""
    length = np.linalg.norm(fits[..., :-1], axis=-1)
    margins: Floats = 2 / np.where(length < LEAST_WEIGHT, np.inf, length)
    return margins


@dataclass(frozen=True)
class Influence:
    """For each column, the margins of the subsets with it against those without."""

    gain: Floats  # the difference of their means
    z: Floats  # Mann-Whitney's U as a normal deviate, corrected for ties and continuity

    @classmethod
    def of(cls, margins: Floats, subsets: Indices, columns: int) -> Self:
        def sums(values: Floats) -> Floats:
            return np.asarray(np.bincount(subsets.ravel(), values.repeat(size), columns), float)

        count, size = subsets.shape
        inside = sums(np.ones(count))
        pairs = inside * (count - inside)
        # Every test splits the same margins in two, so one ranking serves them all.
        ranks = rankdata(margins) - (count + 1) / 2
        spread = np.sqrt(pairs * ranks.var() / max(count - 1, 1))
        testable = spread > 0
        excess = sums(ranks)
        excess -= np.sign(excess) / 2
        gain = sums(margins - margins.mean()) * count / np.where(testable, pairs, np.inf)
        return cls(gain, excess / np.where(testable, spread, np.inf))

    @property
    def p(self) -> Floats:
        return np.asarray(2 * ndtr(-abs(self.z)))

    def significant(self, alpha: float) -> Indices:
        """The columns that widen the margin by Holm's test, best first."""
        # Ranked by z, because the best p-values underflow to a tie.
        order = np.argsort(-abs(self.z), kind="stable")
        order = order[self.gain[order] > 0]
        passed: Mask = np.logical_and.accumulate(
            self.p[order] * np.arange(len(order), 0, -1) < alpha
        )
        # A few huge margins can lift a mean while the test finds the rest narrower.
        return order[passed & (self.z[order] > 0)]
