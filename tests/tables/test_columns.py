"""Kinds of column, and what regime labels mean."""

import numpy as np
import pandas as pd
import pytest

from kdc.api.tables import as_table
from kdc.core.errors import InputError
from kdc.core.table import Column, Kind

DRAW = np.random.default_rng(0)


def read(cells, name="v", **options):
    return as_table(pd.DataFrame({"x": DRAW.normal(size=len(cells)), name: cells}), **options)


@pytest.mark.parametrize(
    ("cells", "kind", "levels"),
    [
        (DRAW.integers(0, 256, 900), Kind.REAL, ()),
        (DRAW.poisson(6, 900), Kind.COUNT, ()),
        ([0.25, 0.5, 2.5] * 30, Kind.REAL, ()),
        ([3, 1, 2] * 30, Kind.ORDINAL, ("1", "2", "3")),
        ([2.5, 0.5] * 30, Kind.BINARY, ("0.5", "2.5")),
        ([True, False] * 30, Kind.BINARY, ("False", "True")),
        (["Yes", "no", "Yes", "Y", "no"] * 9, Kind.BINARY, ("no", "Yes")),
        (["+", "-"] * 30, Kind.BINARY, ("+", "-")),
        (["high", "low", "Medium"] * 30, Kind.ORDINAL, ("low", "Medium", "high")),
        (["AA", "Aa", "aa"] * 30, Kind.CATEGORICAL, ("AA", "Aa", "aa")),
        (["None", "bus", "car"] * 30, Kind.CATEGORICAL, ("None", "bus", "car")),
        (["1", "2", "3+"] * 30, Kind.CATEGORICAL, ("1", "2", "3+")),
        (pd.Categorical([7, 8, 9] * 30), Kind.CATEGORICAL, ("7", "8", "9")),
        (pd.Categorical(list("xyz") * 9, list("zxy"), True), Kind.ORDINAL, ("z", "x", "y")),
    ],
)
def test_kinds(cells, kind, levels):
    table = read(cells)
    assert table.columns[1] == Column("v", kind, levels)
    if levels:
        assert levels[int(table.values[0, 1])] == str(cells[0])
    else:
        np.testing.assert_array_equal(table.values[:, 1], cells)


def test_declared_kinds():
    assert read([3, 1, 2] * 9, types={"V": "categorical"}).columns[1].kind is Kind.CATEGORICAL
    assert read([3, 1, 2] * 9, types={"v": "real"}).values[0, 1] == 3
    assert read(list("sml") * 9, types={"v": "s<m<l"}).columns[1].levels == ("s", "m", "l")
    assert read(range(50), types={"v": "real"}).names == ("x", "v")
    for cells, kind, message in [
        (list("sml"), "ordinal", "Give the order"),
        (list("sml"), "s<m", "row 2, column 'v': Unknown level 'l'"),
        (list("sml"), "binary", "has 3 values"),
        ([1, 2.5], "count", "row 1, column 'v': 2.5 is not a count"),
        ([1, 2], "rael", "Did you mean 'real'"),
    ]:
        with pytest.raises(InputError, match=message):
            read(cells * 9, types={"v": kind})


def test_marks_for_missing_cells():
    assert np.isnan(read([-999, *DRAW.normal(size=20)], missing=[-999]).values[0, 1])
    assert np.isnan(read(["lost", *DRAW.normal(size=20)], missing="lost").values[0, 1])


def test_a_row_of_nines_is_a_value_if_it_is_near_the_others_or_declared():
    assert read([999, *DRAW.uniform(0, 990, 20)]).values[0, 1] == 999
    assert read([999, *DRAW.normal(size=20)], types={"v": "real"}).values[0, 1] == 999


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", [*range(80), *range(60)], "numbers the rows"),
        ("Sample no.", range(3, 300, 7), "looks like ids"),
        ("day", [20240105 + 100 * (at % 12) for at in range(40)], "holds dates"),
    ],
)
def test_whole_numbers_that_label_rows(name, cells, reason):
    table = read(cells, name)
    assert table.names == ("x",) and reason in table.notes[0]


