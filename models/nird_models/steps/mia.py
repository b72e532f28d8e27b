"""Margin influence analysis: the wavelengths that widen a linear SVM's margin."""

from dataclasses import dataclass, field, replace
from typing import Any

from nird_models.arrays import Indices
from nird_models.step import Selector, TrainingSet


@dataclass(eq=False, repr=False)
class MarginInfluence(Selector):
    subsets: int = 1000
    variables: int = 30
    cost: float = 1.0
    alpha: float = 0.05
    rank: bool = False
    tune: bool = False
    variables_: int = field(init=False)
    cost_: float = field(init=False)

    takes_classes = True

    def check_settings(self) -> None:
        if self.subsets < 2 or self.variables < 1:
            raise ValueError("subsets must be at least 2, and variables at least 1")
        if not (1e-4 <= self.cost <= 1e4 and 0 < self.alpha < 1):
            raise ValueError("cost must lie between 0.0001 and 10000, and alpha between 0 and 1")

    def settings_used(self) -> dict[str, Any]:
        return self.get_params() | {"variables": self.variables_, "cost": self.cost_}

    def details(self) -> dict[str, Any]:
        return getattr(self, "_details", {})

    def select(self, data: TrainingSet) -> Indices:
        from threadpoolctl import threadpool_limits

        from nird_models.search.margins_search import MarginSearch

        search = MarginSearch(**self.get_params())
        with threadpool_limits(1, "blas"):
            columns = search.run(data)
        self.variables_, self.cost_ = int(search.variables), float(search.cost)
        self._details = search.details
        return columns

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        two_classes = ClassifierTags(multi_class=False)
        return replace(super().__sklearn_tags__(), classifier_tags=two_classes)
