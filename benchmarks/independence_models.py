"""Tables whose first two columns are independent given the rest, until a link is put between them.

Each model takes a generator, the rows and the strength of that link.
"""

from dataclasses import replace

import numpy as np

from kdc.core.table import Column, Experiment, Kind, Table

REAL, COUNT, BINARY, ORDINAL, CATEGORICAL = Kind


def _table(*columns):
    """Of (kind, values) pairs."""
    values = np.column_stack([values for _, values in columns]).astype(float)
    table = Table.observational("abcdef"[: len(columns)], values)
    kinds = (Column(name, kind) for name, (kind, _) in zip(table.names, columns, strict=True))
    return replace(table, columns=tuple(kinds))


def _states(rng, scores):
    return (scores + rng.gumbel(size=scores.shape)).argmax(axis=-1)


def linear(rng, rows, link):
    given, first, second = rng.normal(size=(rows, 3)), *rng.normal(size=(2, rows))
    first, second = first + given.sum(axis=1), second + link * first + given @ [1, -1, 0.5]
    return _table(*((REAL, each) for each in (first, second, *given.T)))


def gappy(rng, rows, link):
    table = linear(rng, rows, link)
    return replace(table, values=np.where(rng.random((rows, 5)) < 0.1, np.nan, table.values))


def regimes(rng, rows, link):
    """Each of four regimes shifts and scales every column."""
    table, regime = linear(rng, rows, link), np.arange(rows) % 4
    values = table.values * rng.uniform(0.5, 2, (4, 5))[regime] + rng.normal(0, 2, (4, 5))[regime]
    return Table(table.columns, values, regime, tuple(map(Experiment, "wxyz")), None)


def counts(rng, rows, link):
    given = rng.poisson(3, rows)
    first = rng.poisson(1 + given)
    second = rng.poisson(2 + given + link * first)
    return _table((COUNT, first), (COUNT, second), (COUNT, given))


def categorical(rng, rows, link):
    """Three states each, and 9 strata of which some are thin."""
    given = rng.choice(3, (2, rows), p=[0.6, 0.3, 0.1])
    stratum, scores = given[0] * 3 + given[1], rng.normal(size=(2, 9, 3))
    first = _states(rng, scores[0, stratum])
    second = _states(rng, scores[1, stratum] + 4 * link * np.eye(3)[[1, 2, 0]][first])
    return _table(*((CATEGORICAL, each) for each in (first, second, *given)))


def ordinal(rng, rows, link):
    """Five grades each."""
    given, first, second = rng.integers(5, size=rows), *rng.normal(size=(2, rows))
    graded = (np.rint(given / 2 + 1 + each).clip(0, 4) for each in (first, second + link * first))
    return _table(*((ORDINAL, each) for each in (*graded, given)))


def mixed(rng, rows, link):
    """A number and a category, given another number and a yes or no."""
    number, answer, noise = rng.normal(size=rows), rng.integers(2, size=rows), rng.normal(size=rows)
    scores = np.outer(number, [1, 0, -1]) + np.outer(answer, [0, 1, 0])
    state = _states(rng, scores)
    first = np.tanh(number) + answer + noise + 2 * link * (state == 1)
    return _table((REAL, first), (CATEGORICAL, state), (REAL, number), (BINARY, answer))


def curved(rng, rows, link):
    """The given variables interact, and the link has no linear part."""
    one, other, first, second = rng.normal(size=(4, rows))
    second = second + link * first**2 + np.sin(one) * other + np.abs(other)
    first = first + one * other + np.tanh(2 * one)
    return _table(*((REAL, each) for each in (first, second, one, other)))


SUITED = [
    ("fisher-z", linear),
    ("fisher-z", gappy),
    ("fisher-z", regimes),
    ("g-squared", categorical),
    ("mixed", ordinal),
    ("mixed", counts),
    ("mixed", mixed),
    ("mixed", gappy),
    ("mixed", regimes),
    ("kernel", linear),
    ("kernel", regimes),
    ("kernel", counts),
    ("kernel", mixed),
    ("kernel", curved),
]
