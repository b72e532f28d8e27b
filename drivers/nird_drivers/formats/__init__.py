"""Files of spectra. Importing this package loads nothing but NumPy and the standard library."""

from pathlib import Path

from nird_drivers.formats.curve import read_curve
from nird_drivers.formats.table import QUANTITIES, SpectraTable
from nird_drivers.formats.text_table import read_text_table

__all__ = ["QUANTITIES", "SpectraTable", "read_curve", "read_spectra"]


def read_spectra(path: Path) -> SpectraTable:
    """Read a file of spectra, or raise `FormatError` with the cause and the remedy."""
    return read_text_table(Path(path))
