"""What clients send. An unknown field is refused, so that a misspelt one cannot pass unseen."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from nird.config import Name, Positions

MAX_POINTS = 20_000
MAX_SPECTRA = 100_000
MAX_ID = 2**63 - 1

SampleId = Annotated[
    str,
    # A barcode reader ends what it types with a line break.
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00]*$"),
    Field(description="Text: 00417 is not 417. White space at either end is dropped."),
]
_Points = Annotated[list[float], Field(max_length=MAX_POINTS, fail_fast=True)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class ScanRequest(_Request):
    sample_id: SampleId | None = None
    model: Annotated[Name | None, Field(description="By default, the instrument's.")] = None
    positions: Annotated[Positions | None, Field(description="By default, as configured.")] = None


class ReferenceRequest(_Request):
    accept_change: bool = Field(
        False, description="Accept one far from the last good one, as after changing the lamp."
    )


class PredictRequest(_Request):
    wavelengths: Annotated[_Points, Field(description="In nm.")]
    spectra: Annotated[list[_Points], Field(min_length=1, max_length=MAX_SPECTRA, fail_fast=True)]
    quantity: Literal["absorbance", "reflectance", "transmittance", "counts", "other"] | None = (
        Field(None, description="By default, the model's.")
    )


class Placement(_Request):
    item: Literal["sample", "tile", "cap", "foreign"] = "sample"
    composition: dict[str, float] | None = Field(
        None, description="Of a flour, in %. By default the next replay row, or a random flour."
    )
