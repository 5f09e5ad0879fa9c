"""The conditional mass function of a discrete variable, as a chain of logistic regressions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.geometry.estimated.splines.basis import Design, Term
from kdc.geometry.estimated.splines.regression import Regression, logistic
from kdc.geometry.estimated.splines.selection import Growth, regress

MOST_SPLITS = 20  # states rarer than so many others are taken as one
LEAST_ROWS = 10  # for a split after the first


class Split(NamedTuple):
    """The log odds of a state against all rarer ones, fitted on the rows that have one of them."""

    state: float
    rows: Bools
    fit: Regression


def fit_splits(
    response: Floats, design: Design, growth: Growth, terms: Sequence[Term] = ()
) -> list[Split]:
    states, counts = np.unique(response, return_counts=True)
    left, splits = np.ones(design.rows, dtype=np.bool_), []
    for state in states[np.argsort(-counts)[:-1][:MOST_SPLITS]]:
        fit = regress(design.take(left), logistic(response[left] == state), growth, terms)
        splits.append(Split(state, left, fit))
        left = left & (response != state)
        if left.sum() < LEAST_ROWS:
            break
    return splits


def log_mass(splits: Sequence[Split], response: Floats, design: Design) -> Floats:
    total, left = np.zeros(design.rows), np.ones(design.rows, dtype=np.bool_)
    for state, _, fit in splits:
        odds, occurred = fit.predict(design)[0], response == state
        total -= left * np.logaddexp(0, np.where(occurred, -odds, odds))
        left &= ~occurred
    return total
