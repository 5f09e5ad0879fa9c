"""The orthogonalised test that a conditional law is the same in two groups of rows.

Both groups are pooled. Scores of the response (for its location and its scale) and test functions
(the group's indicator, alone and times inputs) are each freed of what the inputs predict. Under the
null their products have mean 0, up to the product of the two errors of fit.

>>> generator = np.random.default_rng(1)
>>> group = np.arange(2000) >= 1000
>>> x = generator.normal(size=2000) + group
>>> y = np.sin(2 * x) + generator.normal(size=2000)
>>> design = Design.fit(x[:, None])
>>> invariance(y, design, group).p_value > 0.05, invariance(y + group, design, group).p_value < 1e-9
(True, True)
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, ndtri

from kdc.core.arrays import Bools, Floats
from kdc.geometry.estimated.splines.basis import CONSTANT, Design, Term
from kdc.geometry.estimated.splines.chart import FLEXIBLE, Form, fit_location
from kdc.geometry.estimated.splines.mass import fit_splits
from kdc.geometry.estimated.splines.regression import logistic, squares
from kdc.geometry.estimated.splines.selection import refinements, regress
from kdc.geometry.estimated.splines.transform import SCALE

LEAST_ROWS = 10  # in each group
LEAST_OVERLAP = 3.0  # effective rows at whose inputs both groups occur
ROWS_PER_FUNCTION = 8  # of the overlap, for each test function
MOST_FUNCTIONS = 12  # in one block
CURVED_INPUTS = 2  # whose curves are test functions too
ROWS_PER_EXTRA = 20  # for each feature of the nuisance beyond those selected
MOST_LEVERAGE = 0.99
FEW_VALUES = 10  # a response with no more values than this is tested state by state
SPREAD_FLOOR = 0.05  # of the mean square, added before squared residuals are logged
RANK_TOLERANCE = 1e-9
SMALLEST = 1e-300


class Untestable(ValueError):
    """The rows cannot answer the question. The message says why, as a clause."""


@dataclass(frozen=True)
class Invariance:
    p_value: float
    overlap: float
    """The effective number of rows at whose inputs both groups occur."""


def is_discrete(response: Floats) -> bool:
    return len(np.unique(response)) <= min(FEW_VALUES, len(response) // 2)


def normal_scores(values: Floats) -> Floats:
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    scores: Floats = ndtri((np.cumsum(counts) - counts / 2) / len(values))[which]
    return scores


def invariance(
    response: Floats,
    design: Design,
    group: Bools,
    suspects: Sequence[int] = (),
    categorical: bool = False,
    form: Form = FLEXIBLE,
) -> Invariance:
    """Test that `response` given the inputs has one law in `group` and outside it.

    `suspects` are the inputs that a difference is most likely to depend on: the regime's targets.
    """
    if (rows := min(group.sum(), (~group).sum())) < LEAST_ROWS:
        raise Untestable(f"a regime has {rows} usable rows, and the test needs {LEAST_ROWS}")
    if np.ptp(response) == 0:
        raise Untestable("the variable is constant in these rows")
    growth, lines = form.growth(), design.lines(suspects)
    if form.curves:
        membership = regress(design, logistic(group), replace(growth, finest=2), lines)
        chance = expit(membership.predict(design)[0])
    else:  # a linear law is known everywhere, so the groups need not overlap
        membership = regress(design, squares(group.astype(float)), growth, lines)
        chance = np.full(design.rows, group.mean())
    overlap = float(chance @ (1 - chance))
    if overlap < LEAST_OVERLAP:
        raise Untestable("the predecessors take other values in the regime than in the control")

    contrast = _Contrast(design, group - chance, membership.terms(), suspects, overlap, form)
    p_values = _state_p_values if categorical or is_discrete(response) else _noise_p_values
    return Invariance(_fisher(p_values(response, contrast)), overlap)


@dataclass(frozen=True, eq=False)
class _Contrast:
    """The group's indicator less its chance given the inputs, and the terms of that chance."""

    design: Design
    values: Floats
    terms: list[Term]
    suspects: Sequence[int]
    overlap: float
    form: Form

    def blocks(self, predictors: Sequence[int]) -> list[list[Term]]:
        """The terms that multiply it: likeliest first, and no more than the overlap can carry."""
        design, shifted = self.design, [column for term in self.terms for column, _ in term]
        inputs = list(dict.fromkeys([*self.suspects, *shifted, *predictors]))
        leading = list(self.suspects) or inputs[:1]
        curved = [at for at in inputs if len(design.widths[at]) > 1 and self.form.curves]
        wanted: list[list[Term]] = [
            design.lines(leading),
            design.lines(at for at in inputs if at not in leading),
            [((at, 1),) for at in curved[:CURVED_INPUTS]],
        ]
        blocks: list[list[Term]] = [[CONSTANT], [], []]
        room = self.overlap / ROWS_PER_FUNCTION
        for block, terms in zip(blocks, wanted, strict=True):
            for term in terms:
                if design.width(term) <= room and sum(map(design.width, block)) < MOST_FUNCTIONS:
                    block.append(term)
                    room -= design.width(term)
        return [block for block in blocks if block]

    def freed(
        self, score: Floats, terms: list[Term], weights: Floats, blocks: list[list[Term]]
    ) -> list["_Freed"]:
        """A score whose mean is about `weights` times the terms, and each block's test functions.

        Both lose more than those terms: what was too weak to be selected can still bias the test,
        and the contrast is nearly orthogonal to it, so that little power goes with it.
        """
        design = self.design
        lines = [term[0] for term in terms if len(term) == 1 and term[0][1] == 0]
        extra = [term for block in blocks for term in block]
        if self.form.products:
            pairs = [(*term, line) for term in design.lines(self.suspects) for line in lines]
            extra += [tuple(sorted(pair)) for pair in pairs if pair[0] != pair[1]]
        extra += refinements(design, terms, self.form.growth())
        extra = [term for term in dict.fromkeys(extra) if term not in terms]
        room = np.cumsum([design.width(term) for term in extra]) <= design.rows / ROWS_PER_EXTRA
        nuisance = design.matrix([*terms, *compress(extra, room)]) * weights
        frame = _orthonormal(np.vstack([nuisance, np.sign(weights)]))
        leverage = np.minimum(np.einsum("ij,ij->j", frame, frame), MOST_LEVERAGE)
        functions = [design.matrix(block) * (self.values * weights) for block in blocks]
        residual, kept = score - frame @ score @ frame, np.sqrt(1 - leverage)
        return [_Freed(each - each @ frame.T @ frame, residual, kept) for each in functions]


