"""Finds drivers and their emulators by name.

Any package can add to the `nird.drivers` and `nird.emulators` entry point groups.
"""

from __future__ import annotations

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nird_drivers.base import Driver
    from nird_drivers.emulators.base import Emulator


@cache
def _entry_points(kind: str) -> EntryPoints:
    return entry_points(group=f"nird.{kind}")


def driver_names() -> list[str]:
    return sorted(_entry_points("drivers").names)


def emulator_names() -> list[str]:
    return sorted(_entry_points("emulators").names)


def load_driver(name: str) -> type[Driver]:
    driver: type[Driver] = _entry_points("drivers")[name].load()
    return driver


def load_emulator(name: str) -> type[Emulator]:
    emulator: type[Emulator] = _entry_points("emulators")[name].load()
    return emulator
