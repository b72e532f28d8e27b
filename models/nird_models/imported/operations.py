"""The arithmetic of imported models. Unlike a recipe's steps, these cannot be fitted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.parts.blocks import in_blocks
from nird_models.parts.kernels import KernelSum
from nird_models.parts.trees import Forest
from nird_models.raw_check import outline

# Scatter correction of a flatter spectrum would pass its rounding error off as bands.
FLAT = 1e-12


@dataclass(eq=False)
class Linear:
    weights: Floats  # (inputs, outputs)
    offset: Floats
    kind: Literal["linear"] = "linear"

    def apply(self, rows: Floats) -> Floats:
        return rows @ self.weights + self.offset


@dataclass(eq=False)
class SparseLinear:
    """Each output reads a few inputs, as in scaling, filtering and choosing wavelengths."""

    columns: Indices  # (outputs, inputs read by each)
    weights: Floats
    offset: Floats
    kind: Literal["sparse_linear"] = "sparse_linear"

    def apply(self, rows: Floats) -> Floats:
        return in_blocks(self._sum, rows, self.columns.size)

    def _sum(self, rows: Floats) -> Floats:
        sums: Floats = np.vecdot(rows[:, self.columns], self.weights) + self.offset
        return sums


@dataclass(eq=False)
class PopulationSnv:
    """Divides by the population standard deviation, where the step `snv` takes the sample's."""

    kind: Literal["snv"] = "snv"

    def apply(self, rows: Floats) -> Floats:
        level, contrast, centred = outline(rows)
        return centred / np.where(contrast > FLAT * abs(level), contrast, np.nan)[:, None]


@dataclass(eq=False)
class WeightedMsc:
    to_slope_and_offset: Floats  # (inputs, 2)
    kind: Literal["msc"] = "msc"

    def apply(self, rows: Floats) -> Floats:
        slope, offset = np.hsplit(rows @ self.to_slope_and_offset, 2)
        corrected: Floats = (rows - offset) / np.where(abs(slope) > FLAT, slope, np.nan)
        return corrected


@dataclass(eq=False)
class GaussianKernel:
    sum: KernelSum
    kind: Literal["gaussian_kernel"] = "gaussian_kernel"

    def apply(self, rows: Floats) -> Floats:
        return self.sum(rows)


@dataclass(eq=False)
class Trees:
    forest: Forest
    weight: float  # of each tree
    offset: float
    kind: Literal["trees"] = "trees"

    def apply(self, rows: Floats) -> Floats:
        return in_blocks(self._sum, rows, len(self.forest.roots) * self.forest.value.shape[1])

    def _sum(self, rows: Floats) -> Floats:
        sums: Floats = self.forest.leaf_values(rows).sum(axis=1) * self.weight + self.offset
        sums[~np.isfinite(rows.astype(np.float32)).all(axis=1)] = np.nan
        return sums
