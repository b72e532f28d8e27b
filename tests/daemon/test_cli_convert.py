"""The commands on files as laboratories keep them: one per spectrum, with values elsewhere."""

import csv

import numpy as np
import pytest

from nird_models import load_model
from tests.daemon.running import run_nird
from tests.drivers.asd_files import asd_file
from tests.models.mixtures import AXIS_NM, mixtures
from tests.shared_files import shared

SPECTRA, AMOUNTS = mixtures(30)


def scan_file(row, **options):
    white = np.full(AXIS_NM.size, 40_000.0)
    axis = {"first_nm": AXIS_NM[0], "step_nm": AXIS_NM[1] - AXIS_NM[0]}
    return asd_file(white * 10 ** -SPECTRA[row], white, **axis, **options)


def rows_of(run):
    assert run.returncode == 0, run.stderr
    return list(csv.DictReader(run.stdout.splitlines()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "scans").mkdir()
    for row in range(30):
        (folder / f"scans/{row:03}.asd").write_bytes(scan_file(row))
    lab = "".join(f"{row:03},{AMOUNTS[row, 0]}\n" for row in range(1, 30))
    (folder / "scans/lab.csv").write_text(f"sample_id,protein\n{lab}0,99\n")
    (folder / "bright.asd").write_bytes(scan_file(5, alarm_bits=2))
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    options = ("--labels", "scans/lab.csv", "--target", "protein", "--recipe", "pls")
    return run_nird("train", "scans", *options, "--out", "m.nird", folder=folder)


def test_train_joins_a_folder_to_laboratory_values(folder, trained):
    model = load_model(folder / "m.nird")
    assert (model.quantity, model.targets[0].figures["samples"]) == ("reflectance", 29)
    assert "no row in scans/lab.csv: '000'" in trained.stderr.replace("\\", "/")
    assert "have no spectrum: '0'" in trained.stderr


def test_predict_takes_a_file_and_its_conversion_alike(folder, trained):
    files = ("scans/005.asd", "bright.asd")
    converted = run_nird("convert", *files, folder=folder)
    assert "bright.asd: marked saturated" in converted.stderr
    (folder / "table.csv").write_text(converted.stdout)
    sound, bright, *again = rows_of(
        run_nird("predict", "m.nird", *files, "table.csv", folder=folder)
    )
    assert float(sound["protein"]) == pytest.approx(AMOUNTS[5, 0], abs=AMOUNTS[:, 0].std() / 3)
    assert list(bright.values()) == ["bright", "", "", "", "invalid", "saturated"]
    assert float(again[0]["protein"]) == pytest.approx(float(sound["protein"]), rel=1e-12)
    assert again[1] == bright


def test_train_finds_the_values_on_another_sheet(tmp_path):
    book, out = shared("formats/tables/datspir.xlsx"), tmp_path / "m.nird"
    run = run_nird("train", book, "--target", "ash", "--recipe", "pls", "--out", out)
    assert run.returncode == 0, run.stderr
    assert load_model(out).targets[0].figures["samples"] == 12


def test_convert_rewrites_what_would_change_its_meaning(tmp_path):
    (tmp_path / "a.csv").write_text("ID;Fat;split;4000;2000\n=A;1,250;test;0,5;\n")
    (tmp_path / "b.csv").write_text("2000,4000\n0.25,1e-7\n")
    run = run_nird("convert", ".", "--x-unit", "cm-1", folder=tmp_path)
    assert run.stdout.splitlines() == [
        "sample_id,quantity,x_unit,Fat,split,2500,5000",
        "'=A,,nm,1.250,test,0.5,",
        "b,,nm,,train,1e-7,0.25",
    ]


def test_convert_does_not_settle_a_doubtful_number(tmp_path):
    (tmp_path / "a.csv").write_text("id;fat;1100;1102\nA;1.250;0,5;0,6\n")
    run = run_nird("convert", "a.csv", folder=tmp_path)
    assert rows_of(run)[0]["fat"] == "1.250 or 1250"
    assert "'fat': the decimal mark is unclear" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("convert scans", "lab.csv"),
        ("convert bright.asd --x-unit um", "the axis is in nm"),
        ("train scans/001.asd bright.asd --target protein --out new.nird", "saturated"),
        ("train scans --labels scans/lab.csv --target protein --out scans/lab.csv", "overwrite"),
    ],
)
def test_a_refusal_is_one_message_and_no_table(folder, arguments, message):
    run = run_nird(*arguments.split(), folder=folder)
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (1, "", 1)
    assert message in run.stderr
