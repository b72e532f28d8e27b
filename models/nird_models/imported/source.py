"""What an imported model computes, whatever file it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from nird_models.arrays import Floats
from nird_models.imported.onnx_graph import OnnxGraph
from nird_models.imported.operations import (
    GaussianKernel,
    Linear,
    PopulationSnv,
    SparseLinear,
    Trees,
    WeightedMsc,
)

Operation: TypeAlias = (
    Linear | SparseLinear | PopulationSnv | WeightedMsc | GaussianKernel | Trees | OnnxGraph
)


@dataclass(frozen=True)
class Source:
    description: str
    operations: tuple[Operation, ...]
    inputs: int | None  # None where any number will do
    input_names: tuple[str, ...] = ()
    # The model as its own library runs it, where `operations` are a conversion.
    original: Callable[[Floats], Floats] | None = None
    versions: dict[str, str] = field(default_factory=dict)


@np.errstate(all="ignore")
def run(operations: Sequence[Operation], rows: Floats) -> Floats:
    """(rows, outputs). A row is NaN if it was not finite at any stage, which a tree would hide."""
    sound = np.ones(len(rows), dtype=bool)
    for operation in operations:
        sound &= np.isfinite(rows).all(axis=1)
        rows = operation.apply(rows)
    return np.where(sound[:, None], rows, np.nan)


def from_coefficients(coefficients: Floats, intercept: float) -> Source:
    linear = Linear(coefficients[:, None], np.array([intercept]))
    return Source("linear coefficients", (linear,), len(coefficients))


def from_onnx(data: bytes) -> Source:
    graph = OnnxGraph.of(data)
    return Source("ONNX graph", (graph,), graph.inputs)


def made_up_spectra(points: int, count: int = 8) -> Floats:
    """Wavy rows between 0.1 and 0.9, which are possible values of every quantity."""
    random = np.random.default_rng(0)
    turns, phase = random.uniform(1, 20, (2, count, 1))
    waves = 0.3 * np.sin(turns * np.linspace(0, 1, points) + phase)
    spectra: Floats = 0.5 + waves + random.uniform(-0.01, 0.01, (count, points))
    return spectra
