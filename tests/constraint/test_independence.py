"""Each test keeps its level, has power, and agrees with a plain computation of its statistic."""

import tracemalloc
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from benchmarks import independence_models as models
from benchmarks.studies.independence import p_values
from kdc.core.errors import InputError
from kdc.core.table import Column, Kind, Table
from kdc.discovery.independence.choice import TESTS, independence_test

SUITED = pytest.mark.parametrize(
    ("test", "model"), models.SUITED, ids=lambda value: getattr(value, "__name__", value)
)
TABLE_FOR = dict.fromkeys(TESTS, models.linear) | {"g-squared": models.categorical}


def draw(model, rows=400, link=0.15):
    return model(np.random.default_rng(0), rows, link)


def of_kind(kind, *columns):
    table = Table.observational("abcdef"[: len(columns)], np.column_stack(columns) * 1.0)
    return replace(table, columns=tuple(Column(name, kind) for name in table.names))


@SUITED
def test_p_values_are_uniform_under_independence(test, model):
    found = p_values(test, model, 500, link=0, tables=150)
    assert stats.kstest(found, "uniform").statistic < 0.16
    assert np.count_nonzero(found < 0.05) <= stats.binom.isf(0.001, len(found), 0.05)


@SUITED
def test_a_link_is_found(test, model):
    assert (p_values(test, model, 500, link=0.5, tables=10) < 0.01).sum() >= 9


def test_fisher_z_is_the_correlation_of_residuals_on_the_complete_rows():
    table = draw(models.gappy)
    values = table.values[~np.isnan(table.values).any(axis=1)]
    given = np.column_stack([np.ones(len(values)), values[:, 2:]])
    left = values[:, :2] - given @ np.linalg.lstsq(given, values[:, :2])[0]
    correlation = abs(np.corrcoef(left.T)[0, 1])
    p_value = 2 * stats.norm.sf(np.arctanh(correlation) * np.sqrt(len(values) - 6))
    assert independence_test(table)(0, 1, [2, 3, 4]) == pytest.approx((p_value, correlation))


def test_g_squared_is_the_sum_of_the_strata_s_likelihood_ratios():
    first, second, given = np.random.default_rng(0).integers([[2], [4], [3]], size=(3, 5000))
    tables = (
        stats.contingency.crosstab(first[given == at], second[given == at]) for at in range(3)
    )
    statistic = sum(stats.chi2_contingency(each.count, lambda_=0).statistic for each in tables)
    found = independence_test(of_kind(Kind.CATEGORICAL, first, second, given))(0, 1, [2])
    assert found.p_value == pytest.approx(stats.chi2.sf(statistic, 9), rel=0.01)


@pytest.mark.parametrize("name", TESTS)
def test_questions_in_a_batch_get_the_answers_they_get_alone(name):
    table = draw(TABLE_FOR[name])
    questions = [
        (a, b, given)
        for a, b in combinations(range(4), 2)
        for size in range(3)
        for given in combinations(sorted({0, 1, 2, 3} - {a, b}), size)
    ]
    together, alone = independence_test(table, name), independence_test(table, name)
    expected = [alone(b, a, given[::-1]) for a, b, given in questions]
    assert np.allclose(together.ask(questions * 2), expected * 2)
    assert together.count == len(questions)


def test_the_precision_matrix_answers_as_single_tests_do():
    test = independence_test(draw(models.regimes), within_regimes=True)
    singly = [test(a, b, {0, 1, 2, 3, 4} - {a, b}) for a, b in combinations(range(5), 2)]
    assert np.allclose(test.given_the_rest(range(5)), singly, atol=1e-6)


@pytest.mark.parametrize("name", TESTS)
def test_units_and_the_order_of_rows_change_nothing(name):
    table = draw(TABLE_FOR[name])
    before = table.values.copy()
    moved = replace(table, values=table.values[::-1] * 1000 + 1e6)
    first, second = (independence_test(each, name)(0, 1, [2, 3]) for each in (table, moved))
    assert first == pytest.approx(second, rel=1e-3)
    assert np.array_equal(table.values, before)


@pytest.mark.parametrize("name", TESTS)
def test_columns_that_are_never_seen_together_are_untestable(name):
    table = draw(TABLE_FOR[name])
    table.values[:200, 0] = table.values[200:, 1] = np.nan
    test = independence_test(table, name)
    assert [test(0, 1).testable, test(0, 2).testable, test.untestable] == [False, True, 1]


@pytest.mark.parametrize("name", ["fisher-z", "mixed", "kernel"])
def test_a_dependence_that_changes_sign_between_regimes_is_found(name):
    table = draw(models.regimes, link=0)
    table.values[:, 1] = table.values[:, 2] * (-1) ** table.regime / 2 + table.values[::-1, 3]
    assert independence_test(table, name, within_regimes=True)(1, 2).p_value < 1e-6


@pytest.mark.parametrize("partner", [Kind.ORDINAL, Kind.REAL])
def test_numbered_states_need_no_trend(partner):
    rng = np.random.default_rng(0)
    state = rng.integers(3, size=600)
    other = np.rint(rng.normal(state == 1)).clip(-1, 1)
    table = of_kind(Kind.ORDINAL, state, other)
    table = replace(table, columns=(table.columns[0], Column("b", partner)))
    assert independence_test(table, "fisher-z")(0, 1).p_value > 0.01
    assert independence_test(table)(0, 1).p_value < 1e-6


def test_an_order_adds_power():
    table = draw(models.ordinal, rows=1000, link=0.12)
    nominal = of_kind(Kind.CATEGORICAL, *table.values.T)
    ordered, unordered = (independence_test(each)(0, 1, [2]).p_value for each in (table, nominal))
    assert ordered < 0.01 < unordered


def test_a_thin_table_finds_dependence_but_not_independence():
    rng = np.random.default_rng(0)
    given = rng.integers(30, size=300)
    first, second = (given + rng.integers(2, size=(2, 300))) % 3
    copy = np.where(rng.random(300) < 0.9, first, second)
    test = independence_test(of_kind(Kind.CATEGORICAL, first, second, copy, given), "g-squared")
    assert test(0, 2, [3]).p_value < 1e-6
    assert not test(0, 1, [3]).testable


def test_too_many_cells_leave_the_question_to_a_regression():
    table = of_kind(Kind.CATEGORICAL, *np.random.default_rng(0).integers(6, size=(4, 300)))
    assert not independence_test(table, "g-squared")(0, 1, [2, 3]).testable
    assert independence_test(table)(0, 1, [2, 3]).p_value > 0.01


@pytest.mark.parametrize("multiplied", [False, True])
def test_logarithms_are_taken_only_where_effects_multiply(multiplied):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(2000, 3)) if multiplied else rng.exponential(size=(2000, 3))
    chain = np.exp(noise.cumsum(axis=1)) if multiplied else noise.cumsum(axis=1)
    test = independence_test(Table.observational("abc", chain))
    assert test(0, 2, [1]).p_value > 0.01
    assert bool(test.notes) == multiplied


def test_the_kernel_test_needs_memory_linear_in_the_rows():
    table = draw(models.curved, rows=50_000, link=0.1)
    tracemalloc.start()
    outcome = independence_test(table, "kernel")(0, 1, [2, 3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome.p_value < 1e-9
    assert peak < 50_000 * 8 * 400


def test_a_test_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match="fisher-z cannot take categorical columns: b"):
        independence_test(draw(models.mixed), "fisher-z")
    with pytest.raises(InputError, match="Did you mean 'kernel'"):
        independence_test(draw(models.mixed), "kernal")
