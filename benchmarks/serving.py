"""The daemon beside a plain service, both with a PLS model on 125 points: python serving.py"""

import socket
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import httpx
import joblib
import psutil
from chemotools.derivative import SavitzkyGolay
from chemotools.scatter import StandardNormalVariate
from load import post_for
from sklearn.cross_decomposition import PLSRegression
from sklearn.pipeline import make_pipeline

from nird_drivers.simulator.flour import calibration_set
from nird_models import dump_model
from nird_models.training import train

ROUNDS = 9
SECONDS = 3
FRAMES = 3
HERE = Path(__file__).parent
CONFIG = """
[server]
port = {port}
[instruments.bench]
driver = "simulator"
realtime = false
internal_reference = true
frames = {frames}
"""


@contextmanager
def serving(command: list[str], port: int, folder: Path) -> Iterator[tuple[float, psutil.Process]]:
    """Gives the seconds until it answered, and the process."""
    with httpx.Client(trust_env=False) as client:
        started_s = perf_counter()
        process = subprocess.Popen(
            [sys.executable, *command], cwd=folder, stderr=subprocess.DEVNULL
        )
        try:
            while process.poll() is None and perf_counter() < started_s + 60:
                with suppress(httpx.TransportError):
                    client.get(f"http://127.0.0.1:{port}/v1/health").raise_for_status()
                    break
                sleep(0.01)
            yield perf_counter() - started_s, psutil.Process(process.pid)
        finally:
            process.terminate()
            process.wait()


def main(folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    table = calibration_set(200, seed=0, frames=FRAMES)  # as noisy as the scans
    protein = table.labels("protein")
    model = train(
        table.wavelength_nm,
        table.spectra,
        {"p": protein},
        sample_ids=table.sample_ids,
        recipe="pls",
    )
    steps = SavitzkyGolay(11, 2, 1), StandardNormalVariate(), PLSRegression(10, scale=False)
    joblib.dump(make_pipeline(*steps).fit(table.spectra, protein), folder / "peer.joblib")
    (folder / "nird.toml").write_text(CONFIG.format(port=port, frames=FRAMES))
    nird, peer = ["-m", "nird", "serve"], [str(HERE / "plain_service.py"), "peer.joblib", "p.db"]
    with serving(nird, port, folder):
        httpx.put(
            f"http://127.0.0.1:{port}/v1/models/p", content=dump_model(model), trust_env=False
        )
    one = {"wavelengths": table.wavelength_nm.tolist(), "spectra": table.spectra[:1].tolist()}

    def measure(command: list[str], predict: str, store: str, stored: object) -> dict[str, float]:
        with serving(command, port, folder) as (start_s, process):
            predicting = post_for(SECONDS, port, predict, one)
            storing = post_for(SECONDS, port, store, stored)
            return {
                "Predict, requests a second": predicting.per_second,
                "Predict and store, requests a second": storing.per_second,
                "Predict and store, p99 in ms": storing.p99_ms,
                "Memory in MiB": process.memory_info().rss / 2**20,
                "Start in s": start_s,
            }

    rounds = [
        (
            measure(nird, "/v1/models/p/predict", "/v1/instruments/bench/scans", {"model": "p"}),
            measure([*peer, str(port)], "/predict", "/store", one),
        )
        for _ in range(ROUNDS)
    ]
    with closing(sqlite3.connect(next(folder.rglob("nird.db")))) as database:
        statuses = dict(database.execute("SELECT status, count(*) FROM revisions GROUP BY status"))
    if statuses.get("invalid", 0) > 0.01 * sum(statuses.values()):
        sys.exit(f"Withheld results were timed in place of answers: {statuses}")
    print("| Figure | nird | Plain service | Ratio |\n|---|---|---|---|")
    for figure in rounds[0][0]:
        ours, theirs = (median(each[side][figure] for each in rounds) for side in (0, 1))
        print(f"| {figure} | {ours:.4g} | {theirs:.4g} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
