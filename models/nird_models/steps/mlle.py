"""Modified locally linear embedding (Zhang and Wang): several sets of weights rebuild each row."""

from dataclasses import dataclass

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.parts.embedding import REGULARISATION, Embedding
from nird_models.parts.neighbourhoods import Neighbourhoods


@dataclass(eq=False, repr=False)
class ModifiedLocallyLinearEmbedding(Embedding):
    seen_from_row = True

    def penalties(self, local: Neighbourhoods, components: int) -> tuple[Indices, Floats]:
        rows, count = local.members.shape
        ridged = local.energy + REGULARISATION * local.energy.sum(axis=1, keepdims=True)
        best = np.vecdot(local.vectors, (local.vectors.sum(axis=1) / ridged)[:, None])
        best /= best.sum(axis=1, keepdims=True)

        # A row's near-null space: the most trailing directions whose share of the energy is
        # below what the median row leaves outside its leading `components`.
        tail = np.cumsum(local.energy[:, :0:-1], axis=1)[:, ::-1]
        ratio = tail / np.cumsum(local.energy[:, :-1], axis=1)
        small = (ratio < np.median(ratio[:, components - 1])) | (tail == 0)
        size = small.sum(axis=1, keepdims=True).clip(min=1)
        widest = count - size.min()
        leading = local.vectors[:, :, :widest] * (np.arange(widest) < count - size)[:, None]

        # The weight sets are W = V H + (1 - alpha) best 1', for a basis V of that space and a
        # reflection H that makes each sum to 1. W W' needs only V V' = I - leading leading'.
        ones_in_null = 1 - np.vecdot(leading, leading.sum(axis=1)[:, None])
        alpha = np.sqrt(np.vecdot(ones_in_null, ones_in_null)[:, None] / size)
        turned, shift = ones_in_null / alpha.clip(min=1e-12), (1 - alpha) * best
        summed = turned + size * shift
        left = np.dstack([-leading, summed, shift])
        right = np.dstack([leading, shift, turned])

        # The row itself comes last, with a weight of -1 in every set.
        penalties = np.empty((rows, count + 1, count + 1))
        np.add(left @ right.mT, np.eye(count), out=penalties[:, :-1, :-1])
        penalties[:, -1] = penalties[:, :, -1] = np.hstack([-summed, size])
        return np.column_stack([local.members, np.arange(rows)]), penalties
