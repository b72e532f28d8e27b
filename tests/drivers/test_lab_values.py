"""Workbooks, and laboratory values from a table of their own."""

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from nird_drivers.errors import FormatError
from nird_drivers.formats import ReadOptions, read_spectra
from nird_drivers.formats.lab_values import join_lab_values

IDS = ["00417", "417", "00417", "00418", "00419", "00420"]


@pytest.fixture
def join(tmp_path):
    spectra = tmp_path / "spectra.csv"
    spectra.write_text("id,1100,1102\n" + "".join(f"{name},0.1,0.2\n" for name in IDS))

    def joined(content):
        path, told = tmp_path / "lab", []
        if isinstance(content, str):
            path.write_text(content)
        else:
            content.save(path)
        return join_lab_values(read_spectra(spectra), path, ["fat"], told.append), "\n".join(told)

    return joined


def workbook(**sheets):
    book = openpyxl.Workbook()  # its first sheet stays empty
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def test_ids_are_text_and_an_empty_cell_is_no_value(join):
    rows = "00417;12,4\n417;\n00418;0\n00419;<0,1\n00417;12,40\n00417;\n999;spilt\n"
    table, told = join("Report on fat\n\nSample ID;Fat\n" + rows)
    assert_array_equal(table.labels("fat"), [12.4, np.nan, 12.4, 0, np.nan, np.nan])
    assert "a limit and not a value: '00419'" in told
    assert "have spectra but no row" in told.partition("'00420'")[0]
    assert "have no spectrum: '999'" in told


def test_the_split_and_classes_come_too(join):
    table, _ = join("code,fat,split\n00417,lean,test\n417,rich,train\n")
    assert table.labels("fat").tolist() == ["lean", "rich", "lean", None, None, None]
    assert table.is_test.tolist() == [True, False, True, False, False, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,fat\n417,1.5\n417,1.6\n", "line 3: fat of sample '417' is 1.6, but 1.5 in .*line 2"),
        ("id,fat\n417,1.5\n417,<1\n", "is <1, but 1.5"),
        ("id,fat\n418,1.5\n", "No sample id.*00417 is not 417"),
        ("id,oil\n417,1.5\n", "no column 'fat'"),
        ("id,fat,note\n00417,2,\n417,1,5,\n", "line 3: the row has 4 cells"),
        ("id;fat\n417;1.250\n00417;2,5\n", "line 2.*may mean"),
        ("id,fat\n417,1.5\n00417,2\n00418,n.d.\n", "line 4.*'n.d.'"),
    ],
)
def test_unusable_laboratory_tables(join, content, message):
    with pytest.raises(FormatError, match=message):
        join(content)


def test_a_workbook_gives_ids_as_it_shows_them(join):
    book = workbook(Notes=[["fat is in %"]], Lab=[["id", "fat"], [417, 1.234], [417, 2], ["00418"]])
    book["Lab"]["A2"].number_format = "00000"
    assert_array_equal(join(book)[0].labels("fat"), [1.234, 2, 1.234, np.nan, np.nan, np.nan])


def test_sheets_of_spectra(tmp_path):
    path, head = tmp_path / "book.xlsx", ["id", 1100, 1102]
    sheets = {
        "Lab": [["id", "fat"], [1001, 3], [1002, 4]],
        "May": [head, ["A", 1.234, None]],
        "June": [["nm", "B"], [1100, 3], [1102, 4]],
    }
    workbook(**sheets).save(path)
    table = read_spectra(path)
    assert table.sample_ids == ["A", "B"]
    assert_array_equal(table.spectra, [[1.234, np.nan], [3, 4]])

    workbook(**sheets, SNV=[head, ["A", -1, 1]]).save(path)
    with pytest.raises(FormatError, match=r"sheet 'SNV' holds sample 'A'.*--block"):
        read_spectra(path)
    for block in ("SNV", "5"):
        assert read_spectra(path, ReadOptions(block=block)).spectra.tolist() == [[-1, 1]]


def test_a_sparse_sheet_cannot_claim_all_memory(tmp_path):
    book = workbook()
    book.active["XFD1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(FormatError, match="too large"):
        read_spectra(tmp_path / "book.xlsx")
