import pytest

from tests.models.mixtures import fit, mixtures


@pytest.fixture(scope="session")
def model():
    spectra, amounts = mixtures()
    labels = {"protein": amounts[:, 0], "moisture": amounts[:, 1]}
    return fit(spectra, labels, units={"protein": "%"}, instrument="bench")
