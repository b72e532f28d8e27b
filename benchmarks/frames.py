"""What driver and pipeline add to a frame: python frames.py

Each instrument scans through the daemon's services, down to the commit, against its emulator with
no exposure time. The emulator's own work is counted too, so the figures are upper bounds.
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from nird.config import parse_config
from nird.services.daemon import Daemon
from nird_drivers.base import Target

FRAMES = 200
SCANS = 7
DRIVERS = ("simulator", "asd", "insion", "ocean", "oto")


def time_frames(driver: str, folder: Path) -> tuple[int, float]:
    section = {"driver": driver, "realtime": False, "frames": FRAMES, "positions": 1}
    section["emulate"] = driver != "simulator"
    with Daemon(parse_config({"instruments": {driver: section}}, folder)) as daemon:
        daemon.start()
        instrument = daemon.driven(driver)
        for kind in (Target.DARK, Target.WHITE):
            instrument.take_reference(kind).result()
        times_s = []
        for _ in range(SCANS):
            started_s = perf_counter()
            instrument.scan().scan.result()
            times_s.append(perf_counter() - started_s)
        return instrument.state().points, 1000 * median(times_s) / FRAMES


if __name__ == "__main__":
    print("| Driver | Points | ms for each frame |\n|---|---|---|")
    for name in DRIVERS:
        with TemporaryDirectory() as scratch:
            points, frame_ms = time_frames(name, Path(scratch))
        print(f"| `{name}` | {points} | {frame_ms:.2f} |")
