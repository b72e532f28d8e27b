"""The demonstration bench."""

from pathlib import Path

from nird.config import Config, parse_config
from nird.services.daemon import Daemon
from nird.storage.audit import Signature
from nird_drivers.simulator.flour import calibration_set
from nird_models import dump_model
from nird_models.training import train

MODEL = "demo-flour"
CONSTITUENTS = ("protein", "moisture", "ash")
TRAINING_SAMPLES = 200


def demo_config(port: int, data_dir: Path) -> Config:
    bench = {
        "driver": "simulator",
        "model": MODEL,
        "internal_reference": True,
        "warmup_s": 1,
        "auto": {"mode": "interval", "interval_s": 3},
    }
    server = {"port": port, "data_dir": data_dir}
    return parse_config({"server": server, "instruments": {"bench": bench}}, Path.cwd())


def install_demo_model(daemon: Daemon) -> None:
    table = calibration_set(TRAINING_SAMPLES, seed=0)
    model = train(
        table.wavelength_nm,
        table.spectra,
        {name: table.labels(name) for name in CONSTITUENTS},
        sample_ids=table.sample_ids,
        recipe="pls",
        units=dict.fromkeys(CONSTITUENTS, "%"),
        instrument="SIMULATED",
    )
    daemon.models.put(MODEL, dump_model(model), Signature(reason="The demo started."))
