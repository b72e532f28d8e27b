"""A matplotlib chart that draws only data and numbers.

Titles and keys are set by the page, so a name in any script shows in the reader's own fonts, and
matplotlib never takes one for a formula.
"""

import re
from contextlib import AbstractContextManager
from io import StringIO
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from nird_models.arrays import Indices
from nird_models.html_report.blocks import Key, Mark, Picture

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
INK, GREY, PALE = "#1c2530", "#8793a0", "#c9d1d9"
PALETTE = (BLUE, ORANGE, GREEN, PINK, "#e69f00", "#56b4e9", INK)

MAX_VECTOR_POINTS = 400
MAX_POINTS = 20_000
NARROW_IN, WIDE_IN = 4.4, 9.2

_MARKS: dict[Mark, dict[str, Any]] = {
    "line": {},
    "dash": {"linestyle": (0, (4, 3)), "linewidth": 0.9},
    "dot": {"linestyle": "", "marker": "o", "markersize": 4.5, "markeredgewidth": 0},
    "diamond": {"linestyle": "", "marker": "D", "markersize": 3.8, "markeredgewidth": 0},
    "ring": {"linestyle": "", "marker": "o", "markersize": 9, "fillstyle": "none", "mew": 1.6},
}
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "nird",
    "font.size": 9,
    "lines.linewidth": 1.4,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-3, 6),
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eaeef2",
    "xtick.color": GREY,
    "ytick.color": GREY,
}


def chart_style() -> AbstractContextManager[None]:
    """Charts are made within this, so that no matplotlibrc changes them."""
    return matplotlib.style.context(["default", _STYLE])


def thinned(count: int, most: int) -> Indices:
    """Evenly spread positions, the first and last included."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


class Chart:
    def __init__(
        self, title: str, x_title: str, y_title: str, wide: bool = False, height_in: float = 2.9
    ) -> None:
        self._titles, self._wide = (title, x_title, y_title), wide
        self.keys: list[Key] = []
        width_in = WIDE_IN if wide else NARROW_IN
        self.figure = Figure(figsize=(width_in, height_in))
        # Fixed margins line the charts up, and spare matplotlib a trial drawing.
        self.axes = self.figure.add_axes(
            (0.6 / width_in, 0.28 / height_in, 1 - 0.8 / width_in, 1 - 0.4 / height_in)
        )
        self.axes.locator_params(nbins=6)

    def draw(
        self, x: ArrayLike, y: ArrayLike, colour: str, mark: Mark, label: str = "", **style: Any
    ) -> None:
        x, y = np.asarray(x), np.asarray(y)
        style = _MARKS[mark] | style
        if "marker" in style and len(x) > MAX_VECTOR_POINTS:
            kept = thinned(len(x), MAX_POINTS)
            x, y = x[kept], y[kept]
            style |= {"rasterized": True, "markersize": 3, "alpha": 0.45}
        self.axes.plot(x, y, color=colour, **style)
        if label:
            self.keys.append(Key(label, colour, mark))

    def picture(self, caption: str = "") -> Picture:
        text = StringIO()
        self.figure.savefig(text, format="svg", dpi=150, transparent=True)
        return Picture(*self._titles, _inline(text.getvalue()), self.keys, caption, self._wide)


def _inline(document: str) -> str:
    """Without the date, the fixed size, the fonts, and what would clash with other charts."""
    box = re.findall(r'viewBox="[^"]*"', document)[0]
    body = document.partition("</style>")[2].partition("</defs>")[2]
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    body = re.sub(r"(?<=[\" ])font(-\w+)?: [^;\"]*;? ?", "", body)
    body = re.sub(r"(\.\d\d)\d+(?=\s+[-\dLMCz]|\s+\")(?![^<]*\))", r"\1", body)
    return f'<svg {box} aria-hidden="true">' + re.sub(r"\s+", " ", body)
