"""The test for a table, by name or by the kinds of its columns."""

from dataclasses import replace

import numpy as np

from kdc.core.errors import InputError
from kdc.core.table import Kind, Table
from kdc.discovery.independence.fisher import FisherZ
from kdc.discovery.independence.gsquared import GSquared
from kdc.discovery.independence.interface import IndependenceTest
from kdc.discovery.independence.kernel import Kernel
from kdc.discovery.independence.products import Mixed
from kdc.discovery.independence.rows import Rows
from kdc.discovery.independence.scale import straightened
from kdc.io.tables.spelling import Names, listing

# Each test, and the kinds of column that it cannot take.
TESTS = {"fisher-z": (Kind.CATEGORICAL,), "g-squared": (Kind.REAL,), "mixed": (), "kernel": ()}


def independence_test(
    table: Table, name: str | None = None, seed: int = 0, within_regimes: bool = False
) -> IndependenceTest:
    """Regimes are pooled, unless every question is to be asked `within_regimes`.

    >>> cause, first, second = np.random.default_rng(0).normal(size=(3, 500))
    >>> fork = Table.observational("ABC", np.transpose([cause + first, cause, cause + second]))
    >>> test = independence_test(fork)
    >>> test.name, test(0, 2).p_value < 1e-9, test(0, 2, given=[1]).p_value > 0.05
    ('fisher-z', True, True)
    """
    scaled = straightened(table)
    if not within_regimes:
        scaled = replace(scaled, regime=np.zeros_like(table.regime))
    test = build(chosen(table, name), Rows(scaled), seed)
    test.notes = scaled.notes
    return test


def chosen(table: Table, name: str | None) -> str:
    """The mixed test is G-squared on discrete columns, until the rows are too few for a table."""
    if name is None:
        return "fisher-z" if all(column.kind is Kind.REAL for column in table.columns) else "mixed"
    name = Names(list(TESTS)).require(name, "test")
    if unfit := [column for column in table.columns if column.kind in TESTS[name]]:
        raise InputError(
            f"The test {name} cannot take {unfit[0].kind} columns: "
            f"{listing([column.name for column in unfit])}. The tests mixed and kernel can."
        )
    return name


def build(name: str, rows: Rows, seed: int) -> IndependenceTest:
    if name == "fisher-z":
        return FisherZ(rows)
    if name == "g-squared":
        return GSquared(rows)
    return Kernel(rows, seed) if name == "kernel" else Mixed(rows)
