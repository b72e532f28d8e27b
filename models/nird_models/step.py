"""The base classes of recipe steps.

A step is a dataclass. Its ordinary fields are its settings, and those with `init=False` and a
trailing underscore are what it learns; the model file holds both. It follows scikit-learn's
estimator protocol without inheriting from it, so the class that is fitted can also be served
where scikit-learn is not imported.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from math import inf
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from nird_models.arrays import Floats, Indices, Mask
from nird_models.score_space import ScoreSpace, principal_components


def _ignore(share_done: float) -> None:
    pass


@dataclass(frozen=True)
class TrainingSet:
    """All that a step may learn from. Rows with the same `group` must share any inner fold."""

    spectra: Floats
    y: Floats
    wavelength_nm: Floats
    group: Indices
    seed: int = 0
    classes: tuple[str, ...] = ()  # where there are any, `y` holds indices into them
    jobs: int = 1  # threads that a step may use; its result must not depend on them
    # A long search calls this often with its share done, and ends if that raises.
    progress: Callable[[float], None] = _ignore
    budget_s: float = inf  # for one fit, of a step that has `uses_budget`

    def rows(self, keep: Mask) -> Self:
        return replace(self, spectra=self.spectra[keep], y=self.y[keep], group=self.group[keep])

    def portion(self, done: float, total: float) -> Self:
        """The data for one of several jobs in a row, whose progress is a part of the whole."""
        self.progress(done / total)
        return replace(self, progress=lambda share: self.progress((done + share) / total))


@dataclass(eq=False, repr=False)
class Step(ABC):
    takes_classes: ClassVar[bool] = False  # it needs a class, not a number, for each row
    # True where the output stops following a spectrum that leaves the training set.
    flattens: ClassVar[bool] = False

    n_features_in_: int = field(init=False)

    @abstractmethod
    def learn(self, data: TrainingSet) -> None:
        """Set the learned fields."""

    @abstractmethod
    def apply(self, spectra: Floats) -> Floats:
        """The step's arithmetic, row by row, on input that is already checked."""

    def check_settings(self) -> None:  # noqa: B027
        """Raise ValueError for settings that suit no data."""

    def prepare(self) -> None:  # noqa: B027
        """Derive what makes `apply` fast but is not worth saving. Runs on fitting and loading."""

    @classmethod
    def kind(cls) -> str:
        """The step's name in recipes and model files, which is that of its module."""
        return cls.__module__.rpartition(".")[2]

    def settings_used(self) -> dict[str, Any]:
        """The settings after any adaptation to the data."""
        return self.get_params()

    def details(self) -> dict[str, Any]:
        """What the fit found, as plain values for the report. A loaded step has none.

        `notes` lists, in sentences, each way in which a setting was adapted to the table.
        """
        return {}

    def fitted(self, data: TrainingSet) -> Self:
        """A fitted copy."""
        return type(self)(**self.get_params())._fit(data)

    def _fit(self, data: TrainingSet) -> Self:
        self.check_settings()
        self.n_features_in_ = data.spectra.shape[1]
        self.learn(data)
        self.prepare()
        return self

    # scikit-learn's protocol, with its argument names.

    def fit(self, X: ArrayLike, y: Any = None, wavelength_nm: ArrayLike | None = None) -> Self:
        from sklearn.utils.multiclass import check_classification_targets
        from sklearn.utils.validation import validate_data

        classes: tuple[str, ...] = ()
        if self.takes_classes:
            spectra, y = validate_data(self, X, y, dtype=np.float64)
            check_classification_targets(y)
            self.classes_, y = np.unique(y, return_inverse=True)
            classes = tuple(map(str, self.classes_))
        elif self.__sklearn_tags__().target_tags.required:
            spectra, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        else:
            spectra = validate_data(self, X, dtype=np.float64)
            y = np.zeros(len(spectra))
        rows, points = spectra.shape
        axis = np.arange(points) if wavelength_nm is None else np.asarray(wavelength_nm)
        if axis.shape != (points,):
            raise ValueError(f"Give {points} wavelengths, one for each column.")
        y, axis = y.astype(float), axis.astype(float)
        return self._fit(TrainingSet(spectra, y, axis, np.arange(rows), classes=classes))

    def _check_and_apply(self, X: ArrayLike) -> Floats:
        from sklearn.utils.validation import check_is_fitted, validate_data

        check_is_fitted(self)
        return self.apply(validate_data(self, X, dtype=np.float64, reset=False))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise ValueError(f"The step {self.kind()} has no setting {name!r}.")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"


