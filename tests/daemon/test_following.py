"""Followed instruments in the daemon, with real vendor files."""

import os
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from tests.daemon.running import BENCH, emulated, ok, refusal, until
from tests.shared_files import shared


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "vendor").mkdir()
    return tmp_path / "vendor"


@pytest.fixture
def sams():
    return sorted(shared("formats/micronir").glob("*.sam"))


def awaits_operator(api):
    return "vendor" in (api.state()["activity"] or "")


def test_each_spectrum_is_stored_once_across_restarts(start, folder):
    shutil.copy(shared("formats/foss/VALK10.NIR"), folder)
    api = start(driver="foss", folder=folder)
    first = until(lambda: (scans := api.scans(limit=1000))[202:] and scans)
    shutil.copy(shared("formats/foss/VALK10.NIR"), folder / "copy.NIR")
    api = start(driver="foss", folder=folder, scan_timeout_s=0.1)
    refusal(api.scan(), 409, "scan_timeout")  # which first reads the whole folder
    assert api.scans(limit=1000) == first
    assert len(first) == 203
    assert not any(scan["simulated"] for scan in first)


def test_a_request_waits_for_the_next_scan_and_not_the_last(start, folder, sams):
    api = start(driver="micronir", folder=folder)
    refusal(api.reference("white"), 409, "vendor_software")
    shutil.copy(sams[0], folder)
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(api.scan, sample_id="00417")
        until(lambda: awaits_operator(api))
        shutil.copy(sams[2], folder)
        scan = ok(pending.result())
    assert (scan["sample_id"], scan["source"]["sample_name"]) == ("00417", "COT26A019")
    assert api.scans()[0] == scan
    earlier = api.scans()[1]
    assert (earlier["sample_id"], earlier["serial"]) == ("COT26A001", "N1-00281")
    assert earlier["time"].startswith("2026-05-12T09:41:04")
    assert api.spectrum(earlier)["values"][0] == pytest.approx(0.07520771)


def test_a_scan_after_the_client_has_gone_keeps_its_own_name(start, folder, sams):
    api = start(driver="micronir", folder=folder)
    with pytest.raises(httpx.ReadTimeout):
        api.post(f"{BENCH}/scans", json={"sample_id": "gone"}, timeout=0.5)
    until(lambda: not awaits_operator(api))
    shutil.copy(sams[0], folder)
    assert [scan["sample_id"] for scan in until(api.scans)] == ["COT26A001"]


def test_scans_that_arrive_together_answer_no_request(start, folder, sams, tmp_path):
    (batch := tmp_path / "batch").mkdir()
    for sam in sams:
        shutil.copy(sam, batch)
    api = start(driver="micronir", folder=folder)
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(api.scan, sample_id="00417")
        until(lambda: awaits_operator(api))
        batch.rename(folder / "batch")
        refusal(pending.result(), 409, "ambiguous_scan")
    until(lambda: len(api.scans()) == 3)
    assert api.scans(sample_id="00417") == []


def test_spectra_wait_for_the_model_and_outlast_a_locked_database(
    start, folder, sams, flour_model, tmp_path, monkeypatch
):
    monkeypatch.setattr("nird.storage.database.BUSY_TIMEOUT_S", 0.05)
    shutil.copy(sams[0], folder)
    api = start(driver="micronir", folder=folder, model="flour")
    assert "no model named" in until(lambda: api.state()["blocked_by"])
    ok(api.upload("flour", flour_model))
    assert until(api.scans)[0]["results"][0]["name"] == "protein"
    with closing(sqlite3.connect(tmp_path / "data/nird.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        shutil.copy(sams[1], folder)
        until(lambda: "locked" in (api.state()["blocked_by"] or ""))
    until(lambda: len(api.scans()) == 2)


def test_a_spectrum_that_the_model_cannot_take_is_kept_as_invalid(start, flour_model):
    api = start(**emulated("foss"))
    ok(api.upload("flour", flour_model))
    scan = ok(api.scan(model="flour"))
    assert (scan["flags"], scan["results"][0]["value"]) == (["model_mismatch"], None)
    refusal(api.scan(model="flour"), 422, "model_mismatch")  # now that the axis is known


def test_positions_are_averaged_and_a_lost_folder_is_a_fault(start, flour_model):
    api = start(**emulated("micronir", model="flour"))
    ok(api.upload("flour", flour_model))
    (result,) = ok(api.scan(positions=3))["results"]
    protein = ok(api.get(f"{BENCH}/simulator"))["composition"]["protein"]
    assert result["by_position"] == pytest.approx([protein] * 3, abs=0.7)
    api.inject("unplug")
    until(lambda: api.state()["state"] == "faulted")
    api.clear_faults()
    until(lambda: api.state()["state"] == "ready")
    ok(api.scan())
    assert len(api.scans()) == 2


def test_a_request_whose_scan_is_unusable_does_not_take_the_next_one(start, folder, sams):
    api = start(driver="micronir", folder=folder)
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(api.scan, sample_id="00417")
        until(lambda: awaits_operator(api))
        (folder / "cut.sam").write_bytes(sams[0].read_bytes()[:900])
        shutil.copy(sams[2], folder)
        assert "cut.sam" in refusal(pending.result(), 409, "scan_unusable")
    assert [scan["sample_id"] for scan in until(api.scans)] == ["COT26A019"]


def test_a_file_that_was_half_written_before_the_request_is_not_its_answer(start, folder, sams):
    api = start(driver="micronir", folder=folder)
    (folder / "early.sam").write_bytes(sams[0].read_bytes()[:900])
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(api.scan, sample_id="00417")
        until(lambda: api.state()["activity"])
        time.sleep(0.2)
        shutil.copy(sams[0], folder / "early.sam")
        until(lambda: awaits_operator(api))
        shutil.copy(sams[2], folder)
        assert ok(pending.result())["source"]["sample_name"] == "COT26A019"


def test_a_scan_in_a_quiet_corner_of_a_large_folder_answers_no_later_request(start, folder, sams):
    for index in range(3000):
        (folder / str(index)).mkdir()
        os.utime(folder / str(index), (0, 0))
    api = start(driver="micronir", folder=folder, scan_timeout_s=1)
    refusal(api.scan(), 409, "scan_timeout")
    shutil.copy(sams[0], folder / "1500")
    refusal(api.scan(sample_id="later"), 409, "scan_timeout")
    assert [scan["sample_id"] for scan in api.scans()] == ["COT26A001"]


def test_positions_that_are_old_or_of_different_samples_give_a_warning(start, folder, sams):
    api = start(driver="micronir", folder=folder, positions=2)
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(api.scan)
        until(lambda: awaits_operator(api))
        for sam in (sams[0], sams[2]):
            shutil.copy(sam, folder)
        scan = ok(pending.result())
    assert (scan["status"], scan["flags"]) == ("warning", ["old_scan", "names_differ"])


def test_a_saturated_scan_is_kept_as_invalid(start):
    api = start(**emulated("micronir"))
    api.inject("saturate")
    scan = ok(api.scan())
    assert (scan["status"], scan["flags"]) == ("invalid", ["saturated"])
