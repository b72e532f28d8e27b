"""Building models. Unlike serving, this needs SciPy and scikit-learn."""

from nird_models.training.build import Progress, train
from nird_models.training.recipe import recipe_names

__all__ = ["Progress", "recipe_names", "train"]
