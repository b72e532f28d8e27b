"""The statistics of validation, against a worked example and SciPy's own tests."""

import numpy as np
import pytest
from scipy import stats

from nird_models.validation import ExpectedError, closer_to, validate


def test_the_worked_example():
    found = validate(np.array([10.0, 11, 12, 13, 14]), np.array([10.3, 11.1, 12.4, 13.0, 14.2]))
    expected = {"bias": 0.2, "sep": 0.1581, "rmsep": 0.2449, "bias_limit": 0.1963, "rpd": 10}
    expected |= {"slope": 1.0211, "intercept": -0.4568, "slope_statistic": 0.3631}
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, abs=5e-5)
    assert (found.n, found.bias_significant, found.verdict) == (5, None, None)


@pytest.mark.parametrize(
    ("bias", "slope", "noise", "failed"),
    [(0, 1, 0.1, []), (0.2, 1, 0.1, ["bias"]), (0, 1.08, 0.1, ["slope"]), (0, 1, 0.3, ["sep"])],
)
def test_each_fault_fails_its_own_test(bias, slope, noise, failed):
    laboratory = np.linspace(9, 14, 20)
    predicted = 11.5 + slope * (laboratory - 11.5) + bias + noise * np.tile([1, -1, -1, 1], 5)
    found = validate(laboratory, predicted, ExpectedError(0.13, 100))
    line = stats.linregress(predicted, laboratory)
    assert found.slope_statistic == pytest.approx(abs(line.slope - 1) / line.stderr)
    assert found.bias_significant == (stats.ttest_rel(predicted, laboratory).pvalue < 0.05)
    assert found.bias_limit / found.sep == pytest.approx(0.468, abs=5e-4)
    assert found.sep_limit / 0.13 == pytest.approx(1.30, abs=5e-3)
    assert [n for n in ("bias", "slope", "sep") if getattr(found, f"{n}_significant")] == failed
    assert found.verdict == ("differs" if failed else "agrees")
    assert validate(laboratory[1:], predicted[1:]).verdict is None


@pytest.mark.parametrize("count", [0, 1, 2, 25])
def test_degenerate_pairs_give_no_nan_and_no_false_alarm(count):
    for values in (np.full(count, 12.0), np.linspace(9, 14, count)):
        found = validate(values, values * (1 + 2e-16))
        assert found.verdict != "differs"
        assert all(np.isfinite(each) for each in vars(found).values() if isinstance(each, float))


def test_the_closer_model_is_named_only_on_evidence():
    noise = np.random.default_rng(0).normal(size=(2, 40))
    assert closer_to(np.zeros(40), 3 * noise[0], noise[1]) == 1
    assert closer_to(np.zeros(40), noise[0], 3 * noise[1]) == 0
    assert closer_to(np.zeros(40), noise[0], noise[0][::-1]) is None
    assert closer_to(np.zeros(19), 30 * noise[0, :19], noise[1, :19]) is None
