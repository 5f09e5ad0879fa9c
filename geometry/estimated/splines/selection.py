"""Growing a regression by the terms that the data ask for.

Each round offers terms near the present ones, takes those whose score test is significant, and
refits. A term always comes with the simpler terms that it contains.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.special import chdtri

from kdc.core.arrays import Floats, Ints
from kdc.geometry.estimated.splines.basis import CONSTANT, Design, Term
from kdc.geometry.estimated.splines.regression import (
    MEAN,
    Effect,
    Local,
    Loss,
    Regression,
    chain,
    information,
)

FALSE_TERMS = 0.1  # the chance that a round takes a term that is not needed
LOOSEST_LEVEL = 0.01  # for any one term, however few are offered
ROWS_PER_COEFFICIENT = 8
MOST_COEFFICIENTS = 300
WIDEST_EFFECT = 40  # coefficients
MOST_ROUNDS = 10
MOST_FACTORS = 3
OFFERED_LINES = 48  # of the inputs not yet in use, by their marginal score
OFFERED_CURVES = 6
OFFERED_PRODUCTS = 8
PAIRED_INPUTS = 20  # inputs among which products are looked for
EXAMINED = 4  # offers tested exactly at each step, by their approximate gain


@dataclass(frozen=True)
class Growth:
    """How one group of channels may grow."""

    channels: range = MEAN
    finest: int = 4
    """The highest level of a factor: 0 for lines, and -1 for a constant that no input enters."""
    products: bool = True


def grow(design: Design, loss: Loss, start: Regression, growths: Sequence[Growth]) -> Regression:
    """Refit `start`, and add terms until none is significant or the rows allow no more."""
    fit = start.refit(design, loss)
    channels = max((growth.channels.stop for growth in growths), default=1)
    limit = min(design.rows // ROWS_PER_COEFFICIENT, MOST_COEFFICIENTS)
    for _ in range(MOST_ROUNDS):
        local = loss(fit.predict(design, channels))
        offers = [offer for growth in growths for offer in _offers(design, fit, local, growth)]
        taken = _accept(design, fit, local, offers, limit - len(fit.coefficients))
        if not taken:
            break
        fit = fit.including(design, taken).refit(design, loss)
    return fit


def regress(design: Design, loss: Loss, growth: Growth, terms: Iterable[Term] = ()) -> Regression:
    """Grow a regression of one channel from the constant and these terms."""
    effects = [Effect(MEAN, term) for term in (CONSTANT, *terms)]
    return grow(design, loss, Regression.empty().including(design, effects), [growth])


def contained(term: Term) -> list[Term]:
    """The term and all simpler ones.

    >>> contained(((3, 1),))
    [(), ((3, 0),), ((3, 1),)]
    """
    choices = [[(), *(((column, at),) for at in range(level + 1))] for column, level in term]
    return [sum(factors, CONSTANT) for factors in product(*choices)]


def _offers(
    design: Design, fit: Regression, local: Local, growth: Growth
) -> Iterator[list[Effect]]:
    group, terms = growth.channels, fit.terms(growth.channels)
    wanted = [CONSTANT, *refinements(design, terms, growth)]
    if growth.finest >= 0:
        score = local.score[group.start : group.stop]
        weight = sum(root[group.start : group.stop] ** 2 for root in local.roots)
        wanted += _newcomers(design, fit.inputs, score, np.asarray(weight), growth)
    present = set(terms)
    for term in dict.fromkeys(wanted):
        if term not in present and 0 < Effect(group, term).size(design) <= WIDEST_EFFECT:
            yield [Effect(group, part) for part in contained(term) if part not in present]


def refinements(design: Design, terms: Sequence[Term], growth: Growth) -> Iterator[Term]:
    """Present terms with one factor finer, times the contrast, or joined with one another."""
    for term in terms:
        for place, (column, level) in enumerate(term):
            if level < min(growth.finest, len(design.widths[column]) - 1):
                yield (*term[:place], (column, level + 1), *term[place + 1 :])
        if design.contrast is not None and (design.contrast, 0) not in term:
            yield tuple(sorted((*term, (design.contrast, 0))))
    pairs = [term for term in terms if len(term) == 2 and not any(level for _, level in term)]
    for first, second in combinations(pairs[:OFFERED_PRODUCTS] if growth.products else (), 2):
        if len(joined := {*first, *second}) == MOST_FACTORS:
            yield tuple(sorted(joined))


def _newcomers(
    design: Design, used: Sequence[int], score: Floats, weight: Floats, growth: Growth
) -> list[Term]:
    """The lines, coarse curves and products of two inputs with the largest marginal scores."""
    factors = [
        (column, level)
        for column, widths in enumerate(design.widths)
        for level in range(min(len(widths), growth.finest + 1, 2))
    ]
    if not factors:
        return []
    features = design.matrix((factor,) for factor in factors)
    widths = np.array([design.width((factor,)) for factor in factors])
    owner = np.repeat([column for column, _ in factors], widths)
    gains = (score @ features.T) ** 2 / (weight @ (features * features).T + 1)
    appeal = np.bincount(owner, gains.sum(axis=0), minlength=len(design.widths))
    unused = [column for column in np.argsort(-appeal).tolist() if column not in used]
    lines = {*used, *unused[: OFFERED_LINES if growth.channels == MEAN else OFFERED_CURVES]}
    curves = {*used, *unused[:OFFERED_CURVES]}
    terms: list[Term] = [((at, level),) for at, level in factors if at in (lines, curves)[level]]
    if growth.products:
        paired = {*[*used, *unused][:PAIRED_INPUTS]}
        kept = [(at, level) for at, level in factors if at in (paired, paired & curves)[level]]
        terms += _products(design, kept, score[0], weight[0])
    return terms


def _products(
    design: Design, factors: Sequence[tuple[int, int]], score: Floats, weight: Floats
) -> list[Term]:
    """Two matrix products give the marginal score of every pair of factors at once."""
    features = design.matrix((factor,) for factor in factors)
    squared = features * features
    gains = ((features * score) @ features.T) ** 2 / ((squared * weight) @ squared.T + 1)
    starts = np.cumsum([0, *(design.width((factor,)) for factor in factors[:-1])])
    excess = np.add.reduceat(np.add.reduceat(gains - 2, starts), starts, axis=1)
    columns = np.array([column for column, _ in factors])
    first, second = np.nonzero(columns[:, None] < columns)
    best = np.argsort(-excess[first, second])[:OFFERED_PRODUCTS]
    return [(factors[first[at]], factors[second[at]]) for at in best]


def _accept(
    design: Design, fit: Regression, local: Local, offers: Sequence[list[Effect]], room: int
) -> list[Effect]:
    """Forward selection among the offers, on the quadratic approximation of the loss."""
    if not offers or room <= 0:
        return []
    wide = fit.including(design, (effect for offer in offers for effect in offer))
    sizes = [effect.size(design) for effect in wide.effects]
    place = {effect: at for at, effect in enumerate(wide.effects)}
    member = np.zeros((len(offers), len(sizes)), dtype=np.bool_)
    for row, offer in zip(member, offers, strict=True):
        row[[place[effect] for effect in offer]] = True
    member = np.repeat(member, sizes, axis=1)

    scores, *roots = chain(design, wide.effects, local.score, *local.roots)
    quadratic = _Quadratic(information(roots, wide.prior(design)), wide.score(design, local))
    # Where scores vary more than the loss expects, as with heavy tails, gains count for less.
    dispersion = np.einsum("ij,ij->i", scores, scores) / quadratic.curvature.diagonal()
    quadratic.absorb(np.arange(len(fit.coefficients)))
    level = min(FALSE_TERMS / len(offers), LOOSEST_LEVEL)
    critical = np.append(np.inf, chdtri(np.arange(1, member.sum(axis=1).max() + 1), level))
    taken: list[Effect] = []
    while True:
        counts = member.sum(axis=1)
        price = critical[counts] * np.maximum(member @ dispersion / np.maximum(counts, 1), 1)
        price[counts > room] = np.inf
        likely = np.argsort(price - member @ quadratic.single_gains())[:EXAMINED]
        worth = {at: quadratic.gain(np.flatnonzero(member[at])) / price[at] for at in likely}
        best = max(worth, key=worth.__getitem__)
        if not worth[best] > 1:
            return taken
        taken += offers[best]
        room -= counts[best]
        quadratic.absorb(np.flatnonzero(member[best]))
        member &= ~member[best]


@dataclass
class _Quadratic:
    """The loss in the coefficients still left out, with those taken in at their best."""

    curvature: Floats
    score: Floats

    def single_gains(self) -> Floats:
        gains: Floats = self.score**2 / np.maximum(self.curvature.diagonal(), 1e-3)
        return gains

    def gain(self, places: Ints) -> float:
        score = self.score[places]
        return float(score @ np.linalg.solve(self.curvature[places][:, places], score))

    def absorb(self, places: Ints) -> None:
        rows = self.curvature[places]
        solved = np.linalg.inv(rows[:, places]) @ rows
        self.score = self.score - solved.T @ self.score[places]
        self.curvature = self.curvature - rows.T @ solved
