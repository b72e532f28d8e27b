"""Hessian eigenmaps (Donoho and Grimes): coordinates have no curvature in each tangent plane.

Only the quadratic terms are penalised. scikit-learn's "hessian" method penalises all that is not
affine, which makes it equal to LTSA.
"""

from dataclasses import dataclass

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.parts.embedding import Embedding
from nird_models.parts.neighbourhoods import Neighbourhoods


@dataclass(eq=False, repr=False)
class HessianEigenmaps(Embedding):
    def fewest_neighbours(self) -> int:
        return self.components * (self.components + 3) // 2 + 1

    def penalties(self, local: Neighbourhoods, components: int) -> tuple[Indices, Floats]:
        tangents = local.tangents(components)
        first, second = np.triu_indices(components)
        products = tangents[:, :, first] * tangents[:, :, second]
        terms = np.dstack([np.ones(local.members.shape), tangents, products])
        hessian = np.linalg.qr(terms).Q[:, :, components + 1 :]
        return local.members, hessian @ hessian.mT
