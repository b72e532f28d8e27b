"""A Gaussian process with a linear and a curved part, and a learned weight for each band."""

from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.blocks import in_blocks
from nird_models.parts.guards import require_positive
from nird_models.parts.matern import distances, matern
from nird_models.step import Regressor, TrainingSet

if TYPE_CHECKING:
    from nird_models.parts.evidence import Kernel

# These three keep the cost of a fit in proportion to the rows, and that of serving bounded.
TUNING_SAMPLES = 700
CENTRES = 1000
DIRECTIONS = 128


@dataclass(eq=False, repr=False)
class GaussianProcess(Regressor):
    curved: bool = True
    scaling: float = 0.5  # columns are divided by this power of their standard deviation
    bands: int = 40
    mean_: Floats = field(init=False)
    coef_: Floats = field(init=False)
    intercept_: float = field(init=False)
    directions_: Floats = field(init=False)
    centres_: Floats = field(init=False)
    centre_weights_: Floats = field(init=False)

    _given_kernel = cast("Kernel | None", None)

    def check_settings(self) -> None:
        require_positive(bands=self.bands)
        if not 0 <= self.scaling <= 1:
            raise ValueError("scaling must be from 0 to 1")

    def refitted(self, data: TrainingSet) -> Self:
        copy = type(self)(**self.get_params())
        copy._given_kernel = self._kernel
        return copy._fit(data)

    def learn(self, data: TrainingSet) -> None:
        from nird_models.parts.evidence import OFFSET_VARIANCE
        from nird_models.parts.robust_ridge import robust_ridge

        self.mean_ = data.spectra.mean(axis=0)
        centred = data.spectra - self.mean_
        variance = np.mean(centred**2, axis=0)
        varies = variance > 1e-24 * (np.mean(data.spectra**2) or 1)
        scale = varies / np.where(varies, variance, 1) ** (self.scaling / 2)
        scale /= np.sqrt(variance @ scale**2) or 1
        y_mean, y_sd = float(data.y.mean()), float(data.y.std()) or 1.0
        y = (data.y - y_mean) / y_sd

        kernel = self._given_kernel or self._tune(centred * scale, y, data)
        self._kernel: Kernel = kernel
        scale *= np.sqrt(kernel.column_weights)
        self._relevance = variance * scale**2
        centred *= scale
        curved, to_centre_weights = self._curved_features(centred, data.seed)
        self.directions_ *= scale[:, None]
        linear, offset = np.sqrt([kernel.linear, OFFSET_VARIANCE])
        features = np.column_stack([np.full(len(y), offset), linear * centred, curved])
        del centred, curved
        fit = robust_ridge(features, y, data.group)

        found, points = y_sd * fit.coefficients, len(scale)
        self.intercept_ = float(y_mean + offset * found[0])
        self.coef_ = linear * scale * found[1 : 1 + points]
        self.centre_weights_ = to_centre_weights @ found[1 + points :]
        self._held_out = y_mean + y_sd * fit.held_out

    def _tune(self, features: Floats, y: Floats, data: TrainingSet) -> "Kernel":
        """On sample means: replicates share one laboratory value, and would pass for no noise."""
        from nird_models.parts.evidence import EVALUATIONS, tune
        from nird_models.sampling import sample_means

        features, y = sample_means(features, data.group), sample_means(y, data.group)
        rows = _some(len(y), TUNING_SAMPLES, data.seed)
        points = features.shape[1]
        band = np.arange(points) * min(self.bands, points) // points
        stop_s, evaluations = monotonic() + data.budget_s, 0

        def must_stop() -> bool:
            nonlocal evaluations
            evaluations += 1
            data.progress(min(evaluations / EVALUATIONS, 1))
            return monotonic() > stop_s

        return tune(features[rows], y[rows], band, self.curved, must_stop)

    def _curved_features(self, weighted: Floats, seed: int) -> tuple[Floats, Floats]:
        """Features whose products are the curved kernel, and their map to the centres' weights.

        With every row a centre this is exact. Beyond that it is the Nyström approximation.
        """
        from scipy.linalg import solve_triangular

        if not self.curved:
            self.directions_, self.centres_ = np.empty((weighted.shape[1], 0)), np.empty((0, 0))
            return np.empty((len(weighted), 0)), np.empty((0, 0))
        chosen = _some(len(weighted), CENTRES, seed)
        axes = np.linalg.eigh(weighted.T @ weighted).eigenvectors[:, ::-1]
        self.directions_ = self._kernel.rate * axes[:, : min(DIRECTIONS, len(weighted))]
        scores = weighted @ self.directions_
        self.centres_ = scores[chosen]
        closeness = matern(distances(scores, self.centres_, np.vecdot(*[self.centres_] * 2)))
        identity = np.eye(len(chosen))
        root = np.linalg.cholesky(closeness[chosen] + 1e-9 * identity)
        whiten = np.sqrt(self._kernel.curved) * solve_triangular(root, identity, lower=True).T
        return closeness @ whiten, whiten

    def prepare(self) -> None:
        points, (centres, directions) = self.n_features_in_, self.centres_.shape
        shapes = self.mean_, self.coef_, self.directions_, self.centre_weights_
        if [each.shape for each in shapes] != [
            (points,),
            (points,),
            (points, directions),
            (centres,),
        ]:
            raise ValueError("the arrays of the Gaussian process do not fit together")
        self._centre_norms = np.vecdot(self.centres_, self.centres_)

    def apply(self, spectra: Floats) -> Floats:
        centred = spectra - self.mean_
        values: Floats = centred @ self.coef_ + self.intercept_
        if self.centres_.size:
            values += in_blocks(self._curved_part, centred, len(self.centres_))
        return values

    def _curved_part(self, centred: Floats) -> Floats:
        distance = distances(centred @ self.directions_, self.centres_, self._centre_norms)
        return matern(distance) @ self.centre_weights_

    def details(self) -> dict[str, Any]:
        if not hasattr(self, "_held_out"):
            return {}
        relevance = self._relevance / (self._relevance.sum() or 1)
        return {"held_out": self._held_out, "relevance": relevance}


def _some(rows: int, most: int, seed: int) -> Any:
    return np.sort(np.random.default_rng(seed).permutation(rows)[:most])
