"""Reads the binary files of ASD spectrometers, versions 1 to 8."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats.binary import Cursor
from nird_drivers.formats.quantities import RATIOS, Scale, exceeds_fraction
from nird_drivers.formats.stored import Stored, name_from_file, one_spectrum
from nird_drivers.formats.table import ALARM_COLUMN

# Data type, first wavelength, step, value format, channels, alarms, and the two joins.
_HEADER = "186x B 4x f f B 4x H 216x B 21x 2f 32x"
_VALUE_KINDS = {0: "f4", 2: "f8"}
_DATA_TYPES = {0: "counts", 1: "reflectance", 6: "transmittance", 7: None}
# Sources give the third detector's saturation as 3 or as 4. The mask covers both.
_ALARM_BITS = {"saturated": 0b00111, "cooler_alarm": 0b11000}


def recognises(path: Path, data: bytes) -> bool:
    return re.match(rb"ASD|as[2-9]", data) is not None and b"\0" in data[:484]


def read(path: Path, data: bytes) -> list[Stored]:
    version = 1 if data.startswith(b"ASD") else int(data[2:3])
    cursor = Cursor(path, data)
    data_type, first_nm, step_nm, value_format, channels, alarm_byte, *joins_nm = cursor.unpack(
        _HEADER, "the header"
    )
    if version > 8 or value_format not in _VALUE_KINDS or not np.isfinite(first_nm + step_nm):
        raise FormatError(
            f"{path} is damaged, or an ASD file of a kind that nird does not know (version "
            f"{version}, value format {value_format}). Export it as text."
        )
    wavelength_nm = first_nm + step_nm * np.arange(channels)
    values = cursor.array(_VALUE_KINDS[value_format], channels, "the spectrum")
    alarms = [name for name, bits in _ALARM_BITS.items() if alarm_byte & bits]
    quantity = _DATA_TYPES.get(data_type, "other")

    # The data type says how the vendor's program shows the spectrum. Only an early file may
    # store it so; later ones hold dark-corrected counts, whatever their type.
    finished = version < 6 and quantity in RATIOS and not exceeds_fraction(values)
    white = _read_white(cursor, value_format, channels) if version > 1 else None
    _require_whole_trailer(
        cursor, version, values.size * np.dtype(_VALUE_KINDS[value_format]).itemsize
    )
    if white is not None and not finished:
        values = _ratio(values, white, wavelength_nm, path)
        quantity = "transmittance" if quantity == "transmittance" else "reflectance"
        if (white < 0).any():
            alarms.append("weak_white")
    elif not finished and (version >= 6 or quantity in RATIOS):
        quantity = "counts"

    name = name_from_file(path)
    spectrum = one_spectrum(wavelength_nm, "nm", values, Scale(quantity), name, str(path))
    columns = {ALARM_COLUMN: [";".join(alarms)]} if alarms else {}
    return [replace(spectrum, columns=columns, joins_nm=tuple(joins_nm))]


def _read_white(cursor: Cursor, value_format: int, channels: int) -> NDArray[np.float64] | None:
    """An array is stored even if no white reference was taken."""
    (taken,) = cursor.unpack("h 16x", "the reference's header")
    _skip_string(cursor, "the reference's description")
    white = cursor.array(_VALUE_KINDS[value_format], channels, "the white reference")
    return white if taken else None


def _ratio(
    target: NDArray[np.float64],
    white: NDArray[np.float64],
    wavelength_nm: NDArray[np.float64],
    path: Path,
) -> NDArray[np.float64]:
    unusable = (white == 0) | ~np.isfinite(white)
    if unusable.any():
        raise FormatError(
            f"{path}: the white reference is zero or missing at {wavelength_nm[unusable][0]:g} nm, "
            "so there is no reflectance. Take a new white reference and measure again."
        )
    with np.errstate(all="ignore"):
        return target / white


def _skip_string(cursor: Cursor, what: str) -> None:
    cursor.take(cursor.unpack("H", what)[0], what)


def _require_whole_trailer(cursor: Cursor, version: int, spectrum_bytes: int) -> None:
    """Nothing here is used, but its absence shows a broken copy.

    The check stops at the first list that holds anything, whose layout is less sure.
    """
    if version < 6:
        return
    cursor.take(2, "the classifier")
    for _ in range(20):
        _skip_string(cursor, "the classifier")
    if any(cursor.take(4, "the constituents")) or version < 7:
        return
    if any(cursor.take(8, "the dependent variables")):
        return
    (calibrations,) = cursor.take(1, "the calibrations")
    cursor.take(calibrations * (29 + spectrum_bytes), "the calibrations")
