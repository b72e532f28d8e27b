"""Storing scans once each, and reading them back."""

import json
import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict
from threading import RLock

from nird.acquisition.station import Aborted
from nird.errors import NirdError, NotFound
from nird.measurement.correction import spectrum_of
from nird.measurement.records import Measurement
from nird.schemas import Outcome, RawPosition, RawScan, Scan, ScanPage, Spectrum
from nird.storage import scans as stored
from nird.storage.database import Database
from nird.storage.models import ModelRow
from nird.storage.references import describe_reference
from nird_drivers.base import Floats

Start = Callable[[stored.Origin], Future[Future[Scan]]]


class Scans:
    def __init__(self, database: Database) -> None:
        self.listeners: list[Callable[[Scan], None]] = []  # told once a scan is durable
        self._database = database
        self._keys = RLock()
        self._under_way: dict[str, tuple[str, Future[Scan]]] = {}

    def once(
        self, sample_id: str | None, key: str | None, request: object, start: Start
    ) -> Future[Scan]:
        """Start a scan, unless its idempotency key has been used for the same request."""
        if key is None:
            return _when_stored(start(stored.Origin("request", sample_id)))
        asked = json.dumps(request, ensure_ascii=False)
        with self._keys:
            first_asked, scan = self._under_way.get(key) or self._finished(key) or (asked, None)
            if first_asked != asked:
                raise NirdError(
                    f"The Idempotency-Key {key!r} was used for a different instrument, sample or "
                    "model. Give each new scan a new key.",
                    "key_reused",
                )
            if scan is None:
                scan = _when_stored(start(stored.Origin("request", sample_id, key, asked)))
                self._under_way[key] = asked, scan
                scan.add_done_callback(lambda _: self._release(key))
            return scan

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
            settings=asdict(setup.settings),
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

    def _finished(self, key: str) -> tuple[str, Future[Scan]] | None:
        with self._database.read() as connection:
            found = stored.find_by_key(connection, key)
        if found is None:
            return None
        scan: Future[Scan] = Future()
        scan.set_result(found[1])
        return found[0], scan

    def _release(self, key: str) -> None:
        with self._keys:
            del self._under_way[key]

    def _announce(self, written: Future[Scan]) -> None:
        if not written.exception():
            for listener in self.listeners:
                listener(written.result())


def finite_or_none(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _when_stored(measured: Future[Future[Scan]]) -> Future[Scan]:
    scan: Future[Scan] = Future()
    scan.set_running_or_notify_cancel()  # retries share it, so none of them may cancel it

    def on_stored(written: Future[Scan]) -> None:
        if error := written.exception():
            scan.set_exception(error)
        else:
            scan.set_result(written.result())

    def on_measured(_: object) -> None:
        if error := measured.exception():
            scan.set_exception(error)
        else:
            measured.result().add_done_callback(on_stored)

    measured.add_done_callback(on_measured)
    return scan


def _no_such_scan(scan_id: int) -> NotFound:
    return NotFound(f"There is no scan {scan_id}. GET /v1/scans lists those that there are.")
