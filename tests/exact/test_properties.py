"""The laws of the geometry, on generated models."""

import pytest
from hypothesis import given, settings

from kdc.testing import models
from kdc.testing.generator import MECHANISMS
from tests.exact import laws

CLOSED = ("linear", "additive", "heteroscedastic")
SMOOTH = ("normal", "logistic")

closed_charts = models(variables=(2, 3), latents=1, mechanisms=CLOSED)
any_charts = models(variables=(2, 4), latents=1, mechanisms=MECHANISMS, noises=SMOOTH)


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


@pytest.mark.parametrize(
    "law",
    [
        laws.ratio_follows_from_field,
        laws.ratio_has_mean_one,
        laws.formulas_equal_brute_force,
        laws.residuals_equal_brute_force,
    ],
)
@settings(max_examples=8)
@given(any_charts)
def test_laws_of_ratios_and_residuals(law, example):
    law(example.model)


@settings(max_examples=10)
@given(models(latents=0, mechanisms=MECHANISMS, noises=(*SMOOTH, "student"), regimes=2))
def test_every_regime_closes_when_nothing_is_hidden(example):
    assert all(example.geometry.closes(regime) for regime in example.targets)
    laws.residuals_stay_in_districts(example.model)


@settings(max_examples=10)
@given(models(variables=(3, 5), latents=2, regimes=2))
def test_residuals_stay_in_the_districts_of_the_targets(example):
    laws.residuals_stay_in_districts(example.model)
