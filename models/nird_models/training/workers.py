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
_WAIT_S = 0.2
_Part = TypeVar("_Part")
_Found = TypeVar("_Found")


@dataclass(frozen=True)
class Workers:
    jobs: int
    progress: Progress

    def map(
        self,
        stage: str,
        work: Callable[[_Part, TrainingSet], _Found],
        parts: Sequence[_Part],
        data: TrainingSet,
    ) -> list[_Found]:
        """`work` on each part, with `data` carrying that part's threads and its progress hook."""
        stopped, lock, shares = Event(), Lock(), [0.0] * len(parts)
        threads = min(self.jobs, len(parts))

        def run(index: int) -> _Found:
            def advance(share: float) -> None:
                if stopped.is_set():
                    raise CancelledError
                with lock:
                    if share > shares[index]:
                        shares[index] = share
                        self.progress(stage, sum(shares) / len(shares))

            found = work(parts[index], replace(data, jobs=self.jobs // threads, progress=advance))
            advance(1.0)
            return found

        if threads <= 1:
            return [run(index) for index in range(len(parts))]
        pool = ThreadPoolExecutor(threads)
        try:
            futures = [pool.submit(run, index) for index in range(len(parts))]
            for future in futures:
                while wait([future], _WAIT_S).not_done:
                    pass
                future.result()
            return [future.result() for future in futures]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
