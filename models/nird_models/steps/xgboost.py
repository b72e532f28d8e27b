"""Gradient-boosted trees. XGBoost is needed to train them, and not to serve them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from nird_models.arrays import Floats
from nird_models.errors import TrainingError
from nird_models.parts.blocks import in_blocks
from nird_models.parts.guards import require_positive
from nird_models.parts.shared_fit import SharedFit, sharing
from nird_models.parts.trees import Forest, Tree
from nird_models.step import Regressor, TrainingSet

# XGBoost makes no split that gains under 1e-6, so a target that varies less than this is scaled up.
SMALL_SD = 0.1


@dataclass(eq=False, repr=False)
class BoostedTrees(SharedFit, Regressor):
    flattens = True

    trees: int = 30
    depth: int = 3
    learning_rate: float = 0.3
    forest_: Forest = field(init=False)  # its first tree is one leaf: the starting value
    unit_: float = field(init=False)

    def check_settings(self) -> None:
        require_positive(trees=self.trees, depth=self.depth, learning_rate=self.learning_rate)
        if self.learning_rate > 1:
            raise ValueError("learning_rate must be at most 1")

    @classmethod
    def learn_together(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        try:
            import xgboost
        except ImportError as error:
            raise TrainingError(
                "The step xgboost needs the XGBoost library for training. "
                "Install it with: pip install 'nird[xgboost]'"
            ) from error

        sd = float(data.y.std())
        unit = sd if 0 < sd < SMALL_SD else 1.0
        table = xgboost.DMatrix(data.spectra, data.y / unit, nthread=1)
        for steps in sharing(grid, "depth", "learning_rate"):
            # Threads would change the order of its sums.
            settings = {"max_depth": steps[0].depth, "eta": steps[0].learning_rate, "nthread": 1}
            booster = xgboost.train(settings, table, max(step.trees for step in steps))
            trees = _export(json.loads(booster.save_raw("json"))["learner"])
            for step in steps:
                step.forest_, step.unit_ = Forest.of(trees[: step.trees + 1]), unit

    def prepare(self) -> None:
        self.forest_.require_inputs(self.n_features_in_)
        if self.forest_.value.shape[1] != 1:
            raise ValueError("a boosted tree has more than one output")

    def apply(self, spectra: Floats) -> Floats:
        return in_blocks(self._sum, spectra, len(self.forest_.roots))

    def _sum(self, spectra: Floats) -> Floats:
        # As XGBoost adds them: in order, and in float32.
        running = np.cumsum(self.forest_.leaf_values(spectra)[:, :, 0], axis=1, dtype=np.float32)
        return running[:, -1].astype(np.float64) * self.unit_


def _export(learner: dict[str, Any]) -> list[Tree]:
    start = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return [_tree([0], [start], [-1], [-1])] + [
        _tree(t["split_indices"], t["split_conditions"], t["left_children"], t["right_children"])
        for t in learner["gradient_booster"]["model"]["trees"]
    ]


def _tree(column: list[int], numbers: list[float], left: list[int], right: list[int]) -> Tree:
    """A node's number is its value if it is a leaf, and else the first float32 to go right."""
    rounded = np.array(numbers, dtype=np.float32)
    threshold = np.nextafter(rounded, np.float32(-np.inf)).astype(np.float64)
    value = rounded.astype(np.float64)[:, None]
    return Tree(np.array(column), threshold, np.array(left), np.array(right), value)
