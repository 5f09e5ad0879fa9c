"""The laws of the geometry, on generated models. Those that rest on samples take fixed seeds."""

import pytest
import sympy as sp
from hypothesis import given, settings

from kdc.testing import generate, models
from kdc.testing.generator import MECHANISMS
from tests.exact import laws

SMOOTH = ("normal", "logistic")

# Nested brackets of charts that hold integrals take seconds each.
closed_charts = models(variables=(2, 4), latents=(1, 2)) | models(
    variables=(2, 3), latents=0, mechanisms=MECHANISMS
)
ANY_CHARTS = {"variables": (2, 4), "latents": 1, "mechanisms": MECHANISMS, "noises": SMOOTH}


@pytest.mark.parametrize(
    "law",
    [
        laws.brackets_are_antisymmetric,
        laws.brackets_obey_jacobi,
        laws.brackets_equal_autograds,
        laws.first_order_obeys_continuity,
        laws.residual_is_made_of_brackets,
    ],
)
@settings(max_examples=8)
@given(closed_charts)
def test_laws_of_fields(law, example):
    law(example.model)


@pytest.mark.parametrize("seed", range(3))
def test_brackets_of_integrals_equal_autograds(seed):
    example = generate(seed, variables=2, latents=1, mechanisms="curved", interventions="shift")
    assert example.geometry.chart("X2").has(sp.Integral)
    laws.brackets_equal_autograds(example.model)


@pytest.mark.parametrize("law", [laws.ratio_follows_from_field, laws.formulas_equal_brute_force])
@settings(max_examples=8)
@given(models(**ANY_CHARTS))
def test_laws_of_ratios(law, example):
    law(example.model)


@pytest.mark.parametrize("law", [laws.ratio_has_mean_one, laws.residuals_equal_brute_force])
@pytest.mark.parametrize("seed", range(6))
def test_laws_of_means(law, seed):
    law(generate(seed, **ANY_CHARTS).model)


@settings(max_examples=6)
@given(models(mechanisms="linear", interventions="shift", regimes=1))
def test_the_ratio_of_a_linear_shift_has_exactly_the_mean_one(example):
    assert example.geometry.mean(example.geometry.ratio("e1")).exact == 1


@settings(max_examples=10)
@given(models(latents=0, mechanisms=MECHANISMS, noises=(*SMOOTH, "student"), regimes=2))
def test_every_regime_closes_when_nothing_is_hidden(example):
    assert all(example.geometry.closes(regime) for regime in example.targets)
    laws.residuals_stay_in_districts(example.model)


@settings(max_examples=10)
@given(models(variables=(3, 5), latents=2, regimes=2))
def test_residuals_stay_in_the_districts_of_the_targets(example):
    laws.residuals_stay_in_districts(example.model)
