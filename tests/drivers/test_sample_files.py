"""Real files of every format, against values that other programs read from them."""

import csv
import io
import json
import random

import numpy as np
import pytest
from typer.testing import CliRunner

from nird.cli import app
from nird_drivers.errors import FormatError
from nird_drivers.formats import ReadOptions, read_blocks
from tests.shared_files import SHARED, shared

INDEX = SHARED / "formats/expected.json"
SAMPLES = (
    {each["path"]: each for each in json.loads(INDEX.read_text())} if INDEX.exists() else {"": {}}
)
OTHER = {"kubelka_munk": "other", "intensity": "other"}


def convert(path, *options):
    run = CliRunner().invoke(app, ["convert", str(path), *options], catch_exceptions=False)
    return run.stdout


def parse(text):
    header, *rows = csv.reader(io.StringIO(text))
    start = next(index for index, name in enumerate(header) if name[0].isdigit())
    named = [dict(zip(header[:start], row, strict=False)) for row in rows]
    return np.array(header[start:], dtype=float), [row[start:] for row in rows], named


@pytest.mark.parametrize("name", SAMPLES)
def test_convert_gives_the_published_values_and_reads_them_back(name, tmp_path):
    path, expected = shared(f"formats/{name}"), SAMPLES[name]
    counts = expected.get("points_per_spectrum", [expected["points"]] * expected["spectra"])
    if len(set(counts)) > 1:
        with pytest.raises(FormatError, match=r"axes differ.*--block"):
            convert(path)
        texts = [convert(path, "--block", str(block + 1)) for block in range(len(counts))]
    else:
        texts = [convert(path)]
    tables = list(map(parse, texts))
    spectra = [spectrum for table in tables for spectrum in table[1]]
    named = [row for table in tables for row in table[2]]
    assert list(map(len, spectra)) == counts

    ends = np.array([expected["first_x"], expected["last_x"]])
    ends_nm = ends if expected["x_unit"] == "nm" else 1e7 / ends
    axis_nm = tables[0][0]
    assert (np.diff(axis_nm) > 0).all()
    assert axis_nm[[0, -1]] == pytest.approx(sorted(ends_nm), rel=1e-6)

    stated = expected.get("quantity_stated_in_file", True)
    quantity = "reflectance" if expected.get("has_reference") else expected["quantity"]
    divisor = 100 if stated and quantity.endswith("_percent") else 1
    for row, point, value in expected.get("reflectance_values", expected["values"]):
        cell = spectra[row][point if ends_nm[0] < ends_nm[1] else -1 - point]
        assert float(cell) == pytest.approx(value / divisor, rel=1e-6)
    quantities = expected.get("quantity_per_spectrum", [quantity] * len(spectra))
    words = [OTHER.get(word, word.removesuffix("_percent")) for word in quantities]
    # The FOSS .DA format holds nothing but absorbance, so it need not say so.
    allowed = [words] if stated else [[""] * len(words), *[words] * name.endswith(".da")]
    assert [row["quantity"] for row in named] in allowed

    first = named[0]
    assert first.get("scan_name", first["sample_id"]) == (
        expected["first_sample_name"] or first["sample_id"]
    )
    for constituent, value in expected.get("first_sample_constituents", {}).items():
        assert float(first[constituent]) == pytest.approx(value, rel=1e-6)

    (tmp_path / "converted.csv").write_text(texts[0], encoding="utf-8")
    assert convert(tmp_path / "converted.csv").splitlines() == texts[0].splitlines()


# A plain table cannot show that rows are missing. The rest have tests beside their drivers.
SELF_CHECKING = [
    name
    for name in SAMPLES
    if name.startswith(("asd", "spc", "jcamp", "ocean")) or name.endswith(".xlsx")
    if not name.endswith(("provaascii.txt", "LBWB.dx"))
]


@pytest.mark.parametrize("name", SELF_CHECKING)
def test_a_truncated_copy_is_refused(name, tmp_path):
    data, copy = shared(f"formats/{name}").read_bytes(), tmp_path / name.rpartition("/")[2]
    # The last bytes of these files are a signature or notes, after the spectrum and its checks.
    usable = len(data) - (1 if name.endswith(".xlsx") else 400 if name.endswith(".asd") else 40)
    for size in (*range(0, 600, 47), *np.linspace(600, usable, 25, dtype=int)):
        copy.write_bytes(data[:size])
        with pytest.raises(FormatError, match=copy.stem):
            read_blocks(copy, ReadOptions(keep_alarms=True))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in SELF_CHECKING if "/asd-" not in name])
def test_damage_never_crashes_a_reader(name, tmp_path):
    data, copy = shared(f"formats/{name}").read_bytes(), tmp_path / "damaged"
    chance, refused = random.Random(0), 0
    for size in (*[0] * 12, len(data) // 3):
        damaged = bytearray(data[: size or None])
        for _ in range(4):
            damaged[chance.randrange(chance.choice((32, 256, 1500)))] = chance.randrange(256)
        copy.write_bytes(damaged)
        try:
            read_blocks(copy, ReadOptions())
        except FormatError:
            refused += 1
    assert refused
