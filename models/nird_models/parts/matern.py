"""The Matérn 3/2 kernel: smooth enough for spectra, and with longer tails than a Gaussian."""

import numpy as np

from nird_models.arrays import Floats


def distances(rows: Floats, centres: Floats, centre_norms: Floats) -> Floats:
    found: Floats = rows @ centres.T
    found *= -2
    found += centre_norms
    found += np.vecdot(rows, rows)[:, None]
    return np.sqrt(found.clip(min=0, out=found), out=found)


def matern(distance: Floats) -> Floats:
    """(1 + d) exp(-d). It overwrites its argument."""
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    return distance
