"""What every emulator offers."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from nird_drivers.simulator.bench import Bench
from nird_drivers.simulator.options import BenchOptions


class Emulator(ABC):
    options_type: ClassVar[type[BenchOptions]] = BenchOptions
    bench: Bench

    @abstractmethod
    def __init__(self, options: BenchOptions) -> None:
        """Opens no socket, thread or file."""

    @abstractmethod
    def start(self) -> dict[str, Any]:
        """Begin to answer, on this computer only. Returns the driver options that reach it."""

    @abstractmethod
    def stop(self) -> None:
        """Release everything. Safe to repeat."""
