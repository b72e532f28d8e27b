"""Every step, saved and served over HTTP, answers as the model that training returned."""

from dataclasses import asdict

import numpy as np
import pytest

from nird_drivers.simulator.flour import calibration_set
from nird_models import NO_CLASS, dump_model
from nird_models.step import Predictor
from nird_models.steps import step_class, step_kinds
from nird_models.training import train
from tests.daemon.running import as_process, in_process, ok
from tests.models.mixtures import AXIS_NM, mixtures
from tests.models.quick_recipes import grains, quick, run, written


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "nird.toml").write_text("[server]\nport = 0\n")
    with as_process("serve", "--config", "nird.toml", folder=folder) as api:
        yield api


@pytest.mark.parametrize("kind", step_kinds())
def test_the_daemon_gives_the_answers_of_training(kind, served, tmp_path):
    if kind == "xgboost":
        pytest.importorskip("xgboost")
    step = step_class(kind)
    text = f'model = {{step = "{kind}"}}\nvalidation.scheme = "random"\n'
    if not issubclass(step, Predictor):
        model = "pls_lda" if step.takes_classes else "pls"
        text = text.replace(kind, model) + f'reduction = [{{step = "{kind}"}}]'
    spectra, y = grains(50) if step.takes_classes else mixtures(50)
    y = y if step.takes_classes else y[:, 0]
    model = run(spectra[:40], y[:40], recipe=written(tmp_path, text)).model

    ripples = np.outer(np.geomspace(1e-4, 1e-1, 12), np.sin(AXIS_NM / 7))
    new = np.vstack([spectra[40:], spectra[40] + ripples, 100 * spectra[:1]])
    ok(served.upload("kind", dump_model(model)))
    body = {"wavelengths": AXIS_NM.tolist(), "spectra": new.tolist()}
    found = ok(served.post("/v1/models/kind/predict", json=body))["predictions"]
    for got, own in zip(found, model.predict(AXIS_NM, new), strict=True):
        expected = asdict(own.results[0])
        assert got["results"][0].pop("flags") == list(expected.pop("flags"))
        assert got["results"][0] == pytest.approx(expected, abs=1e-8)
    assert {each["status"] for each in found} == {"ok", "warning", "invalid"}
    assert (NO_CLASS in [each["results"][0]["value"] for each in found]) == step.takes_classes


def test_a_live_scan_is_classified_and_stored(tmp_path):
    table = calibration_set(120, seed=0)
    protein = table.labels("protein")
    grade = np.where(protein > np.median(protein), "strong", "weak")
    options = {"sample_ids": table.sample_ids, "recipe": quick("pls", tmp_path)}
    model = train(table.wavelength_nm, table.spectra, {"grade": grade}, **options)
    with in_process(
        tmp_path, {"bench": {"driver": "simulator", "realtime": False, "seed": 1}}
    ) as api:
        ok(api.upload("grade", dump_model(model)))
        api.take_references()
        api.place(protein=float(np.quantile(protein, 0.9)))
        scan = ok(api.scan(model="grade"))
        (result,) = ok(api.get(f"/v1/scans/{scan['id']}"))["results"]
    assert (result["value"], result["low"], result["high"]) == ("strong", None, None)
    assert 0.7 < result["probability"] <= 1
