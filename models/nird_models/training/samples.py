"""One target's training rows, as the steps learn from them and as they are judged."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nird_models.arrays import Indices, Mask
from nird_models.errors import TrainingError
from nird_models.sampling import sample_means
from nird_models.step import TrainingSet
from nird_models.training.folds import group_rows
from nird_models.training.table import Table

MIN_SAMPLES = 10
MIN_CLASS_SAMPLES = 3


@dataclass(frozen=True)
class Samples:
    """Steps may learn from the means of replicates, but a model in service gets single scans.

    So errors and limits always come from `scans`, while splits are masks over the rows of `data`.
    """

    data: TrainingSet
    scans: TrainingSet
    scan_ids: NDArray[np.str_]
    row_of_scan: Indices

    def scans_of(self, rows: Mask) -> Mask:
        return rows[self.row_of_scan]

    def scan_rows(self, rows: Mask) -> TrainingSet:
        return self.scans.rows(self.scans_of(rows))

    def ids(self, rows: Mask) -> tuple[str, ...]:
        first_scan = np.unique(self.row_of_scan, return_index=True)[1]
        return tuple(self.scan_ids[first_scan[rows]].tolist())


def gather(table: Table, name: str, seed: int, average: bool) -> Samples:
    """From rows that all have a value for the target."""
    y, classes = table.labels[name], table.classes.get(name, ())
    group = group_rows(table.sample_ids, table.spectra) if y.size else np.arange(0)
    scans = TrainingSet(table.spectra, y, table.wavelength_nm, group, seed, classes)
    _require_enough(scans, name)
    if not average:
        return Samples(scans, scans, table.sample_ids, np.arange(len(y)))
    sample = np.unique(table.sample_ids, return_inverse=True)[1]
    keys = np.column_stack([sample, y if classes else np.zeros(len(y))])
    _, first, row = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    row = row.ravel()
    spectra, mean_y = sample_means(table.spectra, row), sample_means(y, row)
    means = replace(scans, spectra=spectra, y=mean_y, group=group[first])
    return Samples(means, scans, table.sample_ids, row)


def _require_enough(data: TrainingSet, name: str) -> None:
    if (samples := len(np.unique(data.group))) < MIN_SAMPLES:
        raise TrainingError(
            f"The target {name} has {samples} independent training samples with a value, and "
            f"{MIN_SAMPLES} are needed. Rows that share a sample ID or a spectrum count as one. "
            "Add samples."
        )
    if np.ptp(data.y) == 0:
        only = data.classes[0] if data.classes else f"{data.y[0]:g}"
        raise TrainingError(
            f"Every training sample has {name} = {only}. "
            "Add samples that span the range to be measured."
        )
    for index, label in enumerate(data.classes):
        if (members := len(np.unique(data.group[data.y == index]))) < MIN_CLASS_SAMPLES:
            raise TrainingError(
                f"{name} is read as {len(data.classes)} classes, and {label!r} has {members} of "
                f"the {MIN_CLASS_SAMPLES} independent training samples that a class needs. Add "
                "samples or empty those cells; for a measured number, use a regression recipe."
            )
