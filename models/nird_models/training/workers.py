"""Running the parts of a search on threads, with progress, and stopping them all at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from threading import Event, Lock
from typing import TypeAlias, TypeVar

from nird_models.step import TrainingSet

# Called, from any thread, with what is being done and the share of that which is finished.
Progress: TypeAlias = Callable[[str, float], None]

# A wait without an end cannot be interrupted on Windows.
WAIT_S = 0.2
Part = TypeVar("Part")
Found = TypeVar("Found")


def ignore_progress(stage: str, share: float) -> None:
    pass


class Tally:
    """The progress of a stage, from that of its parts. It never falls, even if a part restarts."""

    def __init__(self, stage: str, parts: int, progress: Progress) -> None:
        self._stage, self._progress = stage, progress
        self._lock, self._shares = Lock(), [0.0] * parts

    def advance(self, index: int, share: float) -> None:
        with self._lock:
            if share > self._shares[index]:
                self._shares[index] = share
                self._progress(self._stage, sum(self._shares) / len(self._shares))


@dataclass(frozen=True)
class Workers:
    jobs: int
    progress: Progress

    def map(
        self,
        stage: str,
        work: Callable[[Part, TrainingSet], Found],
        parts: Sequence[Part],
        data: TrainingSet,
    ) -> list[Found]:
        """`work` on each part, with `data` carrying that part's threads and its progress hook.

        `work` must return all that it finds, for on a cluster it runs on copies, perhaps twice.
        """
        stopped, tally = Event(), Tally(stage, len(parts), self.progress)
        threads = min(self.jobs, len(parts))

        def run(index: int) -> Found:
            def advance(share: float) -> None:
                if stopped.is_set():
                    raise CancelledError
                tally.advance(index, share)

            found = work(parts[index], replace(data, jobs=self.jobs // threads, progress=advance))
            advance(1.0)
            return found

        if threads <= 1:
            return [run(index) for index in range(len(parts))]
        pool = ThreadPoolExecutor(threads)
        try:
            futures = [pool.submit(run, index) for index in range(len(parts))]
            for future in futures:
                while wait([future], WAIT_S).not_done:
                    pass
                future.result()
            return [future.result() for future in futures]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
