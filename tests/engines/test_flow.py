"""What only the flow engine has: training, sampling, brackets by autograd, and saved fits."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp

import kdc
from kdc.api.tables import as_table
from kdc.geometry.estimated.coordinates import bracket_parts
from kdc.geometry.estimated.flow import fields, fitting, training
from kdc.geometry.estimated.flow.mixture import Mixture
from kdc.geometry.estimated.flow.storage import flow_bytes, load_flow
from tests.engines.cases import NUDGE, fork, two_peaked, two_regimes

FIXTURE = Path(__file__).parent / "fork-v1.npz"
POINTS = np.array([[0.0, 0.3], [1.0, -0.8], [-0.5, 1.1]])


def small_fit(**options):
    return fitting.fit_flow(as_table(fork(150), targets=NUDGE), **options)


@pytest.fixture(scope="module")
def flow():
    """Of `fork(3000)`, as the first format stored it."""
    return load_flow(FIXTURE)


def test_the_velocity_is_the_mean_of_the_straight_paths():
    generator, rows = torch.Generator().manual_seed(0), 400_000
    law = Mixture(*torch.tensor([[0.0, 0.0], [-1, 2], [-0.7, 0.0]])[..., None])
    noise, own = torch.randn(2, rows, generator=generator)
    data = torch.where(torch.arange(rows) % 2 == 0, -1 + np.exp(-0.7) * own, 2 + own)
    near = (torch.lerp(noise, data, 0.6) - 0.5).abs() < 0.03
    expected = (data - noise)[near].mean().item()
    assert law.velocity(torch.tensor([[0.5]]), 0.6).item() == pytest.approx(expected, abs=0.04)


def test_it_samples_each_regime():
    data = two_regimes(two_peaked, 2500)
    fitted = fitting.fit_flow(as_table(data, targets=NUDGE))
    for regime, rows in data.groupby("regime"):
        drawn, real = fitted.sample(regime, 2500), rows[["X", "Y"]].to_numpy()
        noises = ((y - np.sin(x)) / np.exp(np.tanh(x) / 2) for x, y in (drawn.T, real.T))
        assert ks_2samp(*noises).statistic < 0.06  # a normal law of that variance gives 0.11
        assert ks_2samp(drawn[:, 0], real[:, 0]).statistic < 0.06


def test_autograd_brackets_are_those_that_define_the_residual(flow):
    charts = (flow.coordinates(flow.regime_index(each), 1, POINTS) for each in ("obs", "nudge"))
    field = fields.intervention(flow, "nudge")
    probes = (fields.shift(flow, "Y"), fields.dilation(flow, "Y"))
    found = [field.bracket(probe).components(POINTS)[:, 1] for probe in probes]
    np.testing.assert_allclose(found, bracket_parts(*charts), atol=1e-8)


def test_the_field_of_a_shift_moves_its_target_alone(flow):
    np.testing.assert_allclose(fields.intervention(flow, "nudge")(POINTS), [[1, 0]] * 3, atol=0.15)
    shifts = [fields.shift(flow, name) for name in "XY"]
    np.testing.assert_allclose(shifts[0].bracket(shifts[1])(POINTS), 0, atol=1e-8)


def test_a_saved_fit_is_the_same_fit(flow, tmp_path):
    (tmp_path / "fit").write_bytes(flow_bytes(flow))
    again = load_flow(tmp_path / "fit")
    assert (again.variables, again.experiments) == (flow.variables, flow.experiments)
    np.testing.assert_array_equal(again.sample("nudge", 5), flow.sample("nudge", 5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays: arrays.pop("bias0"), "damaged"),
        (lambda arrays: arrays.update(first1=np.zeros((2, 3), np.float32)), "damaged"),
        (lambda arrays: arrays.update(last0=arrays["last0"] * np.nan), "damaged"),
        (lambda arrays: arrays.update(header=np.array([{}], dtype=object)), "damaged"),
        (lambda a: a.update(header=json.dumps({"format": "kdc flow", "version": 2})), "later"),
    ],
)
def test_a_bad_file_is_refused(change, message, tmp_path):
    change(arrays := dict(np.load(FIXTURE)))
    np.savez(tmp_path / "fit.npz", **arrays)
    with pytest.raises(kdc.InputError, match=message):
        load_flow(tmp_path / "fit.npz")


def test_the_seed_decides_the_fit_and_progress_can_stop_it():
    steps = []

    def stop_at_once(step, done):
        steps.append(step)
        return True

    fits = [small_fit(seed=seed, progress=stop_at_once) for seed in (1, 1, 2)]
    first, same, other = (each.coordinates(0, 1, POINTS).z.tolist() for each in fits)
    assert first == same != other
    assert steps == 3 * ["training flow 1 of 2", "training flow 2 of 2"]


def test_training_stops_when_held_out_rows_gain_nothing():
    shares = []
    small_fit(progress=lambda step, done: shares.append(done))
    assert len(shares) < 2 * training.CHECKS


def test_a_diverged_fit_is_an_error(monkeypatch):
    monkeypatch.setattr(fitting, "schedule", lambda *_: training.Schedule(50, 64, rate=1e4))
    with pytest.raises(training.Diverged):
        small_fit()


def test_an_unknown_device_is_named():
    with pytest.raises(kdc.InputError, match="device 'abacus'"):
        small_fit(device="abacus")
