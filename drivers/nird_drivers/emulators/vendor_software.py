"""Stands in for a vendor's program: it scans when the operator says so, and saves to a folder."""

import shutil
import tempfile
import threading
from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from queue import SimpleQueue
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nird_drivers.base import Floats, Target
from nird_drivers.emulators.base import Emulator
from nird_drivers.errors import InstrumentTimeout
from nird_drivers.simulator.bench import Bench
from nird_drivers.simulator.exposure import FRAME_FAULTS
from nird_drivers.simulator.options import BenchOptions

OPERATOR = "Emulator"

_PAUSE_S = 0.02  # between the pieces of a split write, and between looks at the plug


@dataclass(frozen=True, eq=False)
class Measured:
    sample_name: str
    time: datetime  # local, with no zone
    absorbance: Floats
    counts: Floats
    temperature_c: float


class Write(NamedTuple):
    file: str
    data: bytes
    offset: int = 0
    ends_file: bool = True  # whatever lay at the offset and beyond is cut off first


class VendorSoftware(Emulator):
    frames: ClassVar[int]
    integration_ms: ClassVar[float]

    def __init__(self, options: BenchOptions, wavelength_nm: Floats) -> None:
        self.bench = Bench(options, wavelength_nm)
        self.saved: list[Measured] = []
        self._scan_s = self.frames * self.integration_ms / 1000 if options.realtime else 0.0
        self._presses = 0
        self._measuring, self._on_disk = threading.Lock(), threading.Lock()
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    @abstractmethod
    def writes(self, scan: Measured) -> list[Write]:
        """How the scan is saved after those in `saved`. Faults strike the first write."""

    def start(self) -> dict[str, Any]:
        self._home = Path(tempfile.mkdtemp(prefix="nird-emulator-"))
        self._folder = self._home / "scans"
        self._folder.mkdir()
        self.saved = []
        self._unsaved: SimpleQueue[Measured | None] = SimpleQueue()
        self._stopping.clear()
        self.bench.set_lamp(True)
        self._take_references()
        self._threads = [
            threading.Thread(target=job, name="nird-emulator", daemon=True)
            for job in (self._save_scans, self._watch_plug)
        ]
        options = {"folder": str(self._folder), "time_zone": "local", "give_up_s": 1.0}
        for thread in self._threads:
            thread.start()
        self.bench.on_press = self._scan
        return options

    def stop(self) -> None:
        if not self._threads:
            return
        self.bench.on_press = None
        self._stopping.set()
        self._unsaved.put(None)
        self.bench.clear_faults()  # ends a stall
        while self._threads:
            self._threads.pop().join(timeout=5)
        shutil.rmtree(self._home, ignore_errors=True)

    def _scan(self) -> None:
        with self._measuring:
            state = self.bench.state()
            # A fault that struck the references too would cancel out.
            if not any(fault.kind in FRAME_FAULTS for fault in state.faults):
                self._take_references()
            counts, temperature_c = self._average(Target.SAMPLE)
            with np.errstate(all="ignore"):
                absorbance = np.log10((self._white - self._dark) / (counts - self._dark))
                absorbance = _made_unique(absorbance)
            self._presses += 1
            name = state.sample_id or f"SIM{self._presses:05d}"
            now = datetime.now().astimezone().replace(tzinfo=None)
            self._unsaved.put(Measured(name, now, absorbance, counts, temperature_c))

    def _take_references(self) -> None:
        self._dark, self._white = self._average(Target.DARK)[0], self._average(Target.WHITE)[0]

    def _average(self, target: Target) -> tuple[Floats, float]:
        frames = [self.bench.expose(self.integration_ms, target) for _ in range(self.frames)]
        return np.mean([frame.counts for frame in frames], axis=0), frames[-1].temperature_c or 0.0

    def _save_scans(self) -> None:
        while (scan := self._unsaved.get()) and not self._stopping.wait(self._scan_s):
            if not (self.bench.use_fault("timeout") or self.bench.use_fault("error")):
                self._save(scan)

    def _save(self, scan: Measured) -> None:
        first, *others = self.writes(scan)
        pieces = self.bench.spoil(first.data)
        spoilt = b"".join(pieces)
        pause_s = _PAUSE_S if pieces[1:] else 0.0
        half = len(pieces[0]) // 2
        self._write(first._replace(data=pieces[0][:half]))
        with suppress(InstrumentTimeout, RuntimeError):  # injected too late to lose this scan
            self.bench.await_reply()
        offset = first.offset + half
        for piece in (pieces[0][half:], *pieces[1:]):
            self._stopping.wait(pause_s)
            self._write(Write(first.file, piece, offset, ends_file=False))
            offset += len(piece)
        if spoilt == first.data:
            for write in others:
                self._write(write)
            self.saved.append(scan)

    def _write(self, write: Write) -> None:
        with self._on_disk:
            self._follow_plug()
            path = self._folder / write.file
            path.parent.mkdir(exist_ok=True)
            path.touch()
            with path.open("r+b") as stream:
                if write.ends_file:
                    stream.truncate(write.offset)
                stream.seek(write.offset)
                stream.write(write.data)

    def _watch_plug(self) -> None:
        while not self._stopping.wait(_PAUSE_S):
            with self._on_disk:
                self._follow_plug()

    def _follow_plug(self) -> None:
        """As with a lost share, the program goes on saving where the follower cannot see."""
        folder = self._home / ("unplugged" if self.bench.use_fault("unplug") else "scans")
        if folder != self._folder:
            with suppress(PermissionError):  # Windows, while the follower reads: next time
                self._folder = self._folder.rename(folder)


def _made_unique(absorbance: Floats) -> Floats:
    """No detector repeats its last digit, whatever the seed and the noise. Keys rely on that."""
    seventh_digit = 10 ** (np.floor(np.log10(np.maximum(np.abs(absorbance), 0.01))) - 6)
    dither = np.random.default_rng().uniform(-0.6, 0.6, absorbance.size)
    unique: Floats = absorbance + dither * seventh_digit
    return unique
