"""What driver and pipeline add to a frame: python frames.py

Each instrument scans through the daemon's services, down to the commit, against its emulator with
no exposure time and no protocol pauses. Elapsed time includes the emulator's own work. CPU time is
that of the instrument's thread, which leaves out the emulator and a vendor library's process.
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, thread_time

from nird.config import parse_config
from nird.services.daemon import Daemon
from nird_drivers.base import Target

FRAMES = 200
SCANS = 7
DRIVERS = ("simulator", "asd", "insion", "ocean", "oto")


def time_frames(driver: str, folder: Path) -> tuple[int, float, float]:
    section = {"driver": driver, "realtime": False, "frames": FRAMES, "positions": 1}
    section["emulate"] = driver != "simulator"
    with Daemon(parse_config({"instruments": {driver: section}}, folder)) as daemon:
        daemon.start()
        instrument = daemon.driven(driver)
        for kind in (Target.DARK, Target.WHITE):
            instrument.take_reference(kind).result()
        times_s = []
        cpu_s = -instrument.worker.submit("timing", thread_time).result()
        for _ in range(SCANS):
            started_s = perf_counter()
            instrument.scan().scan.result()
            times_s.append(perf_counter() - started_s)
        cpu_s += instrument.worker.submit("timing", thread_time).result()
        return instrument.state().points, median(times_s) / FRAMES, cpu_s / SCANS / FRAMES


if __name__ == "__main__":
    print("| Driver | Points | Elapsed, ms | CPU, ms |\n|---|---|---|---|")
    for name in DRIVERS:
        with TemporaryDirectory() as scratch:
            points, elapsed_s, cpu_s = time_frames(name, Path(scratch))
        print(f"| `{name}` | {points} | {1000 * elapsed_s:.2f} | {1000 * cpu_s:.2f} |")
