"""Weights under which the complete rows stand for all rows.

Whether a cell is missing may depend on the other variables, but not on its own value. The chance
that a row is complete is then a product over its cells (Mohan, Pearl and Tian). Cells that go
missing together break that product, so it is recalibrated on the columns that are never missing.
"""

from collections.abc import Sequence

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.core.table import Table
from kdc.discovery.effects.sample import design_of, joined, regime_design
from kdc.discovery.regression import Shape, regression
from kdc.geometry.estimated.splines.basis import Design

LEAST_CHANCE = 0.05  # of a row being complete, against the average: it bounds any one weight
FEWEST_GAPS = 5  # fewer cannot show what they depend on


def complete_rows(table: Table, names: Sequence[str]) -> tuple[Bools, Floats]:
    """The rows that have these variables, and their weights, whose mean is 1."""
    seen = ~np.isnan(table.values)
    wanted = seen[:, [table.index(name) for name in names]]
    complete = np.asarray(wanted.all(axis=1))
    if min(complete.sum(), (~complete).sum()) < FEWEST_GAPS:
        return complete, np.ones(complete.sum())
    whole = [table.names[at] for at in np.flatnonzero(seen.all(axis=0))]
    known = joined(design_of(table, whole), regime_design(table))
    gapped = [name for name in names if name not in whole]
    partly, weights = design_of(table, gapped), np.ones(complete.sum())
    for at, name in enumerate(gapped if len(gapped) > 1 else ()):
        others = partly.select(each for each in range(len(gapped)) if each != at)
        rows = np.asarray(np.delete(wanted, names.index(name), axis=1).all(axis=1))
        present = seen[rows, table.index(name)]
        weights /= _chance(present, joined(known, others).take(rows))[present]
    usual = regression(np.log(weights), known.take(complete), Shape.ADDITIVE, select=True)
    weights /= np.exp(usual.predict()) * _chance(complete, known)[complete]
    weights = np.minimum(weights, weights.mean() / LEAST_CHANCE)
    return complete, weights / weights.mean()


def _chance(present: Bools, design: Design) -> Floats:
    if (~present).sum() < FEWEST_GAPS:
        return np.ones(design.rows)
    chance = regression(present, design, select=True).predict()
    return chance.clip(LEAST_CHANCE * float(present.mean()))
