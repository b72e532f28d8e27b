"""Decision trees as plain arrays, walked side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nird_models.arrays import Floats, Indices


class Tree(NamedTuple):
    """A row goes left where its column is at most the threshold. A leaf's children are -1."""

    column: Indices
    threshold: Floats
    left: Indices
    right: Indices
    value: Floats  # (nodes, outputs)


@dataclass(eq=False)
class Forest:
    """The nodes of all trees in one list, where a leaf is its own child."""

    roots: Indices
    column: Indices
    threshold: Floats
    children: Indices  # (nodes, 2)
    value: Floats

    def __post_init__(self) -> None:
        nodes, _ = self.value.shape
        shapes = (self.column.shape, self.threshold.shape, self.children.shape, self.roots.ndim)
        if shapes != ((nodes,), (nodes,), (nodes, 2), 1) or not self.roots.size:
            raise ValueError("the arrays of the trees do not fit together")
        # Every walk ends, because no link leads backwards.
        links = np.concatenate([self.roots, self.children.ravel()])
        backwards = self.children < np.arange(nodes)[:, None]
        if backwards.any() or links.min() < 0 or links.max() >= nodes:
            raise ValueError("a tree has a broken link")

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Self:
        sizes = np.array([len(tree.left) for tree in trees], dtype=np.intp)
        roots = np.cumsum(sizes) - sizes
        column, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
        leaf = left < 0
        links = np.stack([left, right]) + np.repeat(roots, sizes)
        children = np.where(leaf, np.arange(len(leaf)), links)
        column = np.where(leaf, 0, column).astype(np.intp)
        return cls(roots, column, threshold, np.ascontiguousarray(children.T), value)

    def require_inputs(self, inputs: int) -> None:
        if self.column.min() < 0 or self.column.max() >= inputs:
            raise ValueError("a tree reads a column that does not exist")

    def leaf_values(self, spectra: Floats) -> Floats:
        """(rows, trees, outputs)."""
        # Both libraries round their input to float32, and a threshold can lie inside that gap.
        with np.errstate(over="ignore"):
            rounded = spectra.astype(np.float32)
        row = np.arange(len(spectra))[:, None]
        node = np.tile(self.roots, (len(spectra), 1))
        while True:
            goes_right = rounded[row, self.column[node]] > self.threshold[node]
            node, last = self.children[node, goes_right.view(np.int8)], node
            if (node == last).all():
                return self.value[node]
