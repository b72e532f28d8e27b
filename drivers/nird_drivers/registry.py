"""Finds drivers by name. Any package can add one to the `nird.drivers` entry point group."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points

from nird_drivers.base import Driver


@cache
def _entry_points() -> EntryPoints:
    return entry_points(group="nird.drivers")


def driver_names() -> list[str]:
    return sorted(_entry_points().names)


def load_driver(name: str) -> type[Driver]:
    driver: type[Driver] = _entry_points()[name].load()
    return driver
