"""Cross-validation folds that never separate the scans of one sample."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from nird_models.arrays import Floats, Indices


def group_rows(sample_ids: NDArray[np.str_], spectra: Floats) -> Indices:
    """Number the independent samples. A copied spectrum is not one, whatever its ID."""
    first_rows: dict[str | bytes, int] = {}
    links = [
        (row, first_rows.setdefault(key, row))
        for row, (sample_id, spectrum) in enumerate(zip(sample_ids, spectra, strict=True))
        for key in (str(sample_id), spectrum.tobytes())
    ]
    graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), shape=(len(spectra),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


def assign_folds(group: Indices, folds: int, seed: int) -> Indices:
    """Each row's fold. Groups are shuffled, because tables often come sorted by their label."""
    fold_of_group = np.random.default_rng(seed).permutation(int(group.max()) + 1) % folds
    return fold_of_group[group]
