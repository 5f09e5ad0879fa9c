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

import numpy as np
from scipy.special import chdtrc, expit, ndtri

from kdc.core.arrays import Bools, Floats
from kdc.geometry.estimated.splines.basis import CONSTANT, Design, Term
from kdc.geometry.estimated.splines.chart import FLEXIBLE, Form, fit_location
from kdc.geometry.estimated.splines.regression import logistic, squares
from kdc.geometry.estimated.splines.selection import regress

LEAST_ROWS = 10  # in each group
LEAST_OVERLAP = 3.0  # effective rows at whose inputs both groups occur
ROWS_PER_FUNCTION = 8  # of the overlap, for each test function
MOST_FUNCTIONS = 12  # in one block
FEW_VALUES = 10  # a response with no more values than this is tested state by state
SPREAD_FLOOR = 0.05  # of the mean square, added before squared residuals are logged
RANK_TOLERANCE = 1e-9
SMALLEST_P = 1e-300


class Untestable(ValueError):
    """The rows cannot answer the question. The message says why, as a clause."""


@dataclass(frozen=True)
class Invariance:
    p_value: float
    location_p_value: float
    scale_p_value: float | None
    """None for a discrete response, whose mass function is all in the location."""
    overlap: float
    """The effective number of rows at whose inputs both groups occur."""
    inputs: tuple[int, ...]
    """Those that predict the response or the group."""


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
    growth = form.growth()
    smooth = replace(growth, finest=min(growth.finest, 2))
    membership = regress(design, logistic(group), smooth, design.lines(suspects))
    chance = expit(membership.predict(design)[0])
    overlap = float(chance @ (1 - chance))
    if overlap < LEAST_OVERLAP:
        raise Untestable("the predecessors take other values in the regime than in the control")

    discrete = categorical or is_discrete(response)
    known = membership.terms()
    scores = (_state_scores if discrete else _noise_scores)(response, design, form, known)
    used = [column for score in scores for term in score.terms for column, _ in term]
    inputs = list(dict.fromkeys([*suspects, *used]))
    blocks = _test_functions(design, suspects, inputs, overlap, form)
    freed = [score.products(design, group - chance, blocks) for score in scores]
    if discrete:
        location = _p_values([np.vstack(block) for block in zip(*freed, strict=True)])
        scale = []
    else:
        found = _p_values([*freed[0], freed[1][0]])
        location, scale = found[:-1], found[-1:]
    return Invariance(
        _fisher([*location, *scale]),
        _fisher(location),
        _fisher(scale) if scale else None,
        overlap,
        tuple(sorted(inputs)),
    )


@dataclass(frozen=True, eq=False)
class _Score:
    """A function of the response whose mean, if the null holds, is `weights` times the terms."""

    values: Floats
    terms: list[Term]
    weights: Floats

    def products(self, design: Design, contrast: Floats, blocks: list[list[Term]]) -> list[Floats]:
        """For each block, its test functions times the score, both freed of the terms."""
        nuisance = design.matrix(self.terms) * self.weights
        frame = _orthonormal(np.vstack([nuisance, np.ones(design.rows)]))
        leverage = np.minimum(np.einsum("ij,ij->j", frame, frame), 0.99)
        residual = (self.values - frame @ self.values @ frame) / np.sqrt(1 - leverage)
        functions = [design.matrix(block) * (contrast * self.weights) for block in blocks]
        return [(each - each @ frame.T @ frame) * residual for each in functions]


def _noise_scores(response: Floats, design: Design, form: Form, known: list[Term]) -> list[_Score]:
    """The normal score of the standardised residual, and its size."""
    growth, even = form.growth(), np.ones(design.rows)
    axis, mean = fit_location(response, design, form, known)
    standard, weights = axis(response), even
    residual = standard - mean.predict(design)[0]
    if form.scale:
        log_square = np.log(residual**2 + SPREAD_FLOOR * np.mean(residual**2) + SMALLEST_P)
        spread = regress(design, squares(log_square - log_square.mean()), growth)
        if spread.inputs:
            weights = np.exp(-spread.predict(design)[0] / 2)
            mean = regress(design, squares(standard, weights), growth, mean.terms())
            residual = (standard - mean.predict(design)[0]) * weights
    noise = normal_scores(residual)
    size = regress(design, squares(np.abs(noise)), growth, known)
    return [_Score(noise, mean.terms(), weights), _Score(np.abs(noise), size.terms(), even)]


def _state_scores(response: Floats, design: Design, form: Form, known: list[Term]) -> list[_Score]:
    """For each common state but the commonest, whether it occurred less its fitted chance."""
    states, counts = np.unique(response, return_counts=True)
    scores = []
    for state in states[np.argsort(-counts)[1:FEW_VALUES]]:
        occurred = response == state
        fit = regress(design, logistic(occurred), form.growth(), known)
        chance = expit(fit.predict(design)[0])
        deviation = np.sqrt(np.maximum(chance * (1 - chance), 1 / design.rows))
        scores.append(_Score((occurred - chance) / deviation, fit.terms(), deviation))
    return scores


def _test_functions(
    design: Design, suspects: Sequence[int], inputs: Sequence[int], overlap: float, form: Form
) -> list[list[Term]]:
    """Blocks of terms, likeliest first, and no more of them than the overlap can carry."""
    leading = list(suspects) or inputs[:1]
    curved = [at for at in dict.fromkeys([*leading, *inputs]) if len(design.widths[at]) > 1]
    wanted: list[list[Term]] = [
        design.lines(leading),
        design.lines(at for at in inputs if at not in leading),
        [((at, 1),) for at in curved[:2] if form.curves],
    ]
    blocks: list[list[Term]] = [[CONSTANT], [], []]
    room = overlap / ROWS_PER_FUNCTION
    for block, terms in zip(blocks, wanted, strict=True):
        for term in terms:
            if design.width(term) <= room and sum(map(design.width, block)) < MOST_FUNCTIONS:
                block.append(term)
                room -= design.width(term)
    return [block for block in blocks if block]


def _orthonormal(vectors: Floats, least: float = 0.0) -> Floats:
    """Orthonormal rows with the same span, less the directions of negligible length."""
    lengths, directions = np.linalg.eigh(vectors @ vectors.T)
    kept = lengths > max(RANK_TOLERANCE * lengths[-1], least)
    frame: Floats = (directions[:, kept] / np.sqrt(lengths[kept])).T @ vectors
    return frame


def _p_values(blocks: Sequence[Floats]) -> list[float]:
    """Independent self-normalised tests that each block of products has mean 0.

    The null is a chi-square scaled to the variance that the statistic has when the sign of each
    row is random, which is less than twice its mean where a few rows dominate.
    """
    least = RANK_TOLERANCE * float(np.sum(blocks[0] ** 2))
    earlier, p_values = blocks[0][:0], []
    for block in blocks:
        frame = _orthonormal(block - block @ earlier.T @ earlier, least)
        earlier = np.vstack([earlier, frame])
        leverage = np.einsum("ij,ij->j", frame, frame)
        shrinkage = 1 - leverage @ leverage / max(len(frame), 1)
        statistic = np.sum(frame.sum(axis=1) ** 2)
        informative = len(frame) > 0 and shrinkage > RANK_TOLERANCE
        chance = chdtrc(len(frame) / shrinkage, statistic / shrinkage) if informative else 1.0
        p_values.append(float(chance))
    return p_values


def _fisher(p_values: Iterable[float]) -> float:
    logs = np.log(np.maximum(list(p_values), SMALLEST_P))
    return float(chdtrc(2 * len(logs), -2 * logs.sum()))
