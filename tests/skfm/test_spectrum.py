"""The spectral step on disturbances whose curvature is known."""

import numpy as np
import pytest

import kdc
from kdc.discovery.skfm.curvature import information
from kdc.discovery.skfm.spectrum import districts


def spectrum(values, arrows=()):
    """As if every pair were confounded, so that the rank alone gives the count."""
    count = values.shape[1]
    joined, bows = ~np.eye(count, dtype=bool), np.zeros((count, count), dtype=bool)
    for pair in arrows:
        bows[pair] = True
    (district,) = districts(values, joined, bows, 0.01, np.random.default_rng(0))
    return district


def factors(loadings, rows=2000, seed=0):
    rng, loadings = np.random.default_rng(seed), np.array(loadings)
    hidden = rng.normal(size=(rows, len(loadings)))
    return hidden @ loadings + rng.normal(size=(rows, loadings.shape[1])), hidden


@pytest.mark.parametrize("count", range(4))
def test_the_rank_counts_linear_latents(count):
    loadings = np.kron(np.eye(3), [0.8, -0.7, 0.9, 0.6])[:count]
    ranks = [spectrum(factors(loadings, 1000, seed)[0]).loadings.shape[1] for seed in range(3)]
    assert ranks == [count] * 3


def test_loadings_scores_and_the_curvature_of_one_latent():
    true = np.array([1.0, -0.7, 0.5, 0.8])
    values, hidden = factors([true], 8000)
    values[:500, 0], values[500] = np.nan, np.nan
    found = spectrum(values)
    revealed = true @ true / (1 + true @ true)
    np.testing.assert_allclose(found.loadings[:, 0], true, atol=0.06)
    exact = (np.outer(true, true) - np.diag(true**2)) / (1 + true @ true)
    np.testing.assert_allclose(found.curvature, exact, atol=0.025)
    assert found.eigenvalues[0] > found.thresholds[0] > found.eigenvalues[1]
    closeness = np.corrcoef(found.scores[501:, 0], hidden[501:, 0])[0, 1]
    assert closeness**2 == pytest.approx(revealed, abs=0.02)
    assert np.isnan(found.scores[:, 0]).nonzero()[0].tolist() == [500]


def test_the_curvature_of_a_latent_that_is_not_normal_is_the_exact_one():
    spec = """model Switch {
      latent L: Bool ~ Bernoulli(1/2)
      X: Real ~ Normal(match L {true: 1, false: -1}, 1)
      Y: Real ~ Normal(match L {true: 1, false: -1}, 1)
    }"""
    values = kdc.parse(spec).sample(rows=20_000, seed=0)[["X", "Y"]].to_numpy()
    louis = np.mean(1 - np.tanh(values.sum(axis=1)) ** 2)  # the mean posterior variance of L
    found = -information(values, np.random.default_rng(0)).estimate[0, 1]
    assert found == pytest.approx(louis, abs=0.04)
    assert louis < 1 / 3 - 0.08  # which is what lines alone would give


def test_two_latents_with_a_child_in_common_are_not_one():
    assert spectrum(factors([[1, 1, 0], [0, 1, 1]], 4000)[0]).loadings.shape[1] == 2


def test_a_triangle_of_latents_looks_like_one():
    assert len(spectrum(factors([[1, 1, 0], [0, 1, 1], [1, 0, 1]])[0]).children) == 1


def test_a_wrong_slope_in_a_bow_adds_no_latent():
    values, _ = factors([[1, 1, 1, 1, 1]], 4000)
    values[:, 1] += 0.6 * values[:, 0]
    assert [spectrum(values, bow).loadings.shape[1] for bow in ([], [(0, 1)])] == [2, 1]


def test_the_circle_has_no_curvature_and_still_counts_one():
    angle, *noises = np.random.default_rng(0).normal(size=(3, 4000))
    found = spectrum(np.transpose([np.sin(angle), np.cos(angle)]) + np.transpose(noises) / 2)
    assert abs(found.curvature[0, 1]) < 0.2
    assert (found.loadings.size, found.children) == (0, [[0, 1]])
    assert np.isnan(found.scores).all()