class Transformer(Step):
    """Turns spectra into spectra."""

    # True only where `learn` reads nothing but the axis: one pass then serves every fold.
    learns_axis_only: ClassVar[bool] = False
    # True where the output is no longer a whole spectrum, so that outliers are sought before it.
    reduces: ClassVar[bool] = False

    def output_axis(self, wavelength_nm: Floats) -> Floats:
        return wavelength_nm

    def transform(self, X: ArrayLike) -> Floats:
        return self._check_and_apply(X)

    def fit_transform(self, X: ArrayLike, y: Any = None, **fit_params: Any) -> Floats:
        return self.fit(X, y, **fit_params).transform(X)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        return replace(super().__sklearn_tags__(), transformer_tags=TransformerTags())


@dataclass(eq=False, repr=False)
class Selector(Transformer):
    """Keeps some of the wavelengths."""

    reduces = True

    columns_: Indices = field(init=False)

    @abstractmethod
    def select(self, data: TrainingSet) -> Indices:
        """The columns to keep: at least one."""

    def learn(self, data: TrainingSet) -> None:
        self.columns_ = np.unique(self.select(data))

    def prepare(self) -> None:
        columns = self.columns_
        known = np.intersect1d(columns, np.arange(self.n_features_in_))
        if not columns.size or not np.array_equal(columns, known):
            raise ValueError(f"the wavelengths that {self.kind()} keeps do not match its input")

    def apply(self, spectra: Floats) -> Floats:
        return spectra[:, self.columns_]

    def output_axis(self, wavelength_nm: Floats) -> Floats:
        return wavelength_nm[self.columns_]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TargetTags

        return replace(super().__sklearn_tags__(), target_tags=TargetTags(required=True))


class Predictor(Step):
    """The last step of a recipe."""

    uses_budget: ClassVar[bool] = False

    @property
    def is_fitted(self) -> bool:
        return hasattr(self, "n_features_in_")

    def refitted(self, data: TrainingSet) -> Self:
        """A copy fitted on other rows. It may keep what this one's costly search chose."""
        return self.fitted(data)

    def apply_with_doubt(self, spectra: Floats) -> tuple[Floats, Floats]:
        """With a standard deviation for each row, where the model can tell that it is unsure."""
        return self.apply(spectra), np.zeros(len(spectra))

    def score_space(self, data: TrainingSet) -> ScoreSpace:
        """Where distances are measured, given the rows that this step was fitted on."""
        return principal_components(data.spectra)

    @classmethod
    def predict_held_out(
        cls, grid: Sequence[Self], data: TrainingSet, held_out: Mask
    ) -> list[Floats]:
        """For each row of `held_out`, fit on the rest and predict it.

        Each array is (held-out rows, grid), with a third axis of classes for a classifier.
        Override this where folds or settings can share work.
        """
        predictions = []
        for done, held in enumerate(held_out):
            data.progress(done / len(held_out))
            rest, spectra = data.rows(~held), data.spectra[held]
            predictions.append(np.stack([step.fitted(rest).apply(spectra) for step in grid], 1))
        return predictions


class Regressor(Predictor):
    """Turns each spectrum into a number."""

    def predict(self, X: ArrayLike) -> Floats:
        return self._check_and_apply(X)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        from sklearn.metrics import r2_score

        return float(r2_score(y, self.predict(X)))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())


class Classifier(Predictor):
    """Turns each spectrum into a probability for each of the training set's classes."""

    takes_classes = True

    def belongs(self, spectra: Floats) -> Mask:
        """False for a row that the method itself places in no class."""
        return np.ones(len(spectra), dtype=bool)

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._check_and_apply(X)

    def predict(self, X: ArrayLike) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X)))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
