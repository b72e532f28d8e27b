"""Chemometrics on arrays. All that is exported here needs NumPy alone; see `training` to fit."""

from nird_models.errors import ModelError, ModelFileError, SpectrumError, TrainingError
from nird_models.model import Model
from nird_models.model_file import dump_model, load_model, save_model
from nird_models.results import NO_CLASS, Prediction, Result, Status

__all__ = [
    "NO_CLASS",
    "Model",
    "ModelError",
    "ModelFileError",
    "Prediction",
    "Result",
    "SpectrumError",
    "Status",
    "TrainingError",
    "dump_model",
    "load_model",
    "save_model",
]
