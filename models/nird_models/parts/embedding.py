"""What MLLE, LTSA and HLLE share.

Each gives every neighbourhood a quadratic penalty on coordinates. The embedding is the set of
coordinates with the least total penalty, and a new spectrum is placed among its neighbours by the
weights that best rebuild it from them.
"""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.errors import UnsuitableSetting
from nird_models.parts.blocks import in_blocks
from nird_models.parts.guards import lowered, require_kernel_fits, require_positive
from nird_models.parts.neighbourhoods import Neighbourhoods, distinct_rows, neighbourhoods
from nird_models.parts.principal_axes import peak_signs
from nird_models.step import TrainingSet, Transformer

# Added to a neighbourhood's Gram matrix, as a share of its trace.
REGULARISATION = 1e-3
# Rows x neighbours^2: 400 MB an array.
MAX_LOCAL_VALUES = 50_000_000


@dataclass(eq=False, repr=False)
class Embedding(Transformer):
    flattens = True

    neighbours: int = 8
    components: int = 2
    centre_: Floats = field(init=False)
    points_: Floats = field(init=False)  # the distinct training spectra, less the centre
    coordinates_: Floats = field(init=False)

    reduces = True
    # Whether a neighbourhood is seen from its own row, or else from its mean.
    seen_from_row = False

    @abstractmethod
    def penalties(self, local: Neighbourhoods, components: int) -> tuple[Indices, Floats]:
        """The rows that each penalty is about, and its matrix."""

    def fewest_neighbours(self) -> int:
        # Any coordinates at all fit a neighbourhood with fewer.
        return self.components + 2

    def check_settings(self) -> None:
        require_positive(neighbours=self.neighbours, components=self.components)

    def settings_used(self) -> dict[str, Any]:
        return self.get_params() | {"components": self.coordinates_.shape[1]}

    def details(self) -> dict[str, Any]:
        return lowered(self, "components", "the spectra vary in no more directions")

    def output_axis(self, wavelength_nm: Floats) -> Floats:
        return np.arange(1.0, self.coordinates_.shape[1] + 1)

    def learn(self, data: TrainingSet) -> None:
        from scipy.linalg import eigh

        require_kernel_fits(self.kind(), len(data.spectra))
        # Copies of a spectrum tie as neighbours, and rounding would decide between them.
        spectra = distinct_rows(data.spectra)
        rows = len(spectra)
        self._require_suitable(rows)
        local = neighbourhoods(spectra, self.neighbours, self.seen_from_row)
        components = min(self.components, local.rank)
        members, penalties = self.penalties(local, components)
        cells = members[:, :, None] * rows + members[:, None, :]
        total = np.bincount(cells.ravel(), penalties.ravel(), rows**2).reshape(rows, rows)
        # Constant coordinates cost nothing and say nothing. This makes them the dearest.
        total = total + np.trace(total) / rows
        _, coordinates = eigh(total, subset_by_index=(0, components - 1))
        # Unit variance, so that a later step's settings do not depend on the number of rows.
        self.coordinates_ = coordinates * peak_signs(coordinates) * np.sqrt(rows)
        self.centre_ = spectra.mean(axis=0)
        self.points_ = spectra - self.centre_

    def _require_suitable(self, rows: int) -> None:
        if self.neighbours < self.fewest_neighbours():
            raise UnsuitableSetting(
                f"{self.kind()} needs {self.fewest_neighbours()} neighbours for {self.components} "
                f"components, and has {self.neighbours}. Use more neighbours or fewer components."
            )
        if self.neighbours >= rows:
            raise UnsuitableSetting(
                f"{self.kind()} cannot find {self.neighbours} neighbours for each row among "
                f"{rows} sample spectra that differ. Use fewer neighbours, or add samples."
            )
        if rows * self.neighbours**2 > MAX_LOCAL_VALUES:
            raise UnsuitableSetting(
                f"{self.neighbours} neighbours for each of {rows:,} rows would take too much "
                f"memory. Give {self.kind()} at most {int((MAX_LOCAL_VALUES / rows) ** 0.5)}."
            )

    def prepare(self) -> None:
        rows, components = self.coordinates_.shape
        shapes = (self.centre_.shape, self.points_.shape)
        if shapes != ((self.n_features_in_,), (rows, self.n_features_in_)) or not (
            components and self.neighbours < rows <= MAX_LOCAL_VALUES / self.neighbours**2
        ):
            raise ValueError("the arrays of the embedding do not fit together")
        self._norms = np.vecdot(self.points_, self.points_)

    def apply(self, spectra: Floats) -> Floats:
        local_values = self.neighbours * (self.neighbours + self.n_features_in_)
        return in_blocks(self._place, spectra, len(self.points_) + local_values)

    def _place(self, spectra: Floats) -> Floats:
        centred, count = spectra - self.centre_, self.neighbours
        remoteness = self._norms - 2 * (centred @ self.points_.T)
        nearest = np.argpartition(remoteness, count - 1, axis=1)[:, :count]
        offsets = self.points_[nearest]
        offsets -= centred[:, None]
        gram = offsets @ offsets.mT
        diagonal = np.einsum("rii->ri", gram)
        diagonal += REGULARISATION * diagonal.sum(axis=1, keepdims=True)
        weights = np.linalg.solve(gram, np.ones(count))
        weights /= weights.sum(axis=1, keepdims=True)
        placed: Floats = (weights[:, None] @ self.coordinates_[nearest])[:, 0]
        return placed
