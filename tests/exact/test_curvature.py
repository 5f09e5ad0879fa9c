import numpy as np
import pytest
import sympy as sp

from kdc.geometry.exact import Undefined
from tests.exact.building import HIDDEN, geometry, shipped


def factor_model(loadings, wrap="{}"):
    latents = [f"latent L{j}: Real ~ Normal(0, 1)" for j in range(loadings.shape[1])]
    terms = [[f"{w} * " + wrap.format(f"L{j}") for j, w in enumerate(row) if w] for row in loadings]
    visible = [f"X{i}: Real ~ Normal({' + '.join(row)}, 1)" for i, row in enumerate(terms)]
    return geometry(" ".join(latents + visible))


@pytest.mark.parametrize("latents", [1, 2, 3])
def test_normal_curvature_is_minus_the_precision_and_counts_the_latents(latents):
    loadings = np.random.default_rng(latents).integers(1, 9, (7, latents))
    found = factor_model(loadings).curvature()
    precision = np.linalg.inv(np.eye(7) + loadings @ loadings.T)
    expected = np.diag(np.diag(precision)) - precision
    np.testing.assert_allclose(np.array(found.matrix, dtype=float), expected, atol=1e-12)
    assert found.rank.exact == latents


def test_quadrature_agrees_with_the_closed_form():
    loadings = np.array([[1], [2], [1]])
    exact = factor_model(loadings).curvature()
    numeric = factor_model(loadings, "(relu({0}) - relu(-{0}))").curvature()
    for pair, entry in numeric.entries.items():
        assert entry.value == pytest.approx(exact.entries[pair].value, abs=entry.margin)
    assert (numeric.rank.value, numeric.rank.exact) == (1, None)


def test_a_triangle_has_rank_one_unless_its_signs_forbid_it():
    pairs = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1]])
    assert factor_model(pairs).curvature().rank.exact == 1
    assert factor_model(np.array([[1, 1, 0], [1, 0, 1], [0, 1, -1]])).curvature().rank.exact == 2


def test_symbolic_entries_and_separate_districts():
    fork = shipped("fork")
    a, b, _ = fork.parameters
    assert fork.curvature().matrix == a * b / (a**2 + b**2 + 1) * sp.Matrix([[0, 1], [1, 0]])
    assert fork.curvature().rank.exact is None  # it is 0 where a is
    apart = geometry(f"{HIDDEN} X: Real ~ Normal(L, 1) Y: Real ~ Normal(X, 1)").curvature()
    assert (apart["X", "Y"].exact, apart.rank.exact) == (0, 0)


def test_the_papers_fork_is_flat_though_it_does_not_close():
    entry = shipped("circle").curvature()["X", "Y"]
    assert abs(entry.value) <= entry.error < 0.005


def test_curvature_needs_additive_mechanisms():
    with pytest.raises(Undefined, match="additive"):
        shipped("chain").curvature()
