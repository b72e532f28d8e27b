"""A real Dask scheduler and workers, each a process that can reach 127.0.0.1 and nothing else."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

HOST = "127.0.0.1"
COMMAND = [sys.executable, "-m", "tests.models.local_cluster"]
ROOT = Path(__file__).parents[2]


class Processes:
    def __init__(self):
        self.started = []

    def start(self, *arguments, **environment):
        """The process, and its address once it serves."""
        process = subprocess.Popen(
            [*COMMAND, *arguments],
            cwd=ROOT,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.started.append(process)
        address = process.stdout.readline().strip()
        assert address.startswith(f"tcp://{HOST}:")
        return process, address

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            process.kill()
        assert not "".join(process.communicate()[0] for process in self.started)


def refuse_other_addresses(event, arguments):
    """Left to itself, Dask finds its own address by aiming a socket at a public one."""
    if event in ("socket.connect", "socket.bind", "socket.sendto") and arguments[1][0] != HOST:
        print("refused", event, arguments[1], flush=True)
        raise RuntimeError(f"{arguments[1]} is not {HOST}")


async def serve(scheduler=None):
    from distributed import Scheduler, Worker

    private = {"host": HOST, "port": 0, "dashboard": False, "dashboard_address": f"{HOST}:0"}
    node = Worker(scheduler, nthreads=1, **private) if scheduler else Scheduler(**private)
    async with node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    sys.addaudithook(refuse_other_addresses)
    if sys.argv[1:2] == ["train"]:
        from nird.cli import main

        main()
    else:
        asyncio.run(serve(*sys.argv[1:]))
