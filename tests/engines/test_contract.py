"""What every engine must do. The truth is the fork's, in closed form."""

import numpy as np
import pytest
from scipy.stats import norm

import kdc
from kdc.geometry.estimated.engines import ENGINES
from tests.engines.cases import NUDGE, fork, two_peaked, two_regimes

ROWS = 3000
POINTS = fork(200, seed=1).query("abs(X - 0.5) < 2 and abs(Y) < 2")
X, Y = POINTS["X"].to_numpy(), POINTS["Y"].to_numpy()


def true_chart(shift):
    return np.column_stack([(X - shift) / 2**0.5, (Y - (X - shift) / 2) / 1.5**0.5])


def distance(found, true):
    return np.sqrt(np.mean((found - true) ** 2))


def fit(data, engine, **options):
    return kdc.residuals(data, targets=NUDGE, order=["X", "Y"], engine=engine, **options)


@pytest.fixture(scope="module", params=ENGINES)
def fitted(request):
    return fit(fork(ROWS), request.param, check=True)


def test_charts_fields_and_ratios_are_the_true_ones(fitted):
    control, nudged, atlas = true_chart(0), true_chart(1), fitted.atlas
    assert distance(atlas.chart("obs", POINTS), control) < 0.07
    assert distance(atlas.chart("nudge", POINTS), nudged) < 0.07
    assert distance(atlas.field("nudge", POINTS), control - nudged) < 0.08
    log_ratio = (norm.logpdf(nudged) - norm.logpdf(control)).sum(axis=1)
    assert distance(atlas.log_ratio("nudge", POINTS), log_ratio) < 0.15
    assert not atlas.field("obs", POINTS).any()


def test_the_residual_is_the_exact_one(fitted):
    found = fitted.get("nudge", "Y")
    assert abs(found.value - 1 / 6) < 3 * found.stderr < 0.09
    assert found.p_value < 1e-10


def test_reweighted_control_rows_reproduce_the_regime(fitted):
    (check,) = fitted.checks
    assert check.verdict == "passed"
    assert check.effective_rows == pytest.approx(ROWS * np.exp(-2 / 3), rel=0.25)


@pytest.mark.parametrize("engine", ["spline", "flow"])
def test_a_changing_spread_and_two_peaks_raise_no_alarm(engine):
    found = fit(two_regimes(two_peaked, 2000), engine).get("nudge", "Y")
    assert found.p_value > 0.01
    assert found.value < 3 * found.stderr + 0.01


@pytest.mark.parametrize("engine", ENGINES)
def test_point_regimes_discrete_variables_and_blanks(engine):
    data = fork(400).assign(High=lambda frame: frame["Y"] > 0)
    data.loc[data["regime"] == "nudge", "X"] = 1.0
    data.loc[::15, "Y"] = np.nan
    data["Flag"] = np.random.default_rng(0).random(800) < np.where(data.index < 400, 0.3, 0.7)
    found = kdc.residuals(data, targets=NUDGE, order=["X", "Y", "Flag"], engine=engine, check=True)
    assert found.get("nudge", "Y").rows == data["Y"].count()
    flag = found.get("nudge", "Flag")
    assert flag.value is None and "mass functions" in flag.note
    assert [(each.verdict, "held at a point" in each.note) for each in found.checks] == [
        ("undecided", True)
    ]
    assert np.isnan(found.atlas.field("nudge", [[1.0, 0.0, 1.0]])[0, [0, 2]]).all()
