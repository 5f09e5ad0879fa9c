"""Regressions that serve an estimate, and so lean towards too many terms and not too few.

What a fit misses of a confounder is bias, which no interval shows. A term too many is only noise.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, islice, product

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.regression import Fit
from kdc.geometry.estimated.axis import Axis
from kdc.geometry.estimated.splines.basis import Design, Input, Term
from kdc.geometry.estimated.splines.regression import logistic, squares
from kdc.geometry.estimated.splines.selection import Growth, regress

ROWS_PER_FEATURE = 10  # of those that are in unasked; they then add about a tenth to the variance
ROWS_PER_LOGISTIC_FEATURE = 25  # a yes or no says less than a number
MOST_FEATURES = 100
FINEST = 2  # eight knots: a wave with no coarse trend still shows, and then grows finer
MOST_THRESHOLDS = 4
CLEAR_JUMP = 25.0  # five standard errors, since it is the best of very many places
LEAST_SIDE = 0.02  # of the rows, on either side of a threshold


def nuisance(response: Floats | Bools, design: Design, products: bool = True) -> Fit:
    """Least squares, or logistic regression if the response is an array of booleans."""
    values = response.astype(np.float64)
    axis = None if response.dtype == np.bool_ else Axis.affine(values)
    loss = squares(axis(values)) if axis else logistic(values > 0)
    standing = _standing(design, axis is not None, products)
    return Fit(design, regress(design, loss, Growth(products=products), standing), axis)


def with_thresholds(response: Floats, design: Design) -> Design:
    """With a further input for each threshold at which the response jumps, as no spline can."""
    smooth = [each.values for each in design.inputs if len(each.basis.widths) > FINEST]
    for _ in range(MOST_THRESHOLDS * bool(smooth)):
        fit = nuisance(response, design)
        frame = np.linalg.qr(design.matrix(fit.terms.terms()).T)[0]
        jumps = (_jump(values, response - fit.predict(), frame) for values in smooth)
        score, beyond = max(jumps, key=lambda jump: jump[0])
        if score < CLEAR_JUMP:
            break
        design = replace(design, inputs=(*design.inputs, Input.fit(beyond.astype(np.float64))))
    return design


def _jump(values: Floats, residuals: Floats, frame: Floats) -> tuple[float, Bools]:
    """The largest squared score of a step in these values that the frame's columns leave out."""
    order = values.argsort()
    below = np.arange(1, len(values) + 1)
    new = below - (frame[order].cumsum(axis=0) ** 2).sum(axis=1)
    scores = residuals[order].cumsum() ** 2 / np.maximum(new, 1) / (residuals.var() or 1)
    inside = (np.minimum(below, below[::-1]) > LEAST_SIDE * len(values))[:-1]
    best = (scores := scores[:-1] * inside * (np.diff(values[order]) > 0)).argmax()
    return float(scores[best]), values > values[order[best]]


def _standing(design: Design, numeric: bool, products: bool) -> list[Term]:
    """The line of every input, and as many curves and cells of a table as the rows afford."""
    terms = design.lines(range(len(design.inputs)))
    finest, price = (FINEST, ROWS_PER_FEATURE) if numeric else (1, ROWS_PER_LOGISTIC_FEATURE)
    room = min(design.rows // price, MOST_FEATURES)
    levels = [[(at, level) for level in range(len(each))] for at, each in enumerate(design.widths)]
    blocks: list[Iterable[Term]] = [
        [(each[level],) for each in levels if level < len(each)] for level in range(1, finest + 1)
    ]
    tabled = [each for each in levels if products and 0 < len(each) <= FINEST]
    blocks += [_crossed(tabled, count) for count in range(2, len(tabled) + 1)]
    for block in blocks:
        wanted = list(islice(block, room + 1))
        if (width := sum(map(design.width, wanted))) > room:
            break
        terms, room = terms + wanted, room - width
    return terms


def _crossed(inputs: list[list[tuple[int, int]]], count: int) -> Iterator[Term]:
    """The products of so many of these inputs, at each of their levels."""
    return (term for group in combinations(inputs, count) for term in product(*group))
