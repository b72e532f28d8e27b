"""Local tangent space alignment (Zhang and Zha): coordinates are affine in each tangent plane."""

from dataclasses import dataclass

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.parts.embedding import Embedding
from nird_models.parts.neighbourhoods import Neighbourhoods


@dataclass(eq=False, repr=False)
class LocalTangentSpaceAlignment(Embedding):
    def penalties(self, local: Neighbourhoods, components: int) -> tuple[Indices, Floats]:
        tangents = local.tangents(components)
        centring = np.eye(self.neighbours) - 1 / self.neighbours
        return local.members, centring - tangents @ tangents.mT
