from contextlib import ExitStack

import numpy as np
import pytest

from nird_drivers.simulator.flour import calibration_set
from nird_models import dump_model
from nird_models.training import train
from tests.daemon.running import in_process, ok
from tests.daemon.wheat import define

QUICK_SIMULATOR = {"driver": "simulator", "realtime": False, "seed": 1, "steady_s": 0.05}


@pytest.fixture
def start(tmp_path):
    """Starts a daemon whose `bench` has the given settings. A second call is a restart."""
    with ExitStack() as running:

        def start(others=None, lims=None, **bench):
            running.close()
            instruments = {"bench": bench, **(others or {})}
            instruments = {
                name: each if "driver" in each else QUICK_SIMULATOR | each
                for name, each in instruments.items()
            }
            return running.enter_context(in_process(tmp_path, instruments, lims))

        yield start


@pytest.fixture
def bench(start, flour_model):
    """A daemon that is ready to scan flour for protein."""
    api = start(model="flour")
    api.upload("flour", flour_model)
    api.take_references()
    return api


@pytest.fixture(scope="session")
def make_flour_model():
    table = calibration_set(150, seed=3)

    def make(
        offset=0.0,
        shift_nm=0.0,
        columns=slice(None),
        target="protein",
        scale=1,
        unit="%",
        **options,
    ):
        model = train(
            table.wavelength_nm[columns] + shift_nm,
            table.spectra[:, columns],
            {target: scale * table.labels(target) + offset},
            sample_ids=table.sample_ids,
            recipe="pls",
            units={target: unit} if unit else {},
            **options,
        )
        return dump_model(model)

    return make


@pytest.fixture(scope="session")
def flour_model(make_flour_model):
    return make_flour_model()


@pytest.fixture(scope="session")
def moisture_model(make_flour_model):
    return make_flour_model(target="moisture")


@pytest.fixture
def lab(bench, moisture_model):
    """The same with the product `wheat`: dry protein within limits, and its moisture."""
    ok(bench.upload("moisture", moisture_model))
    ok(define(bench))
    return bench


@pytest.fixture
def replay_of(tmp_path):
    """Writes absorbance spectra as a table for the simulator to replay, 1000 nm upwards."""

    def write(spectra):
        axis = 1000 + 2 * np.arange(np.shape(spectra)[1])
        lines = [["sample_id", *axis], *([row, *values] for row, values in enumerate(spectra))]
        (tmp_path / "replay.csv").write_text("\n".join(",".join(map(str, x)) for x in lines))
        return "replay.csv"

    return write
