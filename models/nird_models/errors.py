"""What can go wrong. Every message names the cause and the remedy."""


class ModelError(ValueError):
    """The base of this package's errors."""


class ModelFileError(ModelError):
    """A model file is damaged, foreign, too new or too large, or fails its self-check."""


class SpectrumError(ModelError):
    """The axis, shape or quantity of some spectra does not suit the model."""


class TrainingError(ModelError):
    """No sound model can be built from these data with this recipe."""


class UnsuitableSetting(TrainingError):
    """A step's setting is too large for these data. A search skips that point of its grid."""
