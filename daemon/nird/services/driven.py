"""An instrument that nird drives itself."""

from concurrent.futures import Future
from dataclasses import asdict
from time import monotonic

from nird.acquisition.auto import AutoScanner
from nird.acquisition.device import Device
from nird.acquisition.lifetime import HeldReference
from nird.acquisition.measuring import Measurer
from nird.acquisition.references import ReferenceKeeper
from nird.acquisition.station import Station
from nird.config import AutoConfig
from nird.errors import Refused
from nird.measurement.records import Measurement, Reference, Setup
from nird.schemas import AutoState, InstrumentState, Progress, ReferenceState, Scan
from nird.services.instrument import Instrument, Shared
from nird.services.models import ServedModel
from nird.services.tickets import Ticket
from nird.storage.references import StoredReferences, describe_reference
from nird.storage.scans import Origin
from nird_drivers.base import FrameDriver, Target
from nird_drivers.errors import BenchError


class DrivenInstrument(Instrument):
    def __init__(self, device: Device, driver: FrameDriver, shared: Shared) -> None:
        super().__init__(device, shared)
        self.station = Station(device, driver)
        self.references = ReferenceKeeper(self.station, StoredReferences(shared.database))
        self.measurer = Measurer(self.station, self.references)
        self.auto = AutoScanner(self.measurer, self._scan_automatically)

    @property
    def setup(self) -> Setup | None:
        return None if self.station.connection is None else self.station.setup

    def state(self) -> InstrumentState:
        state, station, auto = super().state(), self.station, self.auto.config
        if self.measurer.awaits_repack:
            state.activity = "waiting for a repack"
        state.progress = self._progress()
        state.blocked_by = self.auto.blocked_by
        window = self.measurer.presence.window if auto.mode == "presence" else None
        state.auto = AutoState(**auto.model_dump(), window=window)
        held = self.references.held.copy()
        state.references = {
            kind: self._reference_state(held[kind]) if kind in held else None
            for kind in (Target.DARK, Target.WHITE)
        }
        if setup := self.setup:
            averaging = {"frames": self.config.frames, "positions": self.config.positions}
            state.settings = asdict(setup.settings) | averaging
            state.warmup_left_s, state.temperature_c = station.warmup_left_s, station.temperature_c
        return state

    def take_reference(self, kind: Target, accept_change: bool = False) -> Future[Reference]:
        return self.worker.submit(
            f"taking the {kind} reference",
            lambda: self.references.take(kind, accept_change=accept_change),
        )

    def set_auto(self, config: AutoConfig) -> None:
        if config.mode != "off" and (served := self.model_named(config.model)):
            self.require_fit(served.row.name, served.model)
        if config.mode == "trigger" and self.setup:
            self.station.require_trigger()
        self.auto.change(config)
        self.worker.wake()
        self.shared.events.add("auto", {"instrument": self.name, **config.model_dump()})

    def uses_model(self, name: str) -> bool:
        auto = self.auto.config
        return super().uses_model(name) or (auto.mode != "off" and name == auto.model)

    def _progress(self) -> Progress | None:
        frames, positions = self.station.progress, self.measurer.progress
        if not (frames or positions):
            return None
        frames_done, frames_wanted = frames or (0, self.config.frames)
        positions_done, positions_wanted = positions or (0, 1)
        return Progress(
            frames_done=frames_done,
            frames=frames_wanted,
            positions_done=positions_done,
            positions=positions_wanted,
        )

    def _reference_state(self, held: HeldReference) -> ReferenceState:
        fault, age_s = held.fault(self.station), held.age_s
        return ReferenceState(
            **dict(describe_reference(held.reference)),
            age_s=age_s,
            expires_in_s=0 if fault else max(held.lifetime_s - age_s, 0),
            valid=not fault,
            problem=fault and f"It {fault}.",
        )

    # The rest runs on the instrument's own thread.

    def connect(self) -> None:
        self.station.connect()
        self.references.restore_settings()

    def disconnect(self) -> None:
        self.station.disconnect()

    def idle_due_in_s(self) -> float | None:
        return self.auto.due_in_s()

    def idle_step(self) -> None:
        self.auto.step()

    def scan_on_request(
        self, ticket: Ticket, served: ServedModel | None, positions: int
    ) -> Future[Scan]:
        return self.store(self._measure(positions), ticket.origin, served)

    def _scan_automatically(self, config: AutoConfig) -> None:
        served, presence = self.model_named(config.model), self.measurer.presence
        if served:
            self.require_fit(served.row.name, served.model)
        by_presence = config.mode == "presence"
        try:
            measurement = self._measure(self.config.positions, as_placed=by_presence)
        except BenchError as error:
            raise Refused(str(error)) from None
        if by_presence and not self.measurer.saw_sample(measurement):
            presence.forget()  # it was taken away as the scan began
            return
        stored = self.store(measurement, Origin(config.mode), served)
        if stored.exception() or "unsteady" in stored.result().flags:
            presence.forget()  # whatever lies there now still needs its result
        stored.result()

    def _measure(self, positions: int, *, as_placed: bool = False) -> Measurement:
        started_s = monotonic()
        measurement = self.measurer.measure(positions, as_placed=as_placed)
        self.shared.metrics.scan_seconds.labels(self.name).observe(monotonic() - started_s)
        return measurement
