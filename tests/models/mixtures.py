"""Made-up absorbance spectra whose composition is known."""

import numpy as np

from nird_models.training import train

AXIS_NM = np.arange(1000.0, 1400.0, 4.0)


def absorbance(amounts, axis_nm=AXIS_NM):
    bands = np.exp(-(((axis_nm - np.array([[1100], [1190], [1300]])) / 45) ** 2))
    return 0.3 + (axis_nm - 1000) / 2000 + np.asarray(amounts) @ bands / 50


def mixtures(samples=60, seed=1, noise=2e-4, axis_nm=AXIS_NM):
    """Spectra, and their protein, moisture and oil."""
    rng = np.random.default_rng(seed)
    amounts = rng.uniform(8, 16, (samples, 3))
    spectra = absorbance(amounts, axis_nm)
    return spectra + rng.normal(0, noise, spectra.shape), amounts


def fit(spectra, y, axis_nm=AXIS_NM, **options):
    options.setdefault("sample_ids", [f"S{row}" for row in range(len(spectra))])
    options.setdefault("recipe", "pls")
    return train(axis_nm, spectra, y if isinstance(y, dict) else {"protein": y}, **options)


def write_recipe(folder, steps="", components=3, top="", bottom=""):
    path = folder / "own.toml"
    model = f'model = {{ step = "pls", components = {components} }}'
    path.write_text(f"{top}\npretreatments = [[{steps}]]\n{model}\n{bottom}")
    return path


def values(predictions):
    return [prediction.results[0].value for prediction in predictions]
