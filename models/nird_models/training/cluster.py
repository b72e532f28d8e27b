"""Where a search runs, and what a Dask cluster must have to give the same model as this machine."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from platform import python_version

from nird_models.errors import TrainingError
from nird_models.training.workers import Workers, ignore_progress

# Those whose versions a model file records.
PACKAGES = ("nird", "numpy", "scipy", "scikit-learn")


@contextmanager
def open_workers(jobs: int, scheduler: str | None) -> Iterator[Workers]:
    """This machine's threads, or the cluster at the address `scheduler`."""
    if scheduler is None:
        yield Workers(jobs, ignore_progress)
        return
    try:
        from nird_models.training.dask_workers import connect
    except ImportError as error:
        raise TrainingError(
            "Training on a cluster needs Dask. Install it with: pip install 'nird[dask]'"
        ) from error
    with connect(scheduler) as workers:
        yield workers


def installed_versions() -> dict[str, str]:
    return {"Python": python_version()} | {name: version(name) for name in PACKAGES}


def require_versions(worker: str, found: Mapping[str, object], needed: Mapping[str, str]) -> None:
    """In `found`, anything but text stands for a package that is missing."""
    for name, wanted in needed.items():
        has = found.get(name)
        # Pickled code runs on any patch release of one Python.
        fields = 2 if name == "Python" else None
        if not isinstance(has, str) or has.split(".")[:fields] != wanted.split(".")[:fields]:
            theirs = f"{name} {has}" if isinstance(has, str) else f"no {name}"
            raise TrainingError(
                f"The Dask worker {worker} has {theirs}, and this machine has {name} {wanted}. "
                "Install the same versions throughout the cluster, and restart it."
            )
