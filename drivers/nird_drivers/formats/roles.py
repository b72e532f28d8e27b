"""The named columns that mean something to nird: the sample id, the split and the quantity."""

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats.cells import name_key, plain, quoted
from nird_drivers.formats.table import QUANTITIES, Origin

ID_HEADINGS = ("sample_id", "sampleid", "sample.id", "sample_name", "sample", "id")
_TRAINING_WORDS = frozenset({"train", "training", "cal", "calibration"})
_TEST_WORDS = frozenset({"test", "testing"})


def find_column(columns: dict[str, list[str]], *headings: str) -> list[str] | None:
    """The column under the first of the headings that the table has."""
    by_key = {name_key(name): cells for name, cells in columns.items()}
    return next((by_key[heading] for heading in headings if heading in by_key), None)


def read_sample_ids(cells: list[str] | None, origin: Origin) -> list[str]:
    if cells is None:
        return [str(number) for number in range(1, len(origin.lines) + 1)]
    if "" in cells:
        raise FormatError(
            f"{origin.row(cells.index(''))}: the sample id is empty. Give every row one, the same "
            "for replicates, or delete the row."
        )
    return list(cells)


def read_split(cells: list[str] | None, origin: Origin) -> NDArray[np.bool_]:
    """Which rows are held out for testing."""
    if cells is None:
        return np.zeros(len(origin.lines), dtype=np.bool_)
    words = [plain(cell).casefold() for cell in cells]
    # Where only the test rows are marked, an empty cell can only mean training.
    training = _TRAINING_WORDS if _TRAINING_WORDS.intersection(words) else {""}
    for index, word in enumerate(words):
        if word not in training and word not in _TEST_WORDS:
            raise FormatError(
                f"{origin.row(index)}: the split {quoted(cells[index])} is unknown. "
                "Write train or test."
            )
    return np.array([word in _TEST_WORDS for word in words], dtype=np.bool_)


def read_quantity(cells: list[str] | None, origin: Origin) -> str | None:
    if cells is None or not any(cells):
        return None
    words = [plain(cell).casefold() for cell in cells]
    for index, word in enumerate(words):
        if word not in QUANTITIES:
            raise FormatError(
                f"{origin.row(index)}: the quantity {quoted(cells[index])} is unknown. "
                f"Write one of {', '.join(QUANTITIES)} in every row."
            )
        if word != words[0]:
            raise FormatError(
                f"{origin.row(index)}: the quantity is {word}, but earlier rows hold {words[0]}. "
                "Keep each quantity in a file of its own."
            )
    return words[0]
