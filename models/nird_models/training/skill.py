"""Whether validation has shown that a classifier can tell its classes apart.

Plain accuracy cannot say: where one class is rare, never naming it is nearly always right, and the
share of the common class alone can pass the limit on probability.
"""

from typing import Any

import numpy as np

from nird_models.step import TrainingSet

NORMAL_95_ONE_SIDED = 1.645
LOWEST_SENSITIVITY = 0.5


def is_proven(figures: dict[str, Any], judged: TrainingSet, positive: int | None) -> bool:
    """`figures` are those of held-out predictions, and `judged` the rows behind them."""
    found = [each["sensitivity"] for each in figures["by_class"]]
    if None in found or (positive is not None and found[positive] < LOWEST_SENSITIVITY):
        return False
    # Repeats and replicates add no evidence, so independent samples are counted.
    samples = np.array([len(set(judged.group[judged.y == each])) for each in range(len(found))])
    chance = 1 / len(found)
    standard_error = chance * np.sqrt(np.sum(chance * (1 - chance) / samples))
    return bool(np.mean(found) > chance + NORMAL_95_ONE_SIDED * standard_error)
