"""The shared parts, against independent truth."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from kdc.discovery.functional.noise import dependence, negentropy, views
from kdc.discovery.functional.orders import OrderSearch, cliques, closure
from kdc.discovery.hsic import Embedding, hsic, kernel_features
from kdc.discovery.problem import Budget
from kdc.discovery.regression import Shape, regression


def embed(values):
    features = kernel_features(values[:, None] - values.mean(), rank=12, width=values.std())
    return Embedding.of(features - features.mean(axis=1, keepdims=True))


def test_hsic_agrees_with_the_full_kernel_matrices():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    y = np.abs(x) + noise

    def centred_kernel(values):
        kernel = np.exp(-(np.subtract.outer(values, values) ** 2) / (2 * values.var()))
        return kernel - kernel.mean(axis=0) - kernel.mean(axis=1)[:, None] + kernel.mean()

    exact = (centred_kernel(x) * centred_kernel(y)).sum() / len(x)
    assert hsic(embed(x), embed(y)).statistic == pytest.approx(exact, rel=0.01)


def test_hsic_has_uniform_p_values():
    pairs = np.random.default_rng(0).exponential(size=(300, 2, 200))
    p_values = [hsic(embed(x), embed(y)).p_value for x, y in pairs]
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.09


@pytest.mark.parametrize("blank", [0, 0.4])
def test_a_fitted_residual_has_uniform_p_values(blank):
    rng, p_values = np.random.default_rng(0), []
    for x, noise in rng.uniform(-1, 1, (300, 2, 400)):
        x[rng.random(400) < blank] = np.nan
        seen = ~np.isnan(x)
        residual = noise - np.polyval(np.polyfit(x[seen], noise[seen], 1), x)
        p_values.append(dependence(views(x - np.nanmean(x)), views(residual)).p_value)
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_negentropy_agrees_with_a_closed_form():
    """Blurring leaves Laplace noise a little nearer to normal than it is."""
    exact = np.log(2 * np.pi * np.e * 2) / 2 - np.log(2 * np.e)
    assert 0.6 * exact < negentropy(np.random.default_rng(0).laplace(size=50_000)) < exact


def test_regression_recovers_a_chance():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(5000, 1))
    outcome = rng.random(5000) < stats.logistic.cdf(2 * inputs[:, 0])
    chances = regression(outcome, inputs, Shape.LINEAR).predict(np.array([[-1.0], [0.5]]))
    assert chances == pytest.approx(stats.logistic.cdf([-2, 1]), abs=0.03)


class Unused:
    inputs = ()


@pytest.mark.parametrize("seed", range(5))
def test_the_order_search_finds_the_best_order_that_knowledge_allows(seed):
    rng, mechanism = np.random.default_rng(seed), Unused()
    ranks = rng.permutation(5)
    gains = (ranks[:, None] < ranks) * rng.uniform(1, 2, (5, 5))
    precedes = np.zeros((5, 5), dtype=bool)
    precedes[ranks.argmax(), ranks.argmin()] = True

    def fit(variable, earlier):
        return mechanism, gains[list(earlier), variable].sum()

    search = OrderSearch(fit, ~np.eye(5, dtype=bool), precedes, range(5)).climb(Budget())
    orders = [o for o in permutations(range(5)) if not np.tril(precedes[np.ix_(o, o)]).any()]
    assert tuple(search.order) in orders
    assert search.score == pytest.approx(np.triu(gains[np.ix_(search.order, search.order)]).sum())
    assert search.score > 0.85 * max(np.triu(gains[np.ix_(o, o)]).sum() for o in orders)


def test_closure_and_cliques():
    chain = np.eye(4, k=1, dtype=bool)
    assert (closure(chain) == np.triu(np.ones((4, 4)), 1)).all()
    joined = chain | chain.T | np.eye(4, k=2, dtype=bool) | np.eye(4, k=-2, dtype=bool)
    assert list(cliques(joined, 3)) == [(0, 1, 2), (1, 2, 3)]
