"""Telling from the light alone when a sample has been placed and lies still."""

from enum import StrEnum

import numpy as np

from nird_drivers.base import Floats

BANDS = 8
LIKE_TILE = 0.05  # every band this near the white: the tile, or an empty transmission path
STEADY_CHANGE = 0.01
SWAP_CHANGE = 0.03  # a measured sample that changes more has been exchanged unseen
STEADY_FRAMES = 3
REMOVED_FRAMES = 2  # one odd frame is not a removal


class Window(StrEnum):
    EMPTY = "waiting for a sample"
    SETTLING = "waiting for a steady signal"
    STEADY = "measuring"
    MEASURED = "waiting for the sample to be removed"


def band_levels(counts: Floats, dark: Floats, white: Floats) -> Floats:
    """The signal as a share of the white's, in a few wide bands where noise hardly counts."""
    starts = np.unique(np.linspace(0, len(counts), BANDS, endpoint=False, dtype=int))
    light = np.add.reduceat(white - dark, starts)
    lit = light > 0.01 * light.max()
    levels: Floats = np.add.reduceat(counts - dark, starts)[lit] / light[lit]
    return levels


class PresenceDetector:
    def __init__(self, empty_below: float, steady_s: float) -> None:
        self.window = Window.EMPTY
        self.emptied = False  # since the last measurement, so what lies there is surely new
        self._empty_below = empty_below
        self._steady_s = steady_s
        self._empty_frames = 0
        self._anchor = np.empty(0)
        self._steady_since_s = 0.0
        self._steady_frames = 0

    def forget(self, *, emptied: bool) -> None:
        """Whatever is seen next is to be measured."""
        self.window, self.emptied = Window.EMPTY, emptied

    def note_measured(self, levels: Floats) -> None:
        self.window, self._anchor, self._empty_frames = Window.MEASURED, levels, 0
        self.emptied = False

    def is_sample(self, levels: Floats) -> bool:
        return bool(levels.mean() >= self._empty_below and np.abs(levels - 1).max() > LIKE_TILE)

    def see(self, levels: Floats, now_s: float) -> Window:
        if not self.is_sample(levels):
            self._empty_frames += 1
            if self.window is not Window.MEASURED or self._empty_frames >= REMOVED_FRAMES:
                self.window = Window.EMPTY
            self.emptied |= self._empty_frames >= REMOVED_FRAMES
            return self.window
        self._empty_frames = 0
        if self.window is Window.MEASURED and not self._has_moved(levels, SWAP_CHANGE):
            return self.window
        if self.window is Window.EMPTY or self._has_moved(levels, STEADY_CHANGE):
            self._anchor, self._steady_since_s, self._steady_frames = levels, now_s, 0
        self._steady_frames += 1
        steady = (
            self._steady_frames >= STEADY_FRAMES and now_s - self._steady_since_s >= self._steady_s
        )
        self.window = Window.STEADY if steady else Window.SETTLING
        return self.window

    def _has_moved(self, levels: Floats, share: float) -> bool:
        if levels.shape != self._anchor.shape:
            return True
        return bool(np.abs(levels - self._anchor).mean() > share * levels.mean())
