"""The default engine against exact values, and the calibration of its test."""

from pathlib import Path

import numpy as np
import pytest

import kdc
from kdc.api.tables import as_table
from kdc.geometry.estimated.comparison import closure_test
from kdc.geometry.estimated.engines import fit_atlas
from kdc.geometry.estimated.reweighting import check_ratio
from kdc.geometry.estimated.splines.transform import WARP, transform
from tests.engines.cases import NUDGE, fork, two_regimes

SPECS = Path(__file__).parents[2] / "specs"
FORK = {"nudge": 1 / 6, "widen": 25 / 12 - 30**0.5 / 3, "force": 15 / 8 - 3**0.5}


def estimates(spec, rows):
    model = kdc.load(SPECS / spec)
    data = model.sample(rows=rows, seed=0)
    order = list(data.columns.drop("regime"))
    return kdc.residuals(data, targets=model.targets, order=order).residuals


def nudge_at_y(data, engine="spline"):
    return fit_atlas(as_table(data, targets=NUDGE), ["X", "Y"], engine).residual("nudge", "Y")


@pytest.mark.parametrize("spec", ["fork.kdc", "bow.kdc"])
def test_nonzero_values(spec):
    found = estimates(spec, 20_000)
    assert {each.regime for each in found} == set(FORK)
    for each in found:
        assert abs(each.value - FORK[each.regime]) < 4 * each.stderr < 0.4 * FORK[each.regime]


def test_the_chain_closes():
    assert min(each.p_value for each in estimates("chain.kdc", 4000)) > 0.001


def test_the_circle_needs_a_shape_that_varies():
    (found,) = estimates("circle.kdc", 20_000)
    assert found.value == pytest.approx(0.27, rel=0.15)  # location and scale alone give 0.16


def test_a_monotone_map_of_the_response_changes_nothing():
    data = fork(4000)
    plain, saturated = nudge_at_y(data), nudge_at_y(data.assign(Y=np.tanh(data["Y"])))
    assert abs(saturated.value - plain.value) < plain.stderr


def test_the_test_is_calibrated_where_the_regime_leaves_the_control_behind():
    def curved(x, latent, rng):
        return np.sin(2 * x) + x**2 / 3 + np.hypot(1, x) * rng.exponential(size=len(x))

    tables = (as_table(two_regimes(curved, 300, seed), targets=NUDGE) for seed in range(150))
    p_values = np.array([closure_test(table, "nudge", "Y", ["X"]).p_value for table in tables])
    assert np.mean(p_values < 0.05) < 0.1
    assert 0.38 < np.mean(p_values < 0.5) < 0.62


def test_intervals_cover():
    found = [nudge_at_y(fork(500, seed)) for seed in range(60)]
    z = np.array([(each.value - 1 / 6) / each.stderr for each in found])
    assert np.mean(np.abs(z) < 1.96) >= 0.88
    assert z.std() > 0.6


def test_a_change_of_spread_alone_is_seen():
    data = two_regimes(lambda x, latent, rng: rng.normal(size=len(x)), 1500)
    data.loc[data["regime"] == "nudge", "Y"] *= 1.5
    found = nudge_at_y(data)
    assert found.p_value < 1e-10
    assert abs(found.value - 1 / 9) < 3 * found.stderr


def test_regimes_that_do_not_overlap_are_untestable():
    data = fork(300)
    data.loc[data["regime"] == "nudge", "X"] += 50
    found = nudge_at_y(data)
    assert (found.value, found.p_value) == (None, None)
    assert "other values" in found.note


def test_the_ratio_check_fails_a_wrong_engine_and_abstains_on_few_effective_rows():
    data = fork(4000)
    nudged = data["regime"] == "nudge"
    two_peaks = data.assign(X=data["X"].mask(nudged, np.sign(data["X"] - 1) + data["Y"] / 8))
    far = data.assign(X=data["X"] + 4 * nudged)
    atlases = (fit_atlas(as_table(d, targets=NUDGE), ["X"], "gaussian") for d in (two_peaks, far))
    assert [check_ratio(atlas, "nudge").verdict for atlas in atlases] == ["failed", "undecided"]


def test_the_derivatives_of_the_transform_match_finite_differences():
    rng, step = np.random.default_rng(0), 1e-6
    response, channels = 1.5 * rng.normal(size=40), 0.2 * rng.normal(size=(WARP.stop, 40))
    at = transform(response, channels)
    slope = (transform(response + step, channels).z - at.z) / step
    np.testing.assert_allclose(np.log(slope), at.log_slope, atol=1e-4)
    for channel, nudge in enumerate(step * np.eye(WARP.stop)):
        moved = transform(response, channels + nudge[:, None])
        np.testing.assert_allclose((moved.z - at.z) / step, at.z_by_channel[channel], atol=1e-3)
        change = (moved.log_slope - at.log_slope) / step
        np.testing.assert_allclose(change, at.log_slope_by_channel[channel], atol=1e-3)
