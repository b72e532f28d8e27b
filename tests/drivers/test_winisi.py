from pathlib import Path

import numpy as np
import pytest

from nird_drivers.errors import FormatError
from nird_drivers.formats import winisi
from tests.drivers.saved_files import (
    CAL,
    NIR,
    check_cuts_are_refused,
    check_damage_never_crashes,
    patched,
    real,
    winisi_of,
    winisi_records,
)

PATH = Path("SET.CAL")


def test_the_real_nir_whose_second_segment_slot_is_stale():
    table = winisi.read(Path("V.NIR"), real(NIR))
    assert table.wavelength_nm.tolist() == list(range(400, 2500, 2))
    assert table.spectra.shape == (203, 1050)
    assert table.spectra[202, 945] == 1.1094640493392944
    assert (table.sample_ids[0], table.sample_ids[-1]) == ("T1D0AM", "T2V5")
    assert table.columns["date"][0] == "2010-03-26"
    assert "time" not in table.columns


def test_lab_values_of_zero_are_empty():
    table = winisi.read(PATH, real(CAL))
    assert [table.columns[f"REF_{n}"][0] for n in (1, 2, 3)] == ["83.1772", "1.19", "17.3916"]
    assert [table.columns[f"REF_{n}"].count("") for n in (1, 2, 3)] == [0, 13, 25]
    assert np.isnan(table.labels("ref_3")).sum() == 25


def test_two_segments_with_their_own_steps():
    data = patched(winisi_of(winisi_records(2)), 0xA0, "<3H", 2, 350, 700)
    for offset, values in ((0xCC, (400, 1100)), (0xE8, (0.5, 2)), (0x104, (574.5, 2498))):
        data = patched(data, offset, "<2f", *values)
    axis_nm = winisi.read(PATH, data).wavelength_nm
    assert axis_nm[[0, 1, 349, 350, 351, -1]].tolist() == [400, 400.5, 574.5, 1100, 1102, 2498]


def test_a_deleted_record_is_left_out_with_its_lab_values():
    first, second, third = winisi_records(3)
    table = winisi.read(PATH, winisi_of([first, patched(second, 15, "B", 1), third]))
    assert table.columns["REF_1"] == ["83.1772", "85.3394"]
    np.testing.assert_array_equal(table.spectra[1], np.frombuffer(third, "<f4", 1050, 256))


def test_time_and_operator_survive_a_constituent_called_time():
    record = patched(winisi_records(1)[0], 180, "<32s2xI", b"Ren\xe9e\0old", 1269628090)
    table = winisi.read(PATH, patched(winisi_of([record]), 0x180, "16s", b"Time"))
    assert table.columns["operator"] == ["Renée"]
    assert table.columns["time"] == ["2010-03-26T18:28:10"]
    assert table.columns["Time_lab"] == ["83.1772"]


def test_under_another_name_only_the_size_rule_recognises_it():
    data = winisi_of(winisi_records(2))
    assert winisi.recognises(Path("SET.bak"), data)
    assert not winisi.recognises(Path("SET.bak"), data[:-1])


def test_cuts_are_refused():
    data = winisi_of(winisi_records(2))
    check_cuts_are_refused(winisi, PATH, data, [*range(0, len(data), 37), len(data) - 1])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: patched(data, 2, "<3H", 65535, 65535, 65535), "header implies"),
        (lambda data: patched(data, 2, "<2H", 1, 1), "1 deleted records but marks 0"),
        (lambda data: patched(data, 8, "<H", 33), "33 constituents"),
        (lambda data: patched(data, 0xCA, "<H", 2), "spacing mode 2"),
        (lambda data: patched(data, 0xE8, "<f", 1), "segments"),
        (lambda data: patched(data, 0xA0, "<H", 2000), "segments"),
        (lambda data: data[:7000].ljust(len(data), b"\0"), "ends in zeros"),
        (lambda data: b"NIRCAL Project File", "BUCHI"),
    ],
)
def test_refusals(damage, message):
    with pytest.raises(FormatError, match=message):
        winisi.read(PATH, damage(winisi_of(winisi_records(2))))


def test_damage_never_crashes():
    check_damage_never_crashes(winisi, PATH, winisi_of(winisi_records(2)), 0x120)
