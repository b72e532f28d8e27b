"""Spreading many like tasks over threads, in pieces short enough to interrupt."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

# In multiplications: a few hundredths of a second.
CHUNK_WORK = 10**8


def map_chunks(
    run: Callable[[slice], Result],
    tasks: int,
    work_per_task: int,
    jobs: int,
    progress: Callable[[float], None],
) -> list[Result]:
    """The result of each slice of the tasks, in order. The slices do not depend on `jobs`."""
    size = max(CHUNK_WORK // work_per_task, 1)
    chunks = [slice(start, start + size) for start in range(0, tasks, size)]
    pool, results = ThreadPoolExecutor(max(jobs, 1)), []
    try:
        for result in (pool.map if jobs > 1 else map)(run, chunks):
            results.append(result)
            progress(len(results) / len(chunks))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
