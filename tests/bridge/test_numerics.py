"""The compiled loops, against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdc.core.table import Column, Experiment, Table
from kdc.discovery.bridge.gram.basis import expand
from kdc.discovery.bridge.gram.blankets import Neighbourhood
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.scatter import NARROW, gram_of
from kdc.discovery.bridge.gram.stepwise import Selection, block_costs

seeds = st.integers(0, 2**32)


@given(seeds, st.sampled_from([1, 3, 4, 5, 18, NARROW + 1]), st.sampled_from([1, 7, 2049]))
def test_gram_matrices(seed, columns, rows):
    rng = np.random.default_rng(seed)
    terms, weights = rng.normal(size=(columns, rows)).astype("f"), rng.random(rows).astype("f")
    exact = terms.astype(float) * weights @ terms.T
    assert np.allclose(gram_of(terms, weights), exact, atol=1e-5 * rows)


@given(seeds, st.integers(1, 12))
def test_a_basis_is_orthonormal_and_no_larger_than_the_values_allow(seed, levels):
    values = np.random.default_rng(seed).permutation(np.linspace(-2, 3, levels).repeat(40))
    terms = expand(np.append(values, np.nan).astype("f"), 6)
    assert len(terms) == min(levels - 1, 6)
    assert np.allclose(terms @ terms.T / len(values), np.eye(len(terms)), atol=1e-2)
    assert not terms[:, -1].any()


def regression(seed, responses):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(400, 9)) + rng.normal(size=(400, 1))
    slopes = rng.normal(size=(9, responses)) * np.array([1, 1, 0, 0, 0, 0, 1, 0, 0])[:, None]
    both = np.hstack([inputs, inputs @ slopes + rng.normal(size=(400, responses))])
    starts = np.array([0, 3, 6, 9])
    costs = block_costs(np.full(3, 6.0), starts, responses, 400.0)
    return both, Selection(both.T @ both, starts, costs, 400.0).climb()


def direct_score(both, selection, sizes):
    taken = [start + at for start, size in zip((0, 3, 6), sizes, strict=True) for at in range(size)]
    left = both[:, 9:] - both[:, taken] @ np.linalg.lstsq(both[:, taken], both[:, 9:])[0]
    return -200 * np.log((left**2).mean(axis=0)).sum() - selection.costs[range(3), sizes].sum()


@given(seeds, st.integers(1, 3))
def test_a_climb_ends_at_a_local_optimum_of_least_squares(seed, responses):
    both, found = regression(seed, responses)
    taken = found.columns()
    slopes = np.linalg.lstsq(both[:, taken], both[:, 9:])[0]
    assert np.allclose(found.coefficients()[:, taken], slopes.T, atol=1e-3)
    reached = direct_score(both, found, found.sizes)
    assert found.score == pytest.approx(reached, abs=0.5)
    for block in range(3):
        for size in range(4):
            sizes = found.sizes.copy()
            sizes[block] = size
            assert direct_score(both, found, sizes) < reached + 0.1


@given(seeds)
def test_a_block_that_is_ruled_out_leaves_no_trace(seed):
    both, found = regression(seed, 1)
    rival = found.without([0])
    assert rival.sizes[0] == 0
    assert rival.score == pytest.approx(direct_score(both, found, rival.sizes), abs=0.5)


def test_copies_of_columns_explain_nothing_more():
    rng = np.random.default_rng(0)
    base = rng.normal(size=(6, 20_000))
    terms = np.vstack([base, rng.normal(size=(40, 6)) @ base, base[0] + rng.normal(size=20_000)])
    gram, starts = gram_of(terms.astype("f"), np.ones(20_000, "f")), np.arange(47)
    found = Selection(gram, starts, block_costs(np.zeros(46), starts, 1, 2e4), 2e4).climb()
    assert found.noise()[0] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("inside", [False, True])
def test_a_local_gram_matrix_is_that_of_its_own_rows(inside):
    rng, regime = np.random.default_rng(0), np.repeat([0, 1, 2], [300, 60, 80])
    values = rng.normal(size=(440, 3)) + regime[:, None]
    sample = Sample(Table(tuple(map(Column, "abc")), values, regime, tuple(map(Experiment, "xyz"))))
    around = Neighbourhood(sample, 1, [2, 0], np.array([False, True, False]), 0.0, inside)
    terms = sample.coarse.terms[around.columns][:, (regime == 1) == inside]
    assert np.allclose(around.gram, np.cov(terms, bias=True) * terms.shape[1], atol=0.01)
