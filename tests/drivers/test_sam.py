from pathlib import Path

import numpy as np
import pytest

from nird_drivers.errors import FormatError
from nird_drivers.formats import micronir_csv, sam
from tests.drivers.saved_files import (
    CSV,
    SAM,
    SAM_2,
    SAM_3,
    check_cuts_are_refused,
    check_damage_never_crashes,
    patched,
    real,
)

PATH = Path("scan.sam")


@pytest.mark.parametrize(
    ("name", "row_name", "time"),
    [
        (SAM, "COT26A001-1.sam", "2026-05-12T09:41:04"),
        (SAM_2, "COT26A001-2.sam", "2026-05-12T09:41:11"),
        (SAM_3, "COT26A019-4.sam", "2026-05-12T09:54:20"),
    ],
)
def test_a_real_file_agrees_with_the_vendors_export(name, row_name, time):
    table, export = sam.read(PATH, real(name)), micronir_csv.read(Path("a.csv"), real(CSV))
    row = export.columns["scan_name"].index(row_name)
    np.testing.assert_array_equal(table.wavelength_nm, export.wavelength_nm)
    np.testing.assert_allclose(table.spectra[0], export.spectra[row], rtol=5e-7)
    for column in ("sample_id", "serial", "temperature_c"):
        assert table.columns[column] == [export.columns[column][row]]
    assert (table.columns["time"], table.columns["operator"]) == ([time], ["Admin"])
    assert table.quantity == "absorbance"


def test_fields_move_with_a_name_whose_length_takes_two_bytes():
    data = real(SAM)
    table = sam.read(PATH, data[:33] + b"\xac\x02" + "é".encode() * 150 + data[43:])
    assert table.sample_ids == ["é" * 150]
    assert table.spectra[0, 17] == pytest.approx(0.04716192)


def test_the_flags_in_the_time_are_masked_off():
    data = patched(real(SAM), 77, "<Q", 639141756640835594 | 1 << 63)
    assert sam.read(PATH, data).columns["time"] == ["2026-05-12T09:41:04"]


def test_a_count_at_full_scale_is_an_alarm():
    assert sam.read(PATH, patched(real(SAM), 1895, "<d", 65535)).alarms == ["saturated"]


def test_every_cut_is_refused():
    check_cuts_are_refused(sam, PATH, real(SAM), range(2119))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data + b"\0", "does not fit"),
        (lambda data: patched(data, 13, "<i", 5), "known to hold absorbance"),
        (lambda data: patched(data, 25, "<i", 1), "known to hold absorbance"),
        (lambda data: patched(data, 17, "<i", -1), "truncated"),
        (lambda data: patched(data, 61, "<d", float("nan")), "cannot be a wavelength"),
        (lambda data: data[:600].ljust(2119, b"\0"), "ends in zeros"),
        (lambda data: b"@HD\tVN:1.6\n", "not a MicroNIR"),
    ],
)
def test_refusals(damage, message):
    with pytest.raises(FormatError, match=message):
        sam.read(PATH, damage(real(SAM)))


def test_damage_never_crashes():
    check_damage_never_crashes(sam, PATH, real(SAM), 95)
