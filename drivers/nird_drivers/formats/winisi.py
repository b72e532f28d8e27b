"""FOSS WinISI and ISIscan `.NIR` and `.CAL` files: a header, the records, then their index."""

import struct
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats.axis import ascending_order
from nird_drivers.formats.foss_fields import (
    BLOCK_BYTES,
    constituent_names,
    floats_at,
    lab_values_at,
    spectrum_bytes,
    text_at,
)
from nird_drivers.formats.saved_scan import SavedScan, as_table, cut_short
from nird_drivers.formats.table import SpectraTable

SUFFIXES = (".nir", ".cal")

_TYPE_WORDS = (b"\1\0", b"\2\0")
_HEADER_BYTES = 896
_RECORD_HEAD_BYTES = 256
_ENTRY_BYTES = 16
_MOST_SEGMENTS = 7
_EVEN_SPACING = 1


def recognises(path: Path, data: bytes) -> bool:
    """There is no signature, so a file under another name must have exactly the right size."""
    if path.suffix.lower() in SUFFIXES:
        return any(word.startswith(data[:2]) for word in _TYPE_WORDS)
    return data[:2] in _TYPE_WORDS and len(data) > _HEADER_BYTES and len(data) == _layout(data)[2]


def read(path: Path, data: bytes) -> SpectraTable:
    scans = decode(data, str(path))
    if scans and scans[-1].ends_unwritten and not any(data[-_ENTRY_BYTES:]):
        raise cut_short(str(path), "it ends in zeros")
    return as_table(scans, path)


def decode(data: bytes, name: str) -> list[SavedScan]:
    """The records that have not been deleted."""
    records, record_bytes = _checked_layout(data, name)
    deleted, points, constituents = struct.unpack_from("<3H", data, 4)
    wavelength_nm = _axis(data, points, name)
    order = ascending_order(wavelength_nm, name)
    names = constituent_names(data, 0x180, 16, constituents, name)
    model, serial = text_at(data, 0x82, 21), text_at(data, 0x97, 9)
    index_at = _HEADER_BYTES + records * record_bytes
    scans = []
    for number in range(records):
        start, entry_at = _HEADER_BYTES + number * record_bytes, index_at + number * _ENTRY_BYTES
        head = data[start : start + _RECORD_HEAD_BYTES]
        entry = data[entry_at : entry_at + _ENTRY_BYTES]
        if head[15] or entry[15]:
            continue
        sample_name = text_at(head, 0, 13)
        indexed = sample_name == text_at(entry, 0, 13) and head[13:15] == entry[13:15]
        (seconds,) = struct.unpack_from("<I", head, 214)
        scans.append(
            SavedScan(
                place=f"{name}, record {number + 1}",
                sample_name=sample_name,
                wavelength_nm=wavelength_nm[order],
                values=floats_at(data, start + _RECORD_HEAD_BYTES, points)[order],
                quantity="absorbance",
                time=datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None) if seconds else None,
                model=model,
                serial=serial,
                operator=text_at(head, 180, 32),
                details=_details(head),
                lab_values=lab_values_at(data, start + record_bytes - BLOCK_BYTES, names),
                doubt=None if indexed else "it disagrees with the file's index. Save it again",
            )
        )
    if records - len(scans) < deleted:
        raise FormatError(
            f"{name} declares {deleted} deleted records but marks {records - len(scans)}. "
            "Save it again in the FOSS software."
        )
    return scans


def _layout(data: bytes) -> tuple[int, int, int]:
    """The number of records, the size of one, and the size of the file, by the header."""
    live, deleted, points = struct.unpack_from("<3H", data, 2)
    records = live + deleted
    record_bytes = _RECORD_HEAD_BYTES + spectrum_bytes(points) + BLOCK_BYTES
    return records, record_bytes, _HEADER_BYTES + records * (record_bytes + _ENTRY_BYTES)


def _checked_layout(data: bytes, name: str) -> tuple[int, int]:
    if len(data) >= 2 and data[:2] not in _TYPE_WORDS:
        raise FormatError(
            f"{name} is not a FOSS WinISI file. (BUCHI's .nir is another format: export that as "
            "JCAMP-DX.)"
        )
    if len(data) < _HEADER_BYTES:
        raise cut_short(name, f"it has {len(data)} bytes, and a WinISI header has {_HEADER_BYTES}")
    records, record_bytes, file_bytes = _layout(data)
    if len(data) > file_bytes:
        raise FormatError(
            f"{name} is damaged or still being written: it has {len(data)} bytes, and its header "
            f"implies {file_bytes}. Save or copy it again."
        )
    if len(data) < file_bytes:
        raise cut_short(name, f"it has {len(data)} bytes, and its header implies {file_bytes}")
    return records, record_bytes


def _axis(data: bytes, points: int, name: str) -> NDArray[np.float64]:
    segments, *counts, spacing = struct.unpack_from("<22H", data, 0xA0)
    if spacing != _EVEN_SPACING:
        raise FormatError(
            f"{name} has the spacing mode {spacing}, and only even spacing (1) is known. "
            "Export the spectra as a table."
        )
    damaged = FormatError(
        f"{name} is damaged: its wavelength segments do not give its {points} points. "
        "Save it again."
    )
    # Slots beyond the count of segments hold stale values.
    if not (points and segments <= _MOST_SEGMENTS and sum(counts[:segments]) == points):
        raise damaged
    starts, steps, ends = floats_at(data, 0xCC, 3 * _MOST_SEGMENTS).reshape(3, -1).tolist()
    pieces = []
    for count, start_nm, step_nm, end_nm in zip(
        counts[:segments], starts, steps, ends, strict=False
    ):
        if not abs(start_nm + (count - 1) * step_nm - end_nm) < 0.01:
            raise damaged
        pieces.append(np.linspace(start_nm, end_nm, count))
    return np.concatenate(pieces).round(3)  # finer digits are float32's rounding


def _details(head: bytes) -> dict[str, str]:
    packed, product = struct.unpack_from("<2H", head, 16)
    try:
        day = date(1980 + (packed >> 9), packed >> 5 & 15, packed & 31).isoformat()
    except ValueError:
        day = ""
    return {
        "date": day,
        "product_code": str(product or ""),
        "client": text_at(head, 20, 9),
        "description_1": text_at(head, 29, 50),
        "description_2": text_at(head, 79, 50),
        "description_3": text_at(head, 129, 51),
    }
