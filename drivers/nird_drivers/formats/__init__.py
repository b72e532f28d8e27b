"""Files of spectra. Importing this package loads nothing but NumPy and the standard library."""

from pathlib import Path

from nird_drivers.formats.combine import stack
from nird_drivers.formats.curve import read_curve
from nird_drivers.formats.dispatch import read_blocks
from nird_drivers.formats.options import ReadOptions
from nird_drivers.formats.table import QUANTITIES, SpectraTable

__all__ = ["QUANTITIES", "ReadOptions", "SpectraTable", "read_blocks", "read_curve", "read_spectra"]


def read_spectra(path: Path, options: ReadOptions | None = None) -> SpectraTable:
    """Read a file of spectra, or raise `FormatError` with the cause and the remedy."""
    return stack(read_blocks(Path(path), options or ReadOptions()), str(path))
