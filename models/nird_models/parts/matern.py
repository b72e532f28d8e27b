"""The Matérn 3/2 kernel: smooth enough for spectra, and with longer tails than a Gaussian."""

import numpy as np

from nird_models.arrays import Floats


def distances(rows: Floats, centres: Floats, centre_norms: Floats) -> Floats:
    return distances_from(rows @ centres.T, np.vecdot(rows, rows), centre_norms)


def distances_from(products: Floats, row_norms: Floats, centre_norms: Floats) -> Floats:
    """From inner products, which it overwrites, and squared lengths."""
    products *= -2
    products += centre_norms
    products += row_norms[:, None]
    return np.sqrt(np.maximum(products, 0, out=products), out=products)


def matern(distance: Floats) -> Floats:
    """(1 + d) exp(-d). It overwrites its argument."""
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    return distance
