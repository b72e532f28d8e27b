"""One configured instrument, with everything that runs it."""

from concurrent.futures import Future
from time import monotonic

from nird.acquisition.auto import AutoScanner
from nird.acquisition.measuring import Measurer
from nird.acquisition.references import ReferenceKeeper
from nird.acquisition.station import Station
from nird.acquisition.worker import Worker
from nird.config import AutoConfig
from nird.errors import NirdError, NotFound, Refused
from nird.measurement.records import Measurement, Reference
from nird.schemas import Scan
from nird.services.evaluation import evaluate
from nird.services.events import Events
from nird.services.metrics import Metrics
from nird.services.models import Models, ServedModel
from nird.services.scans import Scans
from nird.services.tickets import Ticket
from nird.storage.references import StoredReferences
from nird.storage.scans import Origin
from nird_drivers.base import Target
from nird_drivers.errors import BenchError
from nird_drivers.simulator.bench import Bench
from nird_models import Model, SpectrumError


class Instrument:
    def __init__(
        self,
        station: Station,
        archive: StoredReferences,
        models: Models,
        scans: Scans,
        events: Events,
        metrics: Metrics,
    ) -> None:
        self.name = station.name
        self.config = station.config
        self.station = station
        self.references = ReferenceKeeper(self.station, archive)
        self.measurer = Measurer(self.station, self.references)
        self.auto = AutoScanner(self.measurer, self._scan_automatically)
        self.worker = Worker(self)
        self._models, self._scans, self._events, self._metrics = models, scans, events, metrics

    @property
    def bench(self) -> Bench:
        if self.station.driver.bench is None:
            raise NotFound(f"{self.name} is a real instrument. Only a simulated one has a bench.")
        return self.station.driver.bench

    def take_reference(self, kind: Target, accept_change: bool = False) -> Future[Reference]:
        return self.worker.submit(
            f"taking the {kind} reference",
            lambda: self.references.take(kind, accept_change=accept_change),
        )

    def scan(
        self,
        sample_id: str | None = None,
        model: str | None = None,
        positions: int | None = None,
        idempotency_key: str | None = None,
    ) -> Ticket:
        """The ticket's scan is set once it is durable."""

        def start(ticket: Ticket) -> Future[Future[Scan]]:
            served = self._model(model)

            def work() -> Future[Scan]:
                ticket.require_wanted()
                return self._store(self._measure(served, positions), ticket.origin, served)

            return self.worker.submit("scanning", work)

        request = [self.name, sample_id, model, positions]
        return self._scans.tickets.issue(sample_id, idempotency_key, request, start)

    def set_auto(self, config: AutoConfig) -> None:
        if config.mode != "off" and (served := self._model(config.model)):
            self.require_fit(served.row.name, served.model)
        self.auto.change(config)
        self.worker.wake()
        self._events.add("auto", {"instrument": self.name, **config.model_dump()})

    def uses_model(self, name: str) -> bool:
        auto = self.auto.config
        return name == self.config.model or (auto.mode != "off" and name == auto.model)

    def require_fit(self, name: str, model: Model) -> None:
        if self.station.connection is None:
            return
        try:
            model.require_input(self.station.setup.wavelength_nm, "absorbance")
        except SpectrumError as error:
            raise NirdError(
                f"The model {name} cannot be used on {self.name}. {error}", "model_mismatch"
            ) from None

    # The rest runs on the instrument's own thread.

    def connect(self) -> None:
        self.station.connect()
        self.references.restore_settings()
        self._events.add("connected", {"instrument": self.name})

    def disconnect(self) -> None:
        self.station.disconnect()

    def is_overdue(self) -> bool:
        return self.station.deadline.overdue

    def idle_due_in_s(self) -> float | None:
        return self.auto.due_in_s()

    def idle_step(self) -> None:
        self.auto.step()

    def report_fault(self, message: str) -> None:
        self._metrics.faults.labels(self.name).inc()
        self._events.add("fault", {"instrument": self.name, "message": message})

    def _model(self, name: str | None) -> ServedModel | None:
        name = name or self.config.model
        return self._models.get(name) if name else None

    def _scan_automatically(self, config: AutoConfig) -> None:
        served, presence = self._model(config.model), self.measurer.presence
        by_presence = config.mode == "presence"
        measurement = self._measure(served, None, as_placed=by_presence)
        if by_presence and not self.measurer.saw_sample(measurement):
            presence.forget()  # it was taken away as the scan began
            return
        stored = self._store(measurement, Origin(config.mode), served)
        if stored.exception() or "unsteady" in stored.result().flags:
            presence.forget()  # whatever lies there now still needs its result
        stored.result()

    def _measure(
        self, served: ServedModel | None, positions: int | None, *, as_placed: bool = False
    ) -> Measurement:
        if served:
            self.require_fit(served.row.name, served.model)
        started_s = monotonic()
        try:
            measured = self.measurer.measure(
                positions or self.config.positions, as_placed=as_placed
            )
        except BenchError as error:
            raise Refused(str(error), "simulator") from None
        self._metrics.scan_seconds.labels(self.name).observe(monotonic() - started_s)
        return measured

    def _store(
        self, measurement: Measurement, origin: Origin, served: ServedModel | None
    ) -> Future[Scan]:
        """Does not wait for the disk, so that the next scan can begin."""
        outcome = evaluate(measurement, served.model if served else None)
        return self._scans.store(measurement, origin, served.row if served else None, outcome)
