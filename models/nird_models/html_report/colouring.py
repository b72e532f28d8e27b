"""One colouring of a target's training rows, shared by all pictures of them."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from nird_models.arrays import Indices
from nird_models.html_report.blocks import Key, Mark
from nird_models.html_report.chart import PALETTE
from nird_models.html_report.wording import span
from nird_models.training.run import TargetRun

THIRDS = ("#1b3a8a", "#2aa198", "#e69f00")


class Colouring(NamedTuple):
    """Rows in groups: the classes, or the thirds of the laboratory values."""

    group: Indices
    labels: list[str]
    colours: list[str]

    def of(self, rows: Indices) -> list[str]:
        return [self.colours[index] for index in self.group[rows]]

    def keys(self, mark: Mark) -> list[Key]:
        return [Key(*each, mark) for each in zip(self.labels, self.colours, strict=True)]


def class_colours(count: int) -> list[str]:
    if count <= len(PALETTE):
        return list(PALETTE[:count])
    return [to_hex(colormaps["turbo"](share)) for share in np.linspace(0.03, 0.97, count)]


def colouring(target: TargetRun) -> Colouring:
    if target.classes:
        colours = class_colours(len(target.classes))
        return Colouring(target.y.astype(np.intp), list(target.classes), colours)
    third = np.searchsorted(np.quantile(target.y, [1 / 3, 2 / 3]), target.y)
    present, group = np.unique(third, return_inverse=True)
    values = (target.y[third == index] for index in present)
    labels = [span(y.min(), y.max(), target.unit) for y in values]
    return Colouring(group, labels, [THIRDS[index] for index in present])
