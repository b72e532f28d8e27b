"""The options of every simulated instrument."""

from pydantic import Field

from nird_drivers.base import ConfigPath, Options


class BenchOptions(Options):
    replay: ConfigPath | None = Field(
        default=None, description="A table of spectra to present in order."
    )
    replay_loop: bool = Field(default=False, description="Start again after the table's last row.")
    noise: float = Field(
        default=1.0, ge=0, le=1000, description="Scale of the noise and the drift."
    )
    realtime: bool = Field(
        default=True, description="Wait out the warm-up and the integration times."
    )
    seed: int | None = Field(
        default=None, ge=0, description="Makes the samples and the noise repeatable."
    )
    warmup_s: float = Field(
        default=3.0, ge=0, description="Time that the lamp takes to become steady."
    )