class _Freed(NamedTuple):
    functions: Floats
    residual: Floats
    kept: Floats
    """The share of its standard deviation that each row's residual keeps in the projection."""


def _noise_p_values(response: Floats, contrast: _Contrast) -> list[float]:
    """For the normal score of the standardised residual, block by block, and then for its size."""
    design, form = contrast.design, contrast.form
    growth, even = form.growth(), np.ones(design.rows)
    axis, mean = fit_location(response, design, form, contrast.terms)
    standard, weights, spread_terms = axis(response), even, []
    residual = standard - mean.predict(design)[0]
    if form.scale:
        log_square = np.log(residual**2 + SPREAD_FLOOR * np.mean(residual**2) + SMALLEST)
        spread = regress(design, squares(log_square - log_square.mean()), form.growth(SCALE))
        if spread.inputs:
            weights, spread_terms = np.exp(-spread.predict(design)[0] / 2), spread.terms()
            mean = regress(design, squares(standard, weights), growth, mean.terms())
            residual = (standard - mean.predict(design)[0]) * weights
    noise = normal_scores(residual)
    size = np.sqrt(np.abs(noise))  # the root is close to symmetric, as `_p_values` assumes
    size_terms = regress(design, squares(size), growth, [*contrast.terms, *spread_terms]).terms()
    blocks = contrast.blocks(mean.inputs)
    shifts = contrast.freed(noise, mean.terms(), weights, blocks)
    return _p_values([*shifts, *contrast.freed(size, size_terms, even, blocks[:1])])


def _state_p_values(response: Floats, contrast: _Contrast) -> list[float]:
    """Each state against all rarer ones. These splits are independent, and of known variance."""
    design, p_values = contrast.design, list[float]()
    for state, left, fit in fit_splits(response, design, contrast.form.growth(), contrast.terms):
        occurred, chance = response == state, expit(fit.predict(design)[0])
        deviation = np.sqrt(np.maximum(chance * (1 - chance), 1 / design.rows))
        score = left * (occurred - chance) / deviation
        overlap = contrast.overlap * float(np.mean(left * 4 * deviation**2))
        blocks = replace(contrast, overlap=overlap).blocks(fit.inputs)[:2]
        freed = contrast.freed(score, fit.terms(), left * deviation, blocks)
        frame = _orthonormal(np.vstack([block.functions for block in freed]))
        if len(frame) and (overlap >= LEAST_OVERLAP or not p_values):
            p_values.append(float(chdtrc(len(frame), np.sum((frame @ score) ** 2))))
    return p_values or [1.0]


def _orthonormal(vectors: Floats, least: float = 0.0) -> Floats:
    """Orthonormal rows with the same span, less the directions of negligible length."""
    lengths, directions = np.linalg.eigh(vectors @ vectors.T)
    kept = lengths > max(RANK_TOLERANCE * lengths[-1], least)
    frame: Floats = (directions[:, kept] / np.sqrt(lengths[kept])).T @ vectors
    return frame


def _p_values(blocks: Sequence[_Freed]) -> list[float]:
    """Independent self-normalised tests that each block of products has mean 0.

    The null is a chi-square scaled to the variance that the statistic has when the sign of each
    row is random, which is less than twice its mean where a few rows dominate.
    """
    earlier, p_values = blocks[0].functions[:0], []
    for functions, residual, kept in blocks:
        products = functions * (residual / kept)
        least = RANK_TOLERANCE * float(np.sum(products**2))
        frame = _orthonormal(products - products @ earlier.T @ earlier, least)
        earlier = np.vstack([earlier, frame])
        leverage = np.einsum("ij,ij->j", frame, frame)
        shrinkage = 1 - leverage @ leverage / max(len(frame), 1)
        statistic = np.sum((frame @ kept) ** 2)
        informative = len(frame) > 0 and shrinkage > RANK_TOLERANCE
        chance = chdtrc(len(frame) / shrinkage, statistic / shrinkage) if informative else 1.0
        p_values.append(float(chance))
    return p_values


def _fisher(p_values: Iterable[float]) -> float:
    logs = np.log(np.maximum(list(p_values), SMALLEST))
    return float(chdtrc(2 * len(logs), -2 * logs.sum()))
