from dataclasses import replace

import numpy as np
from sklearn.cross_decomposition import PLSRegression

from nird_models.steps.uve import UninformativeElimination
from tests.models.planted_bands import planted, slow_errors


def test_uve_equals_its_definition():
    data = planted(rows=40, points=30, bands=list(range(0, 30, 3)))
    spectra, y = data.spectra, data.y
    count = int(slow_errors(spectra, y, data.group, 6).argmin()) + 1
    (rng,) = np.random.default_rng(data.seed).spawn(1)
    both = np.hstack([spectra, 1e-10 * rng.normal(size=spectra.shape)])
    pls = PLSRegression(count, scale=False)
    models = [pls.fit(both[rest], y[rest]).coef_[0] for rest in ~np.eye(40, dtype=bool)]
    stability = abs(np.mean(models, axis=0) / np.std(models, axis=0))
    expected = np.flatnonzero(stability[:30] > stability[30:].max())
    assert 1 < len(expected) < 30
    assert UninformativeElimination(6).fitted(data).columns_.tolist() == expected.tolist()


def test_without_a_stable_wavelength_one_is_kept_and_the_notes_say_so():
    data = planted()
    design = np.column_stack([np.ones(60), data.spectra])
    noise = np.random.default_rng(0).normal(size=60)
    unrelated = noise - design @ np.linalg.lstsq(design, noise)[0]
    step = UninformativeElimination(1).fitted(replace(data, y=unrelated))
    assert len(step.columns_) == 1
    assert "more stable than noise" in step.details()["notes"][-1]