def test_picking_dropping_and_renaming(trial):
    assert as_table(trial, columns=["Site", "mg"], rename={"dose": "mg"}).names == ("mg", "site")
    assert "cells" not in as_table(trial, drop="cells").names
    with pytest.raises(InputError, match="Did you mean 'cells'"):
        as_table(trial, drop=["cell"])


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y"])
def test_dates_are_set_aside_unless_they_are_the_context(spelling):
    dates = pd.date_range("2024-01-05", periods=40).strftime(spelling)
    assert read(dates).names == ("x",)
    np.testing.assert_array_equal(read(dates, context="v").values[:, 1], range(40))


def test_a_context_may_number_the_rows_but_its_dates_must_be_clear():
    assert read(range(50), context="v").names == ("x", "v")
    with pytest.raises(InputError, match="'01/02/2024' may have its day or its month first"):
        read(["01/02/2024", "01/03/2024"] * 9, context="v")


def targets_of(labels, **options):
    frame = pd.DataFrame(DRAW.normal(size=(len(labels), 2)), columns=["X", "Y"])
    table = as_table(frame.assign(regime=labels), **options)
    assert [table.experiments[at].label for at in table.regime] == [str(each) for each in labels]
    control = None if table.control is None else table.experiments[table.control].label
    return {each.label: each.targets for each in table.experiments}, control


def test_labels_that_name_variables_target_them():
    expected = {"Control": (), "X": ("X",), "X+Y": ("X", "Y"), "drug": None}
    assert targets_of(["drug", "X+Y", "X", "Control"]) == (expected, "Control")


def test_the_control_may_be_part_of_a_label():
    assert targets_of(["ctrl", "X+ctrl"], control="ctrl")[0]["X+ctrl"] == ("X",)


def test_a_regime_that_the_targets_omit_has_unknown_targets():
    found, _ = targets_of(["obs", "X", "drug"], targets={"drug": "y"})
    assert found == {"obs": (), "X": None, "drug": ("Y",)}


def test_the_control():
    assert targets_of(["X", "Y"])[1] is None
    assert targets_of([0, 1], control=0, targets={1: ["X"]}) == ({"0": (), "1": ("X",)}, "0")
    with pytest.raises(InputError, match="--control"):
        targets_of(["obs", "control"])
    with pytest.raises(InputError, match="cannot have the target 'X'"):
        targets_of(["base", "drug"], control="base", targets={"base": ["X"]})


def test_a_regime_whose_target_is_dropped_still_changes_something():
    assert targets_of(["obs", "X"], drop=["X"])[0]["X"] is None


@pytest.mark.parametrize(
    "text",
    [
        "regime,target\nlow fat,X\nlow fat,Y\nsham run,\n",
        "\ufeffTrial 7\r\n\r\nTarget;Regime\r\nx;Low fat\r\n\r\n Y ;low fat\r\n;sham run",
        'regime,targets\nsham run,\nlow fat,"X, Y"\n',
    ],
)
def test_targets_files(text, tmp_path):
    (tmp_path / "targets.csv").write_bytes(text.encode())
    found, _ = targets_of(["obs", "low fat", "sham run"], targets=tmp_path / "targets.csv")
    assert found == {"obs": (), "low fat": ("X", "Y"), "sham run": ()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("regime,target\ndrug,XX\n", "line 2: Unknown target 'XX'. Did you mean 'X'"),
        ("regime,target\ndrugs,X\n", "line 2: Unknown regime 'drugs'. Did you mean 'drug'"),
        ("drug,X\n", "must have the header regime,target"),
    ],
)
def test_bad_targets_files(text, message, tmp_path):
    (tmp_path / "targets.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        targets_of(["obs", "drug"], targets=tmp_path / "targets.csv")


def test_a_targets_file_may_mix_words_and_numbers(tmp_path):
    (tmp_path / "targets.csv").write_text("regime,target\nhigh,X\n1,Y\n2,Y\n")
    found, _ = targets_of(["obs", "high", "1", "2"], targets=tmp_path / "targets.csv")
    assert found == {"obs": (), "high": ("X",), "1": ("Y",), "2": ("Y",)}


def test_targets_need_a_regime_column(trial):
    trial = trial.rename(columns={"regime": "arm"})
    with pytest.raises(InputError, match="--regime"):
        as_table(trial, targets={"dose": ["dose"]})
    assert "name it with --regime" in as_table(trial).notes[-1]
