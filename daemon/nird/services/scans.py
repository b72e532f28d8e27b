"""Storing scans, and reading them back."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict

from nird.acquisition.device import Aborted
from nird.errors import NotFound
from nird.measurement.correction import spectrum_of
from nird.measurement.records import Measurement
from nird.schemas import Outcome, RawPosition, RawScan, Scan, ScanPage, Spectrum
from nird.services.tickets import Tickets
from nird.storage import scans as stored
from nird.storage.database import Database
from nird.storage.models import ModelRow
from nird.storage.references import describe_reference
from nird_drivers.base import Floats


class Scans:
    def __init__(self, database: Database) -> None:
        self.listeners: list[Callable[[Scan], None]] = []  # told once a scan is durable
        self._database = database
        self.tickets = Tickets(database)

    def store(
        self,
        measurement: Measurement,
        origin: stored.Origin,
        model: ModelRow | None,
        outcome: Outcome,
    ) -> Future[Scan]:
        written = self._database.writer.submit(
            lambda connection: stored.add_scan(connection, measurement, origin, model, outcome)
        )
        written.add_done_callback(self._announce)
        if measurement.aborted:
            written.result()
            raise Aborted
        return written

    def get(self, scan_id: int) -> Scan:
        with self._database.read() as connection:
            scan = stored.find_scan(connection, scan_id)
        if scan is None:
            raise _no_such_scan(scan_id)
        return scan

    def page(self, where: stored.ScanFilter, limit: int) -> ScanPage:
        with self._database.read() as connection:
            scans = stored.list_scans(connection, where, limit + 1)
        cursor = str(scans[limit - 1].id) if len(scans) > limit else None
        return ScanPage(items=scans[:limit], next=cursor)

    def measurement(self, scan_id: int) -> Measurement:
        with self._database.read() as connection:
            measurement = stored.read_measurement(connection, scan_id)
        if measurement is None:
            raise _no_such_scan(scan_id)
        return measurement

    def spectrum(self, scan_id: int) -> Spectrum:
        measurement = self.measurement(scan_id)
        if measurement.aborted:
            raise NotFound(
                f"Scan {scan_id} was aborted and has no spectrum. Scan the sample again."
            )
        spectrum = spectrum_of(measurement)
        return Spectrum(
            wavelengths=spectrum.wavelength_nm.tolist(),
            values=finite_or_none(spectrum.absorbance),
            quantity="absorbance",
            noise=finite_or_none(spectrum.noise_au),
            simulated=measurement.setup.simulated,
        )

    def raw(self, scan_id: int) -> RawScan:
        measurement = self.measurement(scan_id)
        setup = measurement.setup
        return RawScan(
            driver=setup.driver,
            model=setup.model,
            serial=setup.serial,
            simulated=setup.simulated,
            software_version=setup.software_version,
            settings=None if measurement.finished else asdict(setup.settings),
            notes=list(setup.notes),
            nonlinearity=list(setup.nonlinearity),
            joins_nm=list(setup.joins_nm),
            wavelengths=setup.wavelength_nm.tolist(),
            tile=setup.tile.tolist(),
            positions=[
                RawPosition(
                    counts=position.average.counts.tolist(),
                    frames=position.average.frames,
                    temperature_c=position.average.temperature_c,
                    dark=describe_reference(position.dark),
                    dark_counts=position.dark.average.counts.tolist(),
                    white=describe_reference(position.white),
                    white_counts=position.white.average.counts.tolist(),
                )
                for position in measurement.positions
            ],
        )

    def _announce(self, written: Future[Scan]) -> None:
        if not written.exception():
            for listener in self.listeners:
                listener(written.result())


def finite_or_none(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _no_such_scan(scan_id: int) -> NotFound:
    return NotFound(f"There is no scan {scan_id}. GET /v1/scans lists those that there are.")
