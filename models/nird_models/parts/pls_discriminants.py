"""PLS-LDA on several subsets of the rows at once, with every number of components.

A subset is a row of 0/1 weights, so one matrix product per component serves them all. The leading
part of a Cholesky factor is that of the leading scores, so one factor serves every count.
"""

from typing import NamedTuple

import numpy as np

from nird_models.arrays import Floats, Mask

# Of the scores' whole scatter. It keeps classes with no spread of their own solvable.
SCATTER_FLOOR = 1e-12


class Discriminants(NamedTuple):
    """One subset's fit. Components beyond its rank are zero."""

    rotations: Floats  # (components, points); each gives scores of unit length on the subset
    whitening: Floats  # turns those scores into ones of unit covariance within the classes
    centres: Floats  # (components, classes), whitened
    scores: Floats  # (components, all rows), whitened
    sizes: Floats  # of the classes
    fitted: Mask

    def decisions(self) -> tuple[Floats, Floats]:
        """(count of components, classes, rows), and what each count's were divided by.

        The more a fit overfits, the larger its decisions. On a common scale, the sharpness found
        in the inner folds holds for the fit on all rows. An absent class gets minus infinity.
        """
        present = self.sizes > 0
        centres = self.centres[:, present, None]
        found = centres * (self.scores[:, None] - centres / 2)
        found[0] += np.log(self.sizes[present, None])
        for count in range(1, len(found)):
            found[count] += found[count - 1]
        spread = found - found.mean(axis=1, keepdims=True)
        variance = np.einsum("kcr,kcr->kr", spread, spread) @ self.fitted
        size = np.sqrt(variance / (present.sum() * self.sizes.sum()))
        size[size == 0] = 1
        found /= size[:, None, None]
        if present.all():
            return found, size
        padded = np.full((len(found), len(present), len(self.fitted)), -np.inf)
        padded[:, present] = found
        return padded, size


def fit_discriminants(
    centred: Floats, members: Floats, fitted: Mask, count: int, noise_floor: float
) -> list[Discriminants]:
    """`members` is the (rows, classes) indicator, and `fitted` is (subsets, rows)."""
    weight = fitted.astype(np.float64)
    sizes = weight @ members
    freedom = np.maximum(sizes.sum(axis=1) - np.count_nonzero(sizes, axis=1), 1)
    count = min(count, int(freedom.max()), centred.shape[1])
    rotations, scores = _pls2(centred, members, weight, freedom.clip(max=count), noise_floor)
    centres = (scores * weight[:, None]) @ members / sizes.clip(min=1)[:, None]
    spread = (scores - centres @ members.T) * weight[:, None]
    floor = np.where(rotations.any(axis=2), SCATTER_FLOOR, 1)
    scatter = spread @ spread.mT + floor[:, None] * np.eye(count)
    whitening = np.tril(np.linalg.inv(np.linalg.cholesky(scatter / freedom[:, None, None])))
    parts = rotations, whitening, whitening @ centres, whitening @ scores, sizes, fitted
    return list(map(Discriminants, *parts))


def _pls2(
    centred: Floats, members: Floats, weight: Floats, counts: Floats, noise_floor: float
) -> tuple[Floats, Floats]:
    """Rotations, and the scores of all rows, each as (subsets, components, ...)."""
    subsets, most = len(weight), int(counts.max())
    share = weight / weight.sum(axis=1, keepdims=True)
    covariance = (weight[:, None] * (members.T - (share @ members)[:, :, None])) @ centred
    rotations, loadings = np.zeros((2, subsets, most, centred.shape[1]))
    scores = np.zeros((subsets, most, len(centred)))
    alive = np.ones(subsets, dtype=bool)
    for index in range(most):
        energy, mixes = np.linalg.eigh(covariance @ covariance.mT)
        strength = np.sqrt(abs(energy[:, -1]))
        direction = mixes.mT[:, -1:] @ covariance
        rotation = (direction - (direction @ loadings[:, :index].mT) @ rotations[:, :index])[:, 0]
        score = rotation @ centred.T
        score -= np.vecdot(score, share)[:, None]
        own = score * weight
        length = np.sqrt(np.vecdot(own, own))
        alive &= (index < counts) & (strength > noise_floor) & (length > noise_floor * strength)
        if not alive.any():
            break
        scale = (alive / np.where(alive, length, 1))[:, None]
        own *= scale
        rotations[:, index], scores[:, index] = rotation * scale, score * scale
        loadings[:, index] = own @ centred
        covariance -= (own @ members)[:, :, None] * loadings[:, index, None]
    return rotations, scores
