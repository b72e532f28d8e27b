"""Repeated scans of one sample."""

import numpy as np

from nird_models.arrays import Floats, Indices


def sample_means(values: Floats, group: Indices) -> Floats:
    """The mean of each sample's rows, in the order of `np.unique(group)`."""
    _, sample, scans = np.unique(group, return_inverse=True, return_counts=True)
    totals = np.zeros((len(scans), *values.shape[1:]))
    np.add.at(totals, sample, values)
    return np.divide(totals, scans.reshape(-1, *[1] * (values.ndim - 1)), out=totals)
