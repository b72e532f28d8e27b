"""Wavelet smoothing: the spectrum rebuilt from its approximation, with every detail dropped."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nird_models.arrays import Floats
from nird_models.errors import TrainingError
from nird_models.parts.blocks import in_blocks
from nird_models.parts.guards import lowered, require_positive
from nird_models.step import TrainingSet, Transformer


@dataclass(eq=False, repr=False)
class WaveletSmoothing(Transformer):
    wavelet: str = "sym4"
    levels: int = 2
    analysis_: Floats = field(init=False)  # the two low-pass filters
    synthesis_: Floats = field(init=False)

    learns_axis_only = True

    def check_settings(self) -> None:
        require_positive(levels=self.levels)

    def settings_used(self) -> dict[str, Any]:
        # Any deeper, and every coefficient would feel the ends of the spectrum.
        deepest = (self.n_features_in_ // (len(self.analysis_) - 1) or 1).bit_length() - 1
        return self.get_params() | {"levels": min(self.levels, deepest)}

    def details(self) -> dict[str, Any]:
        return lowered(self, "levels", "the spectra have too few points")

    def learn(self, data: TrainingSet) -> None:
        import pywt

        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise TrainingError(
                f"There is no discrete wavelet {self.wavelet!r}. "
                "Use a name from PyWavelets, such as sym4, db4, coif2 or haar."
            )
        filters = pywt.Wavelet(self.wavelet)
        self.analysis_, self.synthesis_ = np.array(filters.dec_lo), np.array(filters.rec_lo)

    def prepare(self) -> None:
        (taps,), points = self.analysis_.shape, self.n_features_in_
        if self.synthesis_.shape != (taps,) or taps % 2 or not 2 <= taps <= 256:
            raise ValueError("the wavelet's filters do not fit together")
        # For each level: its length, and the columns behind each output going down and up.
        self._levels = []
        for _ in range(self.settings_used()["levels"]):
            halved = (points + taps - 1) // 2
            mirrored = np.pad(np.arange(points), taps - 1, mode="symmetric")
            down = mirrored[np.subtract.outer(2 * np.arange(halved) + taps, np.arange(taps))]
            up = np.add.outer(np.arange((points + 1) // 2), np.arange(taps // 2))
            self._levels.append((points, down, up))
            points = halved
        self._even_and_odd = self.synthesis_.reshape(-1, 2)[::-1].copy()

    def apply(self, spectra: Floats) -> Floats:
        return in_blocks(self._smooth, spectra, self.n_features_in_ * len(self.analysis_))

    def _smooth(self, spectra: Floats) -> Floats:
        for _, down, _ in self._levels:
            spectra = spectra.take(down, axis=1) @ self.analysis_
        for points, _, up in reversed(self._levels):
            pairs = spectra.take(up, axis=1) @ self._even_and_odd
            spectra = pairs.reshape(len(pairs), 2 * len(up))[:, :points]
        return spectra
