"""What all instruments share: a thread, requests for scans, and the way to a stored result."""

from abc import ABC, abstractmethod
from concurrent.futures import Future
from dataclasses import dataclass

from nird.acquisition.device import Device
from nird.acquisition.worker import Worker
from nird.errors import NirdError, NotFound, Refused
from nird.measurement.records import Measurement, Setup
from nird.schemas import InstrumentState, Scan
from nird.services.evaluation import evaluate
from nird.services.events import Events
from nird.services.metrics import Metrics
from nird.services.models import Models, ServedModel
from nird.services.scans import Scans
from nird.services.tickets import Ticket
from nird.storage.database import Database
from nird.storage.scans import Origin
from nird_drivers.errors import BenchError
from nird_drivers.simulator.bench import Bench
from nird_models import Model, SpectrumError


@dataclass(frozen=True)
class Shared:
    database: Database
    models: Models
    scans: Scans
    events: Events
    metrics: Metrics


class Instrument(ABC):
    def __init__(self, device: Device, shared: Shared) -> None:
        self.name = device.name
        self.config = device.config
        self.device = device
        self.shared = shared
        self.worker = Worker(self)

    @property
    def bench(self) -> Bench:
        if self.device.driver.bench is None:
            raise NotFound(f"{self.name} is not simulated by this daemon, so it has no bench.")
        return self.device.driver.bench

    @property
    @abstractmethod
    def setup(self) -> Setup | None:
        """None until it is known."""

    def state(self) -> InstrumentState:
        """It never touches the device."""
        setup = self.setup
        state = InstrumentState(
            name=self.name,
            driver=self.config.driver,
            simulated=setup.simulated if setup else self.device.driver.bench is not None,
            state=self.worker.state,
            activity=self.worker.activity,
            last_error=self.worker.last_error,
            default_model=self.config.model,
        )
        if setup:
            state.model, state.serial, state.notes = setup.model, setup.serial, list(setup.notes)
            state.range_nm = float(setup.wavelength_nm[0]), float(setup.wavelength_nm[-1])
            state.points = len(setup.wavelength_nm)
        return state

    def scan(
        self,
        sample_id: str | None = None,
        model: str | None = None,
        positions: int | None = None,
        idempotency_key: str | None = None,
    ) -> Ticket:
        """The ticket's scan is set once it is durable."""

        def start(ticket: Ticket) -> Future[Future[Scan]]:
            served = self.model_named(model)

            def work() -> Future[Scan]:
                ticket.require_wanted()
                if served:
                    self.require_fit(served.row.name, served.model)
                try:
                    return self.scan_on_request(ticket, served, positions or self.config.positions)
                except BenchError as error:
                    raise Refused(str(error), "simulator") from None

            return self.worker.submit("scanning", work)

        request = [self.name, sample_id, model, positions]
        return self.shared.scans.tickets.issue(sample_id, idempotency_key, request, start)

    def model_named(self, name: str | None) -> ServedModel | None:
        name = name or self.config.model
        return self.shared.models.get(name) if name else None

    def uses_model(self, name: str) -> bool:
        return name == self.config.model

    def require_fit(self, name: str, model: Model) -> None:
        if (setup := self.setup) is None:
            return
        try:
            model.require_input(setup.wavelength_nm, "absorbance")
        except SpectrumError as error:
            raise NirdError(
                f"The model {name} cannot be used on {self.name}. {error}", "model_mismatch"
            ) from None

    def is_overdue(self) -> bool:
        return self.device.deadline.overdue

    def report_connection(self) -> None:
        self.shared.events.add("connected", {"instrument": self.name})

    def report_fault(self, message: str) -> None:
        self.shared.metrics.faults.labels(self.name).inc()
        self.shared.events.add("fault", {"instrument": self.name, "message": message})

    # The rest runs on the instrument's own thread.

    def store(
        self, measurement: Measurement, origin: Origin, served: ServedModel | None
    ) -> Future[Scan]:
        """Does not wait for the disk, so that the next scan can begin."""
        outcome = evaluate(measurement, served.model if served else None)
        return self.shared.scans.store(measurement, origin, served.row if served else None, outcome)

    @abstractmethod
    def scan_on_request(
        self, ticket: Ticket, served: ServedModel | None, positions: int
    ) -> Future[Scan]: ...

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def disconnect(self) -> None: ...

    @abstractmethod
    def idle_due_in_s(self) -> float | None: ...

    @abstractmethod
    def idle_step(self) -> None: ...
