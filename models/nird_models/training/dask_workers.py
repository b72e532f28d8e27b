"""Running the parts of a search on a Dask cluster."""

import asyncio
import logging
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from platform import python_version
from queue import SimpleQueue
from time import monotonic, sleep
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Client, KilledWorker, Reschedule, Security, get_worker
from distributed.comm import core
from distributed.versions import VersionMismatchWarning
from threadpoolctl import threadpool_limits

from nird_models.errors import TrainingError
from nird_models.step import TrainingSet
from nird_models.training.cluster import PACKAGES, installed_versions, require_versions
from nird_models.training.parcels import pack, unpack
from nird_models.training.workers import WAIT_S, Found, Part, Tally, Workers, ignore_progress

CONNECT_S = 10.0  # for the scheduler to answer, and again for a first worker
PATIENCE_S = 60.0  # the same once there is work to lose


class _Cluster:
    """One training run's connection, and what it has sent."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.run = f"nird-{uuid4().hex}"
        self.sent: dict[str, Any] = {}
        self.shares: SimpleQueue[tuple[str, float]] = SimpleQueue()
        client.subscribe_topic(self.run, lambda event: self.shares.put(event[1]))

    def send(self, content: bytes) -> str:
        """The name in `sent` of a task that gives these bytes.

        Scattered data die with their worker, whereas the scheduler keeps a task and runs it again.
        """
        name = sha256(content).hexdigest()
        if name not in self.sent:
            self.sent[name] = self.client.submit(bytes, content, key=(f"data-{self.run}", name))
        return name

    def ask(self, question: Callable[[], Any], timeout_s: float) -> Any:
        """Call a method of the client. Most have no time limit of their own."""

        async def answer() -> Any:
            return await question()

        if self.client.status != "running":
            raise ConnectionError
        return self.client.sync(answer, callback_timeout=timeout_s)

    def wait_for_threads(self, timeout_s: float) -> int:
        deadline = monotonic() + timeout_s
        while not (threads := self.ask(self.client.nthreads, timeout_s)):
            if monotonic() > deadline:
                raise TrainingError(
                    f"The Dask scheduler at {self.address} has had no workers for {timeout_s:g} s. "
                    f"Start some with: dask worker {self.address}"
                )
            sleep(WAIT_S)
        return int(sum(threads.values()))

    def check_versions(self) -> None:
        # Functions of the standard library, which a worker without nird can run too.
        calls = {"Python": (python_version,)} | {name: (version, name) for name in PACKAGES}
        found: dict[str, dict[str, object]] = {}
        for name, call in calls.items():
            answers = self.ask(partial(self.client.run, *call, on_error="return"), PATIENCE_S)
            for worker, answer in answers.items():
                found.setdefault(worker, {})[name] = answer
        needed = installed_versions()
        for worker, has in found.items():
            # One that left meanwhile is no fault, and one that joins is checked by its tasks.
            if len(has) == len(calls) and not any(isinstance(v, OSError) for v in has.values()):
                require_versions(worker, has, needed)

    def result(self, future: Any, tally: Tally, index_of: dict[str, int]) -> Any:
        while True:
            while not self.shares.empty():
                key, share = self.shares.get()
                if key in index_of:
                    tally.advance(index_of[key], share)
            with suppress(TimeoutError):
                future.exception(WAIT_S)
            if future.done():
                # A result can be lost with its worker before it is fetched, and is then redone.
                try:
                    return pickle.loads(future.result(PATIENCE_S))
                except TimeoutError:
                    if future.status == "error":
                        raise
            self.wait_for_threads(PATIENCE_S)


@dataclass(frozen=True)
class DaskWorkers(Workers):
    """`jobs` is the number of threads that the cluster had at the start."""

    cluster: _Cluster

    def map(
        self,
        stage: str,
        work: Callable[[Part, TrainingSet], Found],
        parts: Sequence[Part],
        data: TrainingSet,
    ) -> list[Found]:
        if not parts:
            return []
        cluster, tally = self.cluster, Tally(stage, len(parts), self.progress)
        run = partial(_run_part, cluster.run, installed_versions(), self.jobs // len(parts))
        index_of = {f"{stage.split()[0]}-{uuid4().hex}": index for index in range(len(parts))}

        def send(value: object) -> tuple[Any, dict[str, Any]]:
            apart = {}

            def set_apart(content: bytes) -> str:
                name = cluster.send(content)
                apart[name] = cluster.sent[name]
                return name

            return pack(value, set_apart), apart

        with _explaining_losses(cluster.address):
            packed, apart = send((work, data))
            common = cluster.sent[cluster.send(packed)], apart
            futures = [
                cluster.client.submit(run, key, *common, *send(parts[index]), key=key)
                for key, index in index_of.items()
            ]
            found = []
            # In order, so that of several errors the user gets the one that a local run gives.
            for index, future in enumerate(futures):
                found.append(cluster.result(future, tally, index_of))
                tally.advance(index, 1.0)
            return found


def _run_part(
    topic: str,
    versions: dict[str, str],
    spare_threads: int,
    key: str,
    common: bytes,
    common_arrays: dict[str, bytes],
    part: bytes,
    part_arrays: dict[str, bytes],
) -> bytes:
    """What a worker runs. Only bytes pass through Dask, which may change an array's layout."""
    worker = get_worker()
    require_versions(worker.address, installed_versions(), versions)
    work, data = unpack(common, common_arrays)
    # Never lifted: the limit is the whole process's, and other parts may still be running.
    threadpool_limits(1)
    told_s = monotonic()

    def advance(share: float) -> None:
        nonlocal told_s
        # Dask only marks a running task as unwanted. It is for the task to stop.
        task = worker.state.tasks.get(key)
        if task is None or task.state == "cancelled":
            raise Reschedule
        if monotonic() - told_s > WAIT_S:
            told_s = monotonic()
            worker.log_event(topic, (key, float(share)))

    jobs = max(min(spare_threads, worker.state.nthreads), 1)
    found = work(unpack(part, part_arrays), replace(data, jobs=jobs, progress=advance))
    worker.log_event(topic, (key, 1.0))
    return bytes(cloudpickle.dumps(found))


