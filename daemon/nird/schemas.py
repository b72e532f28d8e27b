"""The documents that the daemon gives out."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from nird.acquisition.worker import State
from nird.config import AutoConfig
from nird.routine.product import Basis, Product, Verdict

Status = Literal["ok", "warning", "invalid"]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
_T = TypeVar("_T")


class Items(BaseModel, Generic[_T]):
    items: list[_T]


class Result(BaseModel):
    name: str
    value: float | str | None = Field(description="Null when invalid.")
    unit: str | None
    low: float | None = Field(description="Lower end of the 95 % interval.")
    high: float | None
    probability: float | None = Field(description="Of the class, for a classifier.")
    status: Status
    flags: list[str]
    gh: float | None = Field(description="Distance from the centre of the training samples.")
    nh: float | None = Field(description="Distance from the nearest training sample.")
    residual: float | None = Field(description="The part of the spectrum left unexplained.")


class ModelVersion(BaseModel):
    name: str
    version: int


class Adjustment(BaseModel):
    """Adjusted = intercept + slope x predicted."""

    id: int
    time: Time
    intercept: float
    slope: float


class ResultOrigin(BaseModel):
    """The model's own answer, and what was applied to it."""

    model: ModelVersion
    target: str
    predicted: float | str | None
    unit: str | None
    basis: Basis
    adjustment: Adjustment | None
    moisture: float | None = Field(default=None, description="Of the sample, in per cent.")


class ScanResult(Result):
    verdict: Verdict | None = Field(default=None, description="Null where there are no limits.")
    basis: Basis | None = Field(default=None, description="Null without a product.")
    by_position: list[float | str | None] | None = Field(
        default=None, description="The value at each position, where there are several."
    )
    origin: ResultOrigin


class Prediction(BaseModel):
    status: Status
    flags: list[str]
    results: list[Result]


class Predictions(BaseModel):
    model: ModelVersion
    predictions: list[Prediction]


class ModelInfo(ModelVersion):
    time: Time
    sha256: str
    summary: dict[str, Any]


class Outcome(BaseModel):
    """What was made of a measurement."""

    status: Status = Field(description="Whether the measurement can be trusted.")
    verdict: Verdict | None = Field(description="Whether the sample meets its specification.")
    flags: list[str]
    results: list[ScanResult]
    noise_au: float | None = Field(description="Mean standard error of the absorbance.")
    repack_rms_uau: float | None = Field(description="Disagreement between the positions.")


class ProductVersion(BaseModel):
    name: str
    version: int


class ProductInfo(Product):
    name: str
    version: int
    time: Time


class Source(BaseModel):
    """Where the vendor's software saved a scan, and what it called it."""

    file: str
    sample_name: str | None
    operator: str | None


class ScanHeading(BaseModel):
    id: int
    sample_id: str | None
    instrument: str
    serial: str
    time: Time
    simulated: bool
    source: Source | None
    trigger: str = Field(
        description="`request`, `follower`, `check`, or the mode of automatic scanning."
    )
    revision: int
    voided: bool
    operator: str | None
    fields: dict[str, str]
    model: ModelVersion | None = Field(description="Null with none, or with several.")
    product: ProductVersion | None
    dark_id: int | None = Field(description="Set where a revision has replaced that reference.")
    white_id: int | None


class Scan(Outcome, ScanHeading):
    pass


class ScanPage(Items[Scan]):
    next: str | None = Field(description="Give it as `cursor` for the next, older page.")


class Change(BaseModel):
    before: Scan
    after: Outcome


class Recomputation(BaseModel):
    scans: int
    differing: int = Field(description="Those that come out otherwise in any way.")
    changes: list[Change] = Field(description="Of status or verdict. For a single scan, any.")
    stored: bool


class WorklistEntry(BaseModel):
    id: int
    sample_id: str
    product: str | None
    instrument: str | None
    fields: dict[str, str]


class AuditEntry(BaseModel):
    id: int
    time: Time
    operator: str | None
    action: str
    subject: str
    old: Any
    new: Any
    reason: str | None
    hash: str


class AuditPage(Items[AuditEntry]):
    next: str | None


class Spectrum(BaseModel):
    wavelengths: list[float]
    values: list[float | None] = Field(description="Null where no light was measured.")
    quantity: str
    noise: list[float | None] = Field(description="Standard error of each value.")
    simulated: bool


class ReferenceInfo(BaseModel):
    id: int
    kind: str
    instrument: str
    time: Time
    simulated: bool
    integration_ms: float
    frames: int
    peak_counts: float


class RawPosition(BaseModel):
    counts: list[float]
    frames: int
    temperature_c: float | None
    dark: ReferenceInfo
    dark_counts: list[float]
    white: ReferenceInfo
    white_counts: list[float]


class RawScan(BaseModel):
    driver: str
    model: str
    serial: str
    simulated: bool
    software_version: str
    settings: dict[str, Any] | None
    notes: list[str]
    nonlinearity: list[float]
    joins_nm: list[float]
    wavelengths: list[float]
    tile: list[float]
    positions: list[RawPosition]


class ReferenceState(ReferenceInfo):
    age_s: float
    expires_in_s: float
    valid: bool
    problem: str | None


class Progress(BaseModel):
    frames_done: int
    frames: int
    positions_done: int
    positions: int


class AutoState(AutoConfig):
    window: str | None = Field(description="What presence detection is waiting for.")


class InstrumentState(BaseModel):
    name: str
    driver: str
    simulated: bool
    state: State
    activity: str | None
    progress: Progress | None = None
    last_error: str | None
    default_model: str | None
    default_product: str | None
    auto: AutoState | None = Field(default=None, description="Null for a followed instrument.")
    blocked_by: str | None = Field(default=None, description="Why it makes no scans by itself.")
    model: str | None = None
    serial: str | None = None
    range_nm: tuple[float, float] | None = None
    points: int | None = None
    notes: list[str] = []
    settings: dict[str, Any] | None = None
    warmup_left_s: float | None = None
    temperature_c: float | None = None
    references: dict[str, ReferenceState | None] = {}


class LiveView(BaseModel):
    wavelengths: list[float]
    counts: list[float]
    saturated: list[bool]
    absorbance: list[float | None] | None = Field(description="Null without valid references.")
    target: str | None = Field(description="What the detector is looking at.")
    frames: int
    age_s: float
    simulated: bool


class Health(BaseModel):
    status: Literal["ok", "degraded", "failing"]
    version: str
    storage_error: str | None
    instruments: dict[str, State]


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, and what to do next.")
    code: str = Field(description="A stable name for the kind of problem.")
