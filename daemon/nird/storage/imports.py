"""Spectra taken up from a vendor's files. Their unique keys make that happen exactly once."""

from collections.abc import Collection

import numpy as np
from sqlalchemy import Connection, select

from nird.clock import from_us, to_us
from nird.measurement.records import Measurement, Setup
from nird.storage.rows import EXACT, add_row
from nird.storage.tables import imports
from nird_drivers.base import FinishedSpectrum

_KEYS_PER_QUERY = 500
_AS_THEY_ARE = ("key", "file", "sample_name", "operator", "temperature_c", "saturated")


def add_imports(connection: Connection, scan_id: int, measurement: Measurement) -> None:
    for spectrum in measurement.finished:
        add_row(
            connection,
            imports,
            scan_id=scan_id,
            instrument=measurement.setup.instrument,
            time_us=to_us(spectrum.time) if spectrum.time else None,
            absorbance=spectrum.absorbance.astype(EXACT).tobytes(),
            **{name: getattr(spectrum, name) for name in _AS_THEY_ARE},
        )


def read_imports(
    connection: Connection, scan_id: int, setup: Setup
) -> tuple[FinishedSpectrum, ...]:
    query = select(imports).where(imports.c.scan_id == scan_id).order_by(imports.c.id)
    return tuple(
        FinishedSpectrum(
            wavelength_nm=setup.wavelength_nm,
            absorbance=np.frombuffer(row.absorbance, EXACT),
            time=None if row.time_us is None else from_us(row.time_us),
            model=setup.model,
            serial=setup.serial,
            **{name: getattr(row, name) for name in _AS_THEY_ARE},
        )
        for row in connection.execute(query)
    )


def stored_keys(connection: Connection, instrument: str, keys: Collection[str]) -> set[str]:
    own = select(imports.c.key).where(imports.c.instrument == instrument)
    asked = list(keys)
    return {
        key
        for start in range(0, len(asked), _KEYS_PER_QUERY)
        for key in connection.scalars(
            own.where(imports.c.key.in_(asked[start : start + _KEYS_PER_QUERY]))
        )
    }
