from pathlib import Path

import pytest

from nird_drivers.errors import FormatError
from nird_drivers.formats import micronir_csv
from tests.drivers.saved_files import CSV, check_cuts_are_refused, check_damage_never_crashes, real

PATH = Path("export.csv")
ENGLISH = (
    b",908.1,914.294,920.489,Instrument Serial Number,Temperature,Notes,Timestamp\r\n"
    b'lot-7-b-12.sam,0.5,-8.1E-05,0.25,M1-0000343,31.0625,"wet, ""old""",13/05/2026 09:41:07\r\n'
    b"00417-1.sam,0.1,,0.3,M1-0000343,31,,13/05/2026 09:42:30\r\n"
)


def test_the_real_french_export():
    table = micronir_csv.read(PATH, real(CSV))
    assert table.spectra.shape == (120, 125)
    assert table.spectra[[0, 60, 119], [17, 62, 112]].tolist() == [
        0.04716192,
        0.03898483,
        0.1616127,
    ]
    assert table.sample_ids[:2] == ["COT26A001", "COT26A001"]
    assert table.labels("temperature_c")[1] == 32.9375
    assert table.columns["time"][0] == "12/05/2026 09:41"
    assert table.quantity is None


@pytest.mark.parametrize(
    "data", [ENGLISH, ENGLISH.rstrip(), ENGLISH.replace(b"Timestamp", b"Zeit")]
)
def test_an_english_export(data):
    assert micronir_csv.recognises(PATH, data)
    table = micronir_csv.read(PATH, data)
    assert table.sample_ids == ["lot-7-b", "00417"]
    assert table.columns["replicate"] == ["12", "1"]
    assert table.columns["notes"] == ['wet, "old"', ""]
    assert table.spectra[0].tolist() == [0.5, -8.1e-5, 0.25]
    assert str(table.spectra[1, 1]) == "nan"


def test_a_cut_in_the_headings_or_the_last_row_is_refused():
    last_row = range(ENGLISH.index(b"00417") + 1, len(ENGLISH) - 2)
    check_cuts_are_refused(micronir_csv, PATH, ENGLISH, [20, 60, *last_row])


@pytest.mark.parametrize(
    "data",
    [
        b",1100,1102,protein,oil,site,year\n0,0.1,0.2,12,3,a,2020\n",
        ENGLISH.replace(b"Timestamp", b"Timestamp,protein"),
        b"sample_id,908.1,914.294\nA,1,2\n",
        b"",
    ],
)
def test_other_tables_are_not_claimed(data):
    assert not micronir_csv.recognises(PATH, data)


@pytest.mark.parametrize(
    ("new", "message"), [(b"0,25", "line 2 has 9 cells"), (b"high", "line 2: 'high' is not a")]
)
def test_a_bad_row_is_named(new, message):
    with pytest.raises(FormatError, match=message):
        micronir_csv.read(PATH, ENGLISH.replace(b"0.25", new))


@pytest.mark.parametrize(
    ("text", "order", "time"),
    [
        ("12/05/2026 09:41", "dmy", "2026-05-12 09:41:00"),
        ("12/05/2026 09:41", "mdy", "2026-12-05 09:41:00"),
        ("5/13/2026 12:01:02 AM", "mdy", "2026-05-13 00:01:02"),
        ("5/13/2026 1:01:02 PM", "mdy", "2026-05-13 13:01:02"),
        ("2026-05-13 09:41:07", "ymd", "2026-05-13 09:41:07"),
        ("5/13/2026 09:41", "dmy", "None"),
        ("12/05/26 09:41", "dmy", "None"),
    ],
)
def test_times(text, order, time):
    assert str(micronir_csv.parse_time(text, order)) == time


def test_damage_never_crashes():
    check_damage_never_crashes(micronir_csv, PATH, ENGLISH, len(ENGLISH))