@contextmanager
def connect(address: str) -> Iterator[DaskWorkers]:
    """Leaving, or the end of this process, makes the scheduler cancel the tasks that remain."""
    with ExitStack() as stack:
        stack.enter_context(_quiet_dask())
        try:
            if not address.rpartition("://")[2].rpartition(":")[0]:
                raise ValueError("it needs a host and a port")
            # On a thread, since a notebook's own has an event loop already.
            with ThreadPoolExecutor(1) as pool:
                pool.submit(asyncio.run, _greet(address)).result()
            client = Client(address, timeout=CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            raise TrainingError(
                f"Cannot reach a Dask scheduler at {address!r}: {str(error) or 'no answer'}. "
                "Check that it is running, and give its address as tcp://HOST:PORT."
            ) from error
        stack.callback(_close, client)
        with _explaining_losses(address):
            cluster = _Cluster(client, address)
            threads = cluster.wait_for_threads(CONNECT_S)
            cluster.check_versions()
        yield DaskWorkers(threads, ignore_progress, cluster)


async def _greet(address: str) -> None:
    """A Client would wait for ever on a port that accepts a connection and then says nothing."""
    options = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    async with asyncio.timeout(CONNECT_S):
        link = await core.connect(address, CONNECT_S, **options)  # type: ignore[no-untyped-call]
        await link.close()


def _close(client: Any) -> None:
    with suppress(OSError):
        client.close(timeout=CONNECT_S)


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask logs tracebacks for the faults that get a message of their own here."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            warnings.simplefilter("ignore", VersionMismatchWarning)
            yield
    finally:
        logger.setLevel(level)


@contextmanager
def _explaining_losses(address: str) -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise TrainingError(
            "Several Dask workers died on the same part of the search. "
            "Read their logs: they may need more memory, or fewer threads each."
        ) from error
    except ImportError as error:
        raise TrainingError(
            f"The Dask cluster at {address} cannot load the search: {error}. "
            "Install nird[dask] for the scheduler and for every worker, and restart them."
        ) from error
    except (OSError, CancelledError) as error:
        raise TrainingError(
            f"The Dask cluster at {address} stopped answering, or cancelled the search. "
            "Check the scheduler and its workers, and train again."
        ) from error
