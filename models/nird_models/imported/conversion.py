"""From a fitted scikit-learn regressor to plain arrays that give the same answers."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from nird_models.arrays import Floats
from nird_models.errors import ModelFileError
from nird_models.imported.operations import (
    GaussianKernel,
    Linear,
    PopulationSnv,
    SparseLinear,
    Trees,
    WeightedMsc,
)
from nird_models.imported.source import Operation, Source, made_up_spectra, run
from nird_models.parts.kernels import KernelSum
from nird_models.parts.trees import Forest, Tree

CHEMOTOOLS = (
    "chemotools.derivative._savitzky_golay.SavitzkyGolay",
    "chemotools.scatter._multiplicative_scatter_correction.MultiplicativeScatterCorrection",
    "chemotools.scatter._standard_normal_variate.StandardNormalVariate",
    "chemotools.smooth._savitzky_golay_filter.SavitzkyGolayFilter",
)
_LINEAR = {
    *("StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler"),
    *("PCA", "IncrementalPCA", "TruncatedSVD", "SavitzkyGolay", "SavitzkyGolayFilter"),
    *("VarianceThreshold", "SelectKBest", "SelectPercentile", "RFE"),
    *("PLSRegression", "LinearRegression", "LinearSVR", "HuberRegressor", "SGDRegressor"),
    *("Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet", "ElasticNetCV"),
    *("BayesianRidge", "ARDRegression"),
}
_AVERAGED_TREES = {"DecisionTreeRegressor", "RandomForestRegressor", "ExtraTreesRegressor"}
_REMEDY = "Export the model to ONNX, for example with skl2onnx, and import that."
TOLERANCE = 1e-7  # of the largest answer
SPARSE_SHARE = 0.25
BLOCK_ROWS = 256


def from_estimator(estimator: Any) -> Source:
    try:
        return _convert(estimator)
    except ModelFileError:
        raise
    except Exception as error:
        raise ModelFileError(
            f"The scikit-learn model cannot be run: {error!s:.300}. Save it again once fitted."
        ) from error


def require_same(name: str, converted: Floats, original: Floats) -> None:
    if converted.shape != original.shape or not (
        abs(converted - original).max() <= TOLERANCE * abs(original).max()
    ):
        raise ModelFileError(
            f"Once converted, {name} does not give the original's answers. {_REMEDY}"
        )


def _convert(estimator: Any) -> Source:
    from sklearn.base import is_regressor

    stages = list(_stages(estimator))
    names = [type(stage).__name__ for stage in stages]
    if not (hasattr(stages[-1], "predict") and is_regressor(stages[-1])):
        raise ModelFileError(
            f"The model ends in {names[-1]}, which is not a regressor. "
            "Only models that predict numbers can be imported."
        )
    operations = []
    for at, (name, stage) in enumerate(zip(names, stages, strict=True), start=1):
        original = partial(_call, stage, "predict" if at == len(stages) else "transform")
        operation = _operation(name, stage, original)
        probes = _probes(operation, stage.n_features_in_)
        require_same(name, run([operation], probes), original(probes))
        operations.append(operation)
    return Source(
        f"scikit-learn: {', '.join(names)}",
        tuple(operations),
        int(stages[0].n_features_in_),
        tuple(map(str, getattr(stages[0], "feature_names_in_", ()))),
        partial(_call, estimator, "predict"),
        {"scikit-learn": version("scikit-learn")},
    )


def _stages(estimator: Any) -> Iterator[Any]:
    name = type(estimator).__name__
    if name == "Pipeline":
        for _, step in estimator.steps:
            if step not in (None, "passthrough"):
                yield from _stages(step)
    elif name in ("GridSearchCV", "RandomizedSearchCV"):
        yield from _stages(estimator.best_estimator_)
    else:
        yield estimator


def _call(estimator: Any, method: str, rows: Floats) -> Floats:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X (does not have valid|has) feature names")
        answers = getattr(estimator, method)(rows.copy())  # a scaler may work in place
    return np.asarray(answers, dtype=np.float64).reshape(len(rows), -1)


def _operation(name: str, stage: Any, original: Callable[[Floats], Floats]) -> Operation:
    kernel = stage.kernel if name in ("SVR", "NuSVR") else None
    clips = getattr(stage, "clip", False)
    if (name in _LINEAR and not clips) or kernel == "linear":
        return _measure_linear(original, stage.n_features_in_)
    if kernel == "rbf":
        parts = stage.support_vectors_, stage.dual_coef_.T, stage.intercept_, float(stage._gamma)
        return GaussianKernel(KernelSum.over(*parts))
    if name == "StandardNormalVariate":
        return PopulationSnv()
    if name == "MultiplicativeScatterCorrection":
        return WeightedMsc((stage.pinv_A_ * stage.weights_).T)
    if name in _AVERAGED_TREES:
        trees = getattr(stage, "estimators_", [stage])
        return Trees(_forest(trees, stage.n_features_in_), 1 / len(trees), 0.0)
    if name == "GradientBoostingRegressor" and stage.init in (None, "zero"):
        start = 0.0 if stage.init else float(stage.init_.constant_.item())
        forest = _forest(stage.estimators_.ravel(), stage.n_features_in_)
        return Trees(forest, float(stage.learning_rate), start)
    setting = f" with the kernel {kernel}" if kernel else " with clip=True" if clips else ""
    raise ModelFileError(f"nird cannot convert {name}{setting}. {_REMEDY}")


def _measure_linear(original: Callable[[Floats], Floats], inputs: int) -> Operation:
    """Read the weights off the answers to unit inputs, whatever attributes they are kept in."""
    offset = original(np.zeros((1, inputs)))[0]
    # Large, so that subtracting the offset costs no digits; a power of two divides exactly.
    unit = 2.0**20
    starts = range(0, inputs, BLOCK_ROWS)
    blocks = (unit * np.eye(min(BLOCK_ROWS, inputs - at), inputs, at) for at in starts)
    weights = np.concatenate([(original(block) - offset) / unit for block in blocks])
    read = max(int(np.count_nonzero(weights, axis=0).max()), 1)
    if read > SPARSE_SHARE * inputs:
        return Linear(weights, offset)
    columns = np.argsort(weights.T == 0, axis=1, kind="stable")[:, :read].copy()
    return SparseLinear(columns, np.take_along_axis(weights.T, columns, axis=1), offset)


def _forest(estimators: Any, inputs: int) -> Forest:
    trees = []
    for tree in (each.tree_ for each in estimators):
        if not 0 < tree.node_count <= tree.capacity:
            raise ValueError("a tree has a wrong number of nodes")
        links = np.stack([tree.children_left, tree.children_right])
        forwards = (links > np.arange(tree.node_count)) & (links < tree.node_count)
        if not (forwards.all(axis=0) | (links == -1).all(axis=0)).all():
            raise ValueError("a tree has a broken link")
        trees.append(Tree(tree.feature, tree.threshold, links[0], links[1], tree.value[:, :, 0]))
    forest = Forest.of(trees)
    forest.require_inputs(inputs)
    return forest


def _probes(operation: Operation, inputs: int) -> Floats:
    """Inputs at which the operation varies: far from their data, kernels and trees are flat."""
    rows = made_up_spectra(inputs, 32)
    if isinstance(operation, GaussianKernel):
        points = operation.sum.points[: len(rows)]
        return operation.sum.centre + 0.9 * points
    if isinstance(operation, Trees):
        forest, random = operation.forest, np.random.default_rng(0)
        splits = np.flatnonzero(forest.children[:, 0] != np.arange(len(forest.column)))
        for row in rows:
            order = random.permutation(splits)
            row[forest.column[order]] = forest.threshold[order] * random.normal(1, 1e-3, order.size)
    return rows
