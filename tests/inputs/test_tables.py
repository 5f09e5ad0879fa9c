"""Awkward tables."""

import tracemalloc
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import kdc

CHAIN = {frozenset("ab"), frozenset("bc")}
TEST_BASED = ["bridge", "pc", "fci"]


def adjacent(result):
    return {frozenset((edge.source, edge.target)) for edge, _ in result.edges()}


def graph(result):
    return {
        (*sorted((e.source, e.target)), m)
        if m in ("---", "<->", "o-o")
        else (e.source, e.target, m)
        for e, m in result.edges()
    }


def notes(result):
    return " ".join(result.notes)


def test_a_constant_column_is_set_aside(base, method):
    result = kdc.discover(base.assign(flat=3), method=method)
    assert adjacent(result) == CHAIN
    assert "Set aside flat: constant" in notes(result)


def test_a_column_may_be_constant_in_one_regime(base, method):
    forced = base.assign(b=1.0, c=1 + base.c - base.b, a=base.a.to_numpy()[::-1])
    result = kdc.discover({"obs": base, "b": forced}, method=method)
    assert adjacent(result) == CHAIN and not result.set_aside


@pytest.mark.parametrize(("name", "formula"), [("d", "2 * a"), ("s", "a + b")])
def test_an_exact_relation_is_named_in_any_column_order(name, formula, base, method):
    frame = base.assign(**{name: base.eval(formula)})
    for order in list(permutations(frame))[:: 1 if method == "pc" else 7]:
        result = kdc.discover(frame[list(order)], method=method)
        assert f"{name} = {formula.replace('* ', '')}" in notes(result)
        assert adjacent(result) == CHAIN


def test_blank_cells(base, method):
    blanked = base.mask(np.random.default_rng(1).random(base.shape) < 0.1)
    result = kdc.discover(blanked, method=method)
    assert adjacent(result) == CHAIN
    assert f"{len(blanked.dropna())} rows are complete" in notes(result)


@pytest.mark.parametrize("method", TEST_BASED)
def test_blank_cells_in_fifty_columns(base, method):
    draw = np.random.default_rng(2)
    wide = base.join(pd.DataFrame(draw.normal(size=(500, 47))).add_prefix("noise"))
    blanked = wide.mask(draw.random(wide.shape) < 0.1)
    assert len(blanked.dropna()) < 10
    found = adjacent(kdc.discover(blanked, method=method))
    assert {pair for pair in found if pair < set("abc")} == CHAIN
    assert len(found) < 25  # of 1,225 pairs, tested at a level of about 1%


@pytest.mark.parametrize("method", TEST_BASED)
def test_columns_never_observed_together(base, method):
    base.loc[:249, "a"] = base.loc[250:, "c"] = np.nan
    result = kdc.discover(base, method=method)
    assert adjacent(result) == CHAIN
    assert "Untestable" in notes(result) and "a with c" in notes(result)
    assert "Untestable" in str(result.explain("c", "a"))


@pytest.mark.parametrize("method", TEST_BASED)
def test_text_yes_no_and_ordinal_columns(base, method):
    blur = np.random.default_rng(3).normal(0, 0.5, (3, 500))
    frame = base.assign(
        colour=pd.cut(base.a + blur[0], [-9, -0.4, 0.4, 9], labels=["red", "blue", "tan"]).astype(
            str
        ),
        smoker=np.where(base.b + blur[1] > 0, "yes", "no"),
        grade=pd.cut(base.c + blur[2], [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"]).astype(
            str
        ),
    )
    result = kdc.discover(frame, method=method)
    assert result.nodes == tuple(frame)
    leaves = {frozenset(pair) for pair in [("a", "colour"), ("b", "smoker"), ("c", "grade")]}
    assert adjacent(result) == CHAIN | leaves


def test_ids_and_dates_are_named_and_set_aside(base):
    frame = base.assign(
        n=np.random.default_rng(4).permutation(500),
        tube=[f"T{row}" for row in range(500)],
        patient_id=np.arange(500) // 2 * 7,
        day=pd.date_range("2024-01-01", periods=500).strftime("%d.%m.%Y"),
    )
    result = kdc.discover(frame, method="pc")
    assert result.nodes == tuple("abc")
    assert all(f"Set aside {name}:" in notes(result) for name in frame.columns[3:])


def test_a_stray_word_among_numbers(base):
    frame = base.astype(object)
    frame.loc[17, "b"] = "oops"
    with pytest.raises(kdc.InputError, match="row 17, column 'b': 'oops'"):
        kdc.discover(frame)
    assert adjacent(kdc.discover(frame, missing=["oops"], method="pc")) == CHAIN


def test_few_rows(method):
    values = np.random.default_rng(5).normal(size=(12, 12))
    with pytest.raises(kdc.InputError, match=r"8 rows are too few .* 12 variables"):
        kdc.discover(values[:8], method=method)
    try:
        assert "12 rows for 12 variables" in notes(kdc.discover(values, method=method))
    except kdc.InputError as refusal:
        assert "rows" in str(refusal)


def test_a_regime_of_three_rows(base, method):
    result = kdc.discover(base.assign(regime=["b"] * 3 + ["obs"] * 497), method=method)
    assert adjacent(result) == CHAIN
    assert "fewer than 5 rows to test: b (3)" in notes(result)


def test_units_and_orders_change_nothing(base, method):
    expected = graph(kdc.discover(base, method=method))
    for frame in (
        base.assign(b=base.b * 1000),
        base.assign(b=base.b + 1e9),
        base[["c", "a", "b"]],
        base.sample(frac=1, random_state=0),
        base.sort_values("b"),
    ):
        assert graph(kdc.discover(frame, method=method)) == expected


@pytest.mark.parametrize("method", TEST_BASED)
def test_skewed_values_do_as_well_as_their_logs(base, method):
    raw = np.exp(2 * base)
    assert adjacent(kdc.discover(raw, method=method)) == CHAIN
    assert (
        adjacent(
            kdc.discover(
                np.random.default_rng(6).poisson(200 * raw), names=list("abc"), method=method
            )
        )
        == CHAIN
    )


def test_a_nonlinear_test_on_many_rows_builds_no_square_matrix():
    rows = 50_000
    a, noise = np.random.default_rng(7).normal(size=(2, rows))
    frame = pd.DataFrame({"a": a, "b": a**2 + noise, "c": np.sin(a) + noise[::-1]})
    tracemalloc.start()
    try:
        result = kdc.discover(frame, method="pc", test="kernel")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert frozenset("ab") in adjacent(result)
    assert peak < rows**2 / 4  # a quarter of a byte for each pair of rows


def test_tests_that_contradict_each_other():
    """a -> b <-> c <- d needs a hidden cause, so both colliders cannot stand in a DAG."""
    a, d, hidden, *noise = np.random.default_rng(8).normal(size=(5, 3000))
    frame = pd.DataFrame({"a": a, "b": a + hidden + noise[0], "c": d + hidden + noise[1], "d": d})
    result = kdc.discover(frame, method="pc")
    assert len(result.graph.order) == 4 and len(list(result.edges())) == 3
    assert result.details["conflicts"]
