import struct

import numpy as np
import pytest

from nird_drivers.errors import FormatError
from nird_drivers.formats import nsas
from tests.drivers.saved_files import (
    DA,
    DA_RECORD,
    check_cuts_are_refused,
    check_damage_never_crashes,
    patched,
    real,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "MEAL.DA"


def record(name, level, constituents=2):
    head = struct.pack("<2H10s5H6xH", 5000, 1, name.ljust(10), 700, 1100, 2500, 1, 2, constituents)
    values = np.linspace(level, level + 1, 700, dtype="<f4")
    return (head.ljust(128, b"\0") + values.tobytes()).ljust(2944, b"\0")


def lab_file(*rows):
    header = b"Ash       Protein\0\0\0".ljust(384, b"\0")
    return header + b"".join(struct.pack("<2f120x", *row) for row in rows)


def test_the_real_file(path):
    table = nsas.read(path, real(DA))
    assert table.spectra.shape == (140, 4200)
    assert table.wavelength_nm[[0, 1, -1]].tolist() == [400, 400.5, 2499.5]
    assert table.spectra[139, 3780] == pytest.approx(1.04617094993591)
    assert (table.sample_ids[0], table.columns["time"][0]) == ("1-MQ0008", "2014-07-11T15:46:27")


@pytest.mark.parametrize(("suffix", "constituents"), [(".CN", 2), (".cn", 0)])
def test_700_points_with_lab_values(path, suffix, constituents):
    path.with_suffix(suffix).write_bytes(lab_file((17.25, 0), (0, 61.3)))
    table = nsas.read(path, record(b"A", 0.25, constituents) + record(b"B", 0.5, constituents))
    assert table.wavelength_nm.tolist() == list(range(1100, 2500, 2))
    assert table.spectra[:, -1].tolist() == [1.25, 1.5]
    assert table.columns == {"sample_id": ["A", "B"], "Ash": ["17.25", ""], "Protein": ["", "61.3"]}


def test_lab_values_for_another_number_of_records_are_refused(path):
    path.with_suffix(".CN").write_bytes(lab_file((1, 2)))
    with pytest.raises(FormatError, match="cannot be matched"):
        nsas.read(path, record(b"A", 0.25) + record(b"B", 0.5))


def test_a_lab_file_points_to_its_spectra(path):
    with pytest.raises(FormatError, match=r"Give the \.DA"):
        nsas.read(path.with_suffix(".CN"), lab_file((1, 2)))


def test_unknown_words_leave_the_quantity_open(path):
    assert nsas.read(path, record(b"A", 0.25)).quantity == "absorbance"
    assert nsas.read(path, patched(record(b"A", 0.25), 20, "<H", 3)).quantity is None


def test_records_of_another_axis_or_quantity_are_blocks_of_their_own(path):
    usual = record(b"A", 0.25)
    blocks = nsas.read(
        path, usual * 2 + patched(usual, 16, "<H", 400) + patched(usual, 20, "<H", 3)
    )
    found = [(len(block.values), block.x[0], block.scales[0].quantity) for block in blocks]
    assert found == [(2, 1100, "absorbance"), (1, 400, "absorbance"), (1, 1100, None)]


def test_cuts_are_refused(path):
    check_cuts_are_refused(nsas, path, record(b"A", 0.25) * 2, [*range(0, 5888, 37), 5887])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: patched(data, 14, "<H", 3101), "wavelengths are not known"),
        (lambda data: data + bytes(2944), "record 2 is not a FOSS"),
        (lambda data: data[:2000].ljust(2944, b"\0"), "ends in zeros"),
        (lambda data: b"Some other text. " * 50, "not a FOSS"),
    ],
)
def test_refusals(path, damage, message):
    with pytest.raises(FormatError, match=message):
        nsas.read(path, damage(record(b"A", 0.25)))


def test_damage_never_crashes(path):
    check_damage_never_crashes(nsas, path, real(DA)[: 2 * DA_RECORD], 80)
