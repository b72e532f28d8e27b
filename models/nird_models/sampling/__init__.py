"""Choosing rows: replicates, outliers, representative subsets and seeded splits."""

from nird_models.sampling.outliers import mahalanobis_outliers
from nird_models.sampling.replicates import sample_means
from nird_models.sampling.representative import kennard_stone, spxy
from nird_models.sampling.splits import random_splits, stratified_folds

__all__ = [
    "kennard_stone",
    "mahalanobis_outliers",
    "random_splits",
    "sample_means",
    "spxy",
    "stratified_folds",
]
