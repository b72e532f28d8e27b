"""The faults that a client can inject, and how long each lasts."""

from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

FaultKind = Literal[
    "spike", "hot_pixel", "saturate", "lamp_failure", "lamp_drift", "wavelength_shift",
    "temperature", "noise", "stall", "timeout", "unplug", "error", "split", "truncate", "garbage",
]  # fmt: skip
REPLY_FAULTS: tuple[FaultKind, ...] = ("split", "truncate", "garbage")  # for emulators only


class _Size(NamedTuple):
    meaning: str
    default: float | None
    low: float
    high: float


_SIZES: dict[FaultKind, _Size] = {
    "spike": _Size("counts added to three pixels", 10000, 0, 65535),
    "hot_pixel": _Size("counts added to one pixel", 5000, 0, 65535),
    "saturate": _Size("share of the pixels at full scale", 0.2, 0, 1),
    "lamp_drift": _Size("step in brightness, as a fraction", -0.05, -1, 10),
    "wavelength_shift": _Size("nm by which bands move up the axis", 2, -50, 50),
    "temperature": _Size("step in degrees C", 10, -50, 50),
    "noise": _Size("factor on the noise", 10, 0, 10000),
    "stall": _Size("seconds for which a read blocks", None, 0, 3600),
}
_ONE_FRAME_KINDS = ("spike", "timeout", "error", "truncate", "garbage")
_SIZE_HELP = "; ".join(
    f"{kind}: {size.meaning}, {size.low:g} to {size.high:g}, by default "
    + ("until cleared" if size.default is None else f"{size.default:g}")
    for kind, size in _SIZES.items()
)


class Fault(BaseModel):
    """Something wrong with the simulated instrument."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    kind: FaultKind = Field(description="What goes wrong. It replaces a fault of the same kind.")
    size: float | None = Field(default=None, description=f"{_SIZE_HELP}. Other kinds have none.")
    frames: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000_000,
        description="How many frames it lasts. By default one for spike, timeout, error, truncate, "
        "garbage and a stall with a size; otherwise until cleared.",
    )

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.size is None:
            return self
        size = _SIZES.get(self.kind)
        if size is None:
            raise ValueError(f"{self.kind} has no size; leave it out")
        if not size.low <= self.size <= size.high:
            raise ValueError(
                f"the size of {self.kind} ({size.meaning}) must be from {size.low:g} to "
                f"{size.high:g}, not {self.size:g}"
            )
        return self

    def with_defaults(self) -> "Fault":
        size, frames = self.size, self.frames
        if size is None and self.kind in _SIZES:
            size = _SIZES[self.kind].default
        ends_itself = self.kind in _ONE_FRAME_KINDS or (self.kind == "stall" and size is not None)
        if frames is None and ends_itself:
            frames = 1
        return Fault(kind=self.kind, size=size, frames=frames)


class ActiveFaults:
    """The faults in force, each with the frames that it has left. The caller locks."""

    def __init__(self) -> None:
        self._by_kind: dict[FaultKind, Fault] = {}

    def add(self, fault: Fault) -> None:
        self._by_kind[fault.kind] = fault.with_defaults()

    def clear(self) -> None:
        self._by_kind.clear()

    def all(self) -> list[Fault]:
        return list(self._by_kind.values())

    def get(self, kind: FaultKind) -> Fault | None:
        return self._by_kind.get(kind)

    def use(self, kind: FaultKind) -> Fault | None:
        """The fault, if it is in force, which then has one frame fewer to go."""
        fault = self._by_kind.get(kind)
        if fault is not None and fault.frames is not None:
            if fault.frames == 1:
                del self._by_kind[kind]
            else:
                self._by_kind[kind] = fault.model_copy(update={"frames": fault.frames - 1})
        return fault
