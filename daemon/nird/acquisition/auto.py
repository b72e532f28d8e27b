"""Automatic scanning: at an interval, continuously, when a sample is placed, or on the trigger."""

from collections.abc import Callable
from time import monotonic

from nird.acquisition.measuring import WATCH_PERIOD_S, Measurer
from nird.config import AutoConfig
from nird.errors import NirdError
from nird.measurement.presence import Window

RETRY_S = 0.5


class AutoScanner:
    """Runs on the instrument's thread whenever no request is waiting."""

    def __init__(self, measurer: Measurer, scan: Callable[[AutoConfig], None]) -> None:
        self.config = measurer.station.config.auto
        self.blocked_by: str | None = None
        self._measurer = measurer
        self._scan = scan
        self._due_s = 0.0
        self._armed_for: AutoConfig | None = None

    def change(self, config: AutoConfig) -> None:
        if self.config.mode != "presence" and not self._measurer.progress:
            self._measurer.presence.forget(emptied=False)  # nobody has been watching the window
        self.config, self.blocked_by, self._due_s = config, None, 0.0

    def due_in_s(self) -> float | None:
        return None if self.config.mode == "off" else max(self._due_s - monotonic(), 0)

    def step(self) -> None:
        config, started_s = self.config, monotonic()
        if config.mode == "interval":
            # Keep to the beat, but do not catch up on scans that were missed.
            on_beat_s = self._due_s + config.interval_s
            self._due_s = on_beat_s if on_beat_s > started_s else started_s + config.interval_s
        elif config.mode != "continuous":
            self._due_s = started_s + WATCH_PERIOD_S
        try:
            if self._is_time(config):
                self._scan(config)
            self.blocked_by = None
        except NirdError as error:
            self.blocked_by = str(error)
            self._due_s = monotonic() + RETRY_S

    def _is_time(self, config: AutoConfig) -> bool:
        if config.mode == "presence":
            return self._measurer.watch() is Window.STEADY
        if config.mode != "trigger":
            return True
        station = self._measurer.station
        station.require_trigger()
        # A press from before this mode was chosen is not a request.
        pressed = station.triggered() and self._armed_for is config
        self._armed_for = config
        self._measurer.references.ensure()
        return pressed
