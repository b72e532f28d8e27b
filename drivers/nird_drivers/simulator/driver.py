"""The simulated bench behind the driver interface."""

import time

from pydantic import Field

from nird_drivers.base import Description, Frame, FrameDriver, Settings, Target
from nird_drivers.errors import InstrumentError, InstrumentTimeout
from nird_drivers.simulator.bench import Bench
from nird_drivers.simulator.options import BenchOptions
from nird_drivers.simulator.physics import (
    FULL_SCALE_COUNTS,
    INTEGRATION_RANGE_MS,
    OPENING_INTEGRATION_MS,
)


class SimulatorOptions(BenchOptions):
    shutter: bool = Field(default=True, description="It takes its own dark reference.")
    internal_reference: bool = Field(default=False, description="It has a built-in white tile.")


class SimulatorDriver(FrameDriver):
    """Like a free-running array, it serves one old frame after any change. It opens unlit."""

    options_type = SimulatorOptions
    bench: Bench

    def __init__(self, options: SimulatorOptions) -> None:
        self.bench = Bench(options)
        self._realtime = options.realtime
        fitted = {Target.DARK: options.shutter, Target.WHITE: options.internal_reference}
        self._own_references = frozenset(target for target in fitted if fitted[target])
        self._is_open = False
        self._reset()

    def _reset(self) -> None:
        self._integration_ms = OPENING_INTEGRATION_MS
        self._path = Target.SAMPLE
        self._lamp_on = False
        self._old_frame: Frame | None = None
        self._commanded = False

    def open(self) -> Description:
        self.close()
        self.bench.check_plugged_in()
        self._is_open = True
        return Description(
            model="nird simulator",
            serial="SIMULATED",
            wavelength_nm=self.bench.wavelength_nm.copy(),
            full_scale_counts=FULL_SCALE_COUNTS,
            integration_range_ms=INTEGRATION_RANGE_MS,
            settings=Settings(self._integration_ms),
            warmup_s=self.bench.warmup_s,
            stale_frames=1,
            has_lamp=True,
            own_references=self._own_references,
        )

    def close(self) -> None:
        self._is_open = False
        self.bench.set_lamp(False)
        self._reset()

    def configure(self, settings: Settings) -> Settings:
        shortest_ms, longest_ms = INTEGRATION_RANGE_MS
        integration_ms = min(longest_ms, max(shortest_ms, settings.integration_ms))
        self._before_change(integration_ms != self._integration_ms)
        self._integration_ms = integration_ms
        return Settings(integration_ms)

    def set_lamp(self, on: bool) -> None:
        self._before_change(on != self._lamp_on)
        self._lamp_on = on
        self.bench.set_lamp(on)

    def aim(self, target: Target) -> None:
        path = target if target in self._own_references else Target.SAMPLE
        self._before_change(path is not self._path)
        self._path = path

    def read_frame(self, timeout_s: float) -> Frame:
        self._require_link()
        self.bench.await_reply()
        if self._realtime:
            exposure_s = self._integration_ms / 1000
            time.sleep(max(0.0, min(exposure_s, timeout_s)))
            if exposure_s > timeout_s:
                raise InstrumentTimeout(
                    f"An exposure of {exposure_s:g} s does not fit a timeout of {timeout_s:g} s."
                )
        old_frame, may_be_discarded = self._old_frame, self._commanded
        self._old_frame, self._commanded = None, False
        return old_frame or self.bench.expose(
            self._integration_ms, self._path, stale=may_be_discarded
        )

    def _before_change(self, differs: bool) -> None:
        self._require_link()
        # The owner may drop a frame after any command, not knowing that it changed nothing.
        self._commanded = True
        if differs and self._old_frame is None:
            self._old_frame = self.bench.expose(self._integration_ms, self._path, stale=True)

    def _require_link(self) -> None:
        try:
            self.bench.check_plugged_in()
        except InstrumentError:
            self.close()
            raise
        if not self._is_open:
            raise InstrumentError("The simulated instrument is not open. Open it first.")
