"""The nearest rows to each row, and the directions in which they spread."""

from hashlib import sha256
from threading import Lock
from typing import NamedTuple

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.parts.kernels import squared_distances
from nird_models.parts.principal_axes import varying_axes

# A squared distance or a local eigenvalue below this share of the largest is rounding error.
FLAT = 1e-12
# Enough for ten splits of 200 rows with 90 neighbours.
REMEMBERED_BYTES = 2**27


class Neighbourhoods(NamedTuple):
    members: Indices  # (rows, neighbours)
    energy: Floats  # (rows, neighbours): the eigenvalues of each Gram matrix, falling
    vectors: Floats  # (rows, neighbours, neighbours): its eigenvectors, as columns
    rank: int  # of all the spectra

    def tangents(self, count: int) -> Floats:
        """The leading vectors, with zeros for a direction in which nothing varies."""
        return self.vectors[:, :, :count] * (self.energy[:, None, :count] > 0)


_remembered: dict[object, Neighbourhoods] = {}
_lock = Lock()


def distinct_rows(spectra: Floats) -> Floats:
    distances = squared_distances(spectra)
    repeats = np.tril(distances <= FLAT * distances.max(), -1).any(axis=1)
    return spectra.compress(~repeats, axis=0)


def neighbourhoods(spectra: Floats, count: int, seen_from_row: bool) -> Neighbourhoods:
    """Most of a fit's work, and the same for any number of components, so the latest are kept."""
    key = (sha256(spectra.tobytes()).digest(), spectra.shape, count, seen_from_row)
    if (found := _remembered.get(key)) is None:
        found = _decompose(spectra, count, seen_from_row)
        with _lock:
            _remembered[key] = found
            while sum(each.vectors.nbytes for each in _remembered.values()) > REMEMBERED_BYTES:
                del _remembered[next(iter(_remembered))]
    return found


def _decompose(spectra: Floats, count: int, seen_from_row: bool) -> Neighbourhoods:
    rank = len(varying_axes(spectra).energy)
    distances = squared_distances(spectra)
    row = np.arange(len(spectra))
    members = np.argsort(distances + np.diag(np.full(len(row), np.inf)), kind="stable")[:, :count]
    if not seen_from_row:
        # No penalty would hold a row that is nobody's neighbour, and it would take a whole
        # component for itself. It joins its own neighbourhood.
        while (lonely := np.setdiff1d(row, members)).size:
            members[lonely, -1] = lonely
    gram = distances[members[:, :, None], members[:, None, :]]
    if seen_from_row:
        to_origin = distances[row[:, None], members]
    else:
        to_origin = gram.mean(axis=2)
        to_origin -= to_origin.mean(axis=1, keepdims=True) / 2
    # Twice the product of two offsets is |a|^2 + |b|^2 - |a - b|^2.
    gram -= to_origin[:, :, None]
    gram -= to_origin[:, None, :]
    gram /= -2
    energy, vectors = np.linalg.eigh(gram)
    energy[energy < FLAT * energy[:, -1:]] = 0
    return Neighbourhoods(members.copy(), energy[:, ::-1], vectors[:, :, ::-1].copy(), rank)
