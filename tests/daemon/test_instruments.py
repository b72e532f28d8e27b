"""All six drivers through the running daemon, each against its emulator."""

import os
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from nird.config import load_config, parse_config
from nird.errors import NirdError
from tests.daemon.running import BENCH, NIRD, as_process, emulated, ok, refusal, until
from tests.drivers.test_contract import DRIVEN, FOLLOWED
from tests.shared_files import ROOT

AXIS_NM = np.arange(340.0, 2520, 2)


def true_absorbance(wavelength_nm):
    return 0.45 + 0.2 * np.sin(np.asarray(wavelength_nm) / 130)


def test_all_six_scan_into_the_database_at_once(tmp_path):
    rows = ["sample_id", *AXIS_NM], ["S", *true_absorbance(AXIS_NM)]
    (tmp_path / "wave.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    settings = 'emulate = true\nrealtime = false\nnoise = 0\nreplay = "wave.csv"\n'
    sections = [f'[instruments.{n}]\ndriver = "{n}"\n{settings}' for n in DRIVEN + FOLLOWED]
    (tmp_path / "nird.toml").write_text("".join(["[server]\nport = 0\n", *sections]))
    with as_process("serve", folder=tmp_path) as api:
        for name in DRIVEN:
            api.take_references(name)
        for name in DRIVEN + FOLLOWED:
            ok(api.post(f"/v1/instruments/{name}/scans", json={"sample_id": name}))
    assert api.process.returncode == 0
    with as_process("serve", folder=tmp_path) as api:
        scans = api.scans()[::-1]
        assert [(s["instrument"], s["sample_id"], s["simulated"], s["status"]) for s in scans] == [
            (name, name, True, "ok") for name in DRIVEN + FOLLOWED
        ]
        for spectrum in map(api.spectrum, scans):
            # Whole counts allow no better.
            expected = true_absorbance(spectrum["wavelengths"])
            np.testing.assert_allclose(spectrum["values"], expected, atol=1e-3)


@pytest.mark.parametrize("name", DRIVEN)
def test_a_fault_is_reported_and_costs_the_references(start, name):
    api = start(**emulated(name, timeout_s=0.3, positions=1))
    api.take_references()
    api.inject("saturate")
    assert ok(api.scan())["flags"] == ["saturated"]
    with api.events() as events:
        api.inject("unplug")
        assert api.scan().status_code == 503
        assert next(data for _, kind, data in events if kind == "fault")["instrument"] == "bench"
    api.clear_faults()
    until(lambda: api.state()["state"] == "ready")
    assert "disconnected" in refusal(api.scan(), 409, "reference_needed")
    api.take_references()
    assert ok(api.scan())["status"] == "ok"


def test_the_asd_trigger_starts_a_scan(start):
    api = start(**emulated("asd"), others={"plain": {}})
    refusal(api.put("/v1/instruments/plain/auto", json={"mode": "trigger"}), 409, "no_trigger")
    api.take_references()
    ok(api.auto("trigger"))
    until(lambda: api.daemon.instrument("bench").auto._armed_for)
    for count in (1, 2):
        assert len(api.scans()) == count - 1
        ok(api.post(f"{BENCH}/simulator/press"))
        scan = until(lambda count=count: api.scans()[count - 1 :])[0]
        assert (scan["trigger"], scan["status"]) == ("trigger", "ok")


@pytest.mark.parametrize("name", DRIVEN + FOLLOWED)
def test_an_emulator_run_alone_is_still_marked_simulated(start, name):
    command = [*NIRD, "emulate", name, "--set", "realtime=false"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as emulator:

        def say(words):
            print(words, file=emulator.stdin, flush=True)
            return emulator.stderr.readline()

        try:
            printed = "".join(iter(emulator.stdout.readline, "\n"))
            assert "operator" in emulator.stderr.readline()
            api = start(**tomllib.loads(printed)["instruments"][name], positions=1)
            assert "lamp_failure" in say("fault fire")
            for kind in ("dark", "white") if name in DRIVEN else ():
                say(kind)
                ok(api.reference(kind))
            say("sample")
            say("press") if name in FOLLOWED else ok(api.scan())
            (scan,) = until(api.scans)
            assert (scan["simulated"], scan["status"]) == (True, "ok")
            refusal(api.get(f"{BENCH}/simulator"), 404, "not_found")
        finally:
            emulator.terminate()
    assert emulator.returncode == 0 or os.name == "nt"


@pytest.mark.parametrize("name", DRIVEN + FOLLOWED)
def test_each_driver_has_an_example_and_a_page(name):
    instruments = load_config(ROOT / f"systemd/examples/{name}.toml").instruments.values()
    assert {each.acquisition.driver for each in instruments} == {name}
    page = (ROOT / f"docs/instruments/{name}.md").read_text(encoding="utf-8")
    for each in instruments:
        assert all(f"`{key}`" in page for key in each.driver_type.options_type.model_fields)


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({"driver": "asd"}, "host is missing"),
        ({"driver": "foss", "folder": ".", "noise": 0}, "noise needs emulate = true"),
        ({"driver": "foss", "folder": ".", "frames": 8}, "unknown setting 'frames'"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(tmp_path, section, words):
    with pytest.raises(NirdError, match=words):
        parse_config({"instruments": {"bench": section}}, tmp_path)


def test_another_package_adds_a_driver(tmp_path):
    (tmp_path / "acme.py").write_text(
        "from nird_drivers.simulator.driver import SimulatorDriver\n"
        "class Acme(SimulatorDriver):\n    defaults = {'frames': 7}\n"
    )
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[nird.drivers]\nacme = acme:Acme\n")
    (tmp_path / "nird.toml").write_text('[server]\nport = 0\n[instruments.bench]\ndriver = "acme"')
    with as_process("serve", folder=tmp_path, command=(sys.executable, "-m", "nird")) as api:
        assert until(lambda: api.state()["settings"])["frames"] == 7


def test_a_forgotten_cap_is_refused_without_a_reconnection(start):
    api = start(**emulated("asd", dark="capped", positions=1))
    api.take_references()
    api.place("tile")
    refusal(api.reference("dark"), 409, "dark_too_bright")
    api.place("sample")
    assert ok(api.scan())["status"] == "ok"
