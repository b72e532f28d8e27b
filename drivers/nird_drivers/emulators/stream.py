"""What the emulators of instruments that speak a byte stream have in common."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Protocol

import numpy as np

from nird_drivers.base import Floats, Target
from nird_drivers.emulators.base import Emulator
from nird_drivers.errors import InstrumentTimeout
from nird_drivers.simulator.bench import Bench
from nird_drivers.simulator.options import BenchOptions
from nird_drivers.simulator.physics import (
    AMBIENT_C,
    FULL_SCALE_COUNTS,
    OPENING_INTEGRATION_MS,
    Spectrometer,
)


class _Server(Protocol):
    def stop(self) -> None: ...


class StreamEmulator(Emulator):
    def __init__(self, options: BenchOptions, wavelength_nm: Floats) -> None:
        self.bench = Bench(options, wavelength_nm)
        self.received: deque[bytes] = deque(maxlen=10_000)  # the latest commands
        self.leftover = b""  # goes out ahead of the next reply, as if a client had left it
        self._realtime = options.realtime
        self._ideal = Spectrometer(wavelength_nm, 0, np.random.default_rng(0))
        self._temperature_c = AMBIENT_C
        self._server: _Server | None = None
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        self.bench.clear_faults()  # ends a stall
        server, self._server = self._server, None
        if server:
            server.stop()

    def _take_leftover(self) -> bytes:
        leftover, self.leftover = self.leftover, b""
        return leftover

    def _spectrum_reply(
        self, duration_ms: float, encode: Callable[[], bytes], failure: bytes
    ) -> list[bytes]:
        """The pieces to send, as the faults in force have it."""
        try:
            self.bench.await_reply()
        except InstrumentTimeout:
            return []
        except RuntimeError:
            return [failure]
        if self._realtime:
            self._stopping.wait(duration_ms / 1000)
        return self.bench.spoil(encode())

    def _light_counts(self, path: Target, stale: bool) -> Floats:
        """Above the dark, at the exposure that suits the tile. Saturated pixels are infinite."""
        frame = self.bench.expose(OPENING_INTEGRATION_MS, path, stale=stale)
        assert frame.temperature_c is not None
        self._temperature_c = frame.temperature_c
        light = frame.counts - self._dark_counts(1)
        return np.where(frame.counts >= FULL_SCALE_COUNTS, np.inf, light)

    def _dark_counts(self, exposure: float) -> Floats:
        """With no noise. `exposure` is relative to the one that suits the tile."""
        time_ms = OPENING_INTEGRATION_MS * exposure
        return self._ideal.read_out(self._ideal.collect(0.0, time_ms, 0.0, self._temperature_c))
