"""From fitted equations to mechanisms, and to what each regime makes of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from kdc.api.fitting import tables
from kdc.api.fitting.equations import CLEAR, PROBIT, Change, Equation, settle
from kdc.api.fitting.noise import Noise, noise_of
from kdc.api.fitting.outline import Outline
from kdc.api.fitting.regression import CHANCE, MEAN
from kdc.api.fitting.scales import Scale
from kdc.api.fitting.terms import rounded, weighted_sum
from kdc.core.arrays import Bools
from kdc.core.errors import InputError
from kdc.core.model.expressions import Expression, Name, State, call, choose, draw
from kdc.core.model.models import Variable
from kdc.core.model.regimes import Intervention
from kdc.core.model.spaces import REAL, Finite
from kdc.core.table import Table
from kdc.discovery.prepare import MIN_REGIME_ROWS

FAINT = 0.05  # of a variance; two such shares make a correlation that few samples show
MAX_PRODUCTS = 300  # pairs of parents that are tried; with more, the mechanism stays additive


class Fitted(NamedTuple):
    variable: Variable
    changes: Mapping[int, list[Intervention]]
    """By the index of the regime. One that has too few rows to show a change has none."""
    faint: tuple[str, ...] = ()
    """The latents that leave almost no trace in it."""


@dataclass(frozen=True, eq=False)
class _Child:
    """A variable with its parents, and the rows in which all of them are known."""

    scale: Scale
    parents: list[Scale]
    latents: dict[str, int]
    natural: Bools
    targeted: dict[int, Bools]


def fit_district(
    table: Table, scales: Mapping[str, Scale], outline: Outline, names: Sequence[str]
) -> dict[str, Fitted]:
    """The variables that hidden causes join, in causal order."""
    latents = [name for name, brood in outline.latents.items() if brood[0] in names]
    children = [_child(table, scales, outline, name, latents) for name in names]
    first = children[0]
    if not latents and tables.fits_a_table(first.scale, first.parents, first.natural):
        return {first.scale.name: _tabled(first)}
    equations = [_equations(child) for child in children]
    settle(equations, table.regime, len(latents))
    return {
        child.scale.name: _finite(child, own)
        if child.scale.column.levels
        else _numeric(child, *own)
        for child, own in zip(children, equations, strict=True)
    }


def _child(
    table: Table, scales: Mapping[str, Scale], outline: Outline, name: str, latents: list[str]
) -> _Child:
    parents = [scales[each] for each in outline.graph.ordered(outline.graph.parents(name))]
    known = ~np.isnan(sum((each.cells for each in parents), scales[name].cells))
    hits = table.targeted[:, table.index(name)]
    natural = known & ~hits[table.regime]
    if natural.sum() < MIN_REGIME_ROWS:  # it is targeted throughout, so the average must serve
        natural = known
    if natural.sum() < MIN_REGIME_ROWS:
        raise InputError(f"Cannot fit {name}: only {known.sum()} rows hold it and all its parents.")
    targeted = {int(at): known & (table.regime == at) for at in np.flatnonzero(hits)}
    own = {each: at for at, each in enumerate(latents) if name in outline.latents[each]}
    return _Child(scales[name], parents, own, natural, targeted)


def _equations(child: _Child) -> list[Equation]:
    """One for a number. A finite variable asks of each state in turn whether it is that one."""
    scale, parents = child.scale, child.parents
    levels, cells = len(scale.column.levels), scale.cells
    lines = [term for each in parents for term in each.lines(bool(levels or scale.offset))]
    products = [
        call("*", *pair)
        for a, b in combinations(parents, 2)
        for pair in product(a.factors, b.factors)
    ]
    candidates = [term for each in parents for term in each.curves]
    if not scale.offset:  # or the exponential of a skewed parent would run away
        candidates += [term for each in parents for term in each.lines(not levels)]
    candidates += products if len(products) <= MAX_PRODUCTS else []
    questions = [((cells == at) * 1.0, cells <= at) for at in range(levels - 1, 0, -1)]
    return [
        Equation(
            CHANCE if levels else MEAN,
            response,
            {each.name: each.cells for each in parents},
            lines,
            candidates,
            list(child.latents.values()),
            natural=child.natural & asked if (child.natural & asked).any() else child.natural,
            targeted={
                at: rows & asked
                for at, rows in child.targeted.items()
                if (rows & asked).sum() >= (1 if levels else MIN_REGIME_ROWS)
            },
        )
        for response, asked in questions or [(scale.values(), ~np.isnan(cells))]
    ]


def _predictor(child: _Child, equation: Equation, change: Change) -> Expression:
    """For log odds, the latents that the fit averaged out are put back."""
    line, gain, sharpness = equation.line, change.gain, 1.0
    if equation.family is CHANCE:
        shared = PROBIT * gain**2 * equation.shared
        sharpness = 1 / np.sqrt(max(1 - shared, 0.05))
    terms = [*equation.terms, *map(Name, child.latents)] if gain else []
    weights = [rounded(sharpness * gain * each) for each in (*line.slopes, *equation.loadings)]
    written = np.array([float(each.value) for each in weights[: len(line.slopes)]])
    lost = (sharpness * gain * line.slopes - written) @ equation.centres  # by rounding
    constant = sharpness * (change.offset + gain * line.constant) + lost
    unit = 1.0 if equation.family is CHANCE else np.sqrt(change.variance)
    return weighted_sum(rounded(constant, unit), zip(weights, terms, strict=False))


def _numeric(child: _Child, equation: Equation) -> Fitted:
    scale, usual = child.scale, equation.change(-1)
    spreads = [term for each in child.parents for term in each.spreads]
    noise = noise_of(equation, spreads, logged=scale.offset is not None)

    def mechanism(change: Change) -> Expression:
        deviation = np.sqrt(equation.own_variance(change))
        shape = noise if change.gain or not (child.parents or child.latents) else Noise()
        return scale.restored(shape.around(_predictor(child, equation, change), deviation))

    changes = defaultdict[int, list[Intervention]](list)
    for at, change in equation.changes.items():
        cells = scale.cells[child.targeted[at]]
        if np.ptp(cells) == 0:
            changes[at] = [Intervention("do", scale.name, rounded(cells[0], digits=12))]
        elif change.gain != 1 or scale.offset or scale.space != REAL:
            changes[at] = [Intervention("do", scale.name, mechanism(change))]
        else:
            amount = rounded(change.offset, np.sqrt(change.variance))
            factor = rounded(np.sqrt(equation.own_variance(change) / equation.own_variance(usual)))
            changes[at] += [Intervention("scale", scale.name, factor)] * (factor.value != 1)
            clear = abs(change.offset) > CLEAR * np.sqrt(change.variance / len(cells))
            if clear or not changes[at]:
                changes[at].append(Intervention("shift", scale.name, amount))
    shares = zip(child.latents, equation.loadings**2 / equation.variance, strict=True)
    faint = tuple(latent for latent, share in shares if share < FAINT)
    return Fitted(Variable(scale.name, scale.space, mechanism(usual)), changes, faint)


def _finite(child: _Child, equations: Sequence[Equation]) -> Fitted:
    name, space = child.scale.name, child.scale.space
    assert isinstance(space, Finite)

    def mechanism(regime: int) -> Expression:
        value: Expression = State(space, space.states[0])
        for state, equation in zip(space.states[1:], reversed(equations), strict=True):
            odds = _predictor(child, equation, equation.change(regime))
            answer = draw("Bernoulli", call("sigmoid", odds))
            value = answer if child.scale.is_flag else choose(answer, State(space, state), value)
        return value

    changes = {at: _set(child, at) or mechanism(at) for at in equations[0].changes}
    return _replaced(Variable(name, space, mechanism(-1)), changes)


def _tabled(child: _Child) -> Fitted:
    scale, parents, changes = child.scale, child.parents, {}
    for at, rows in child.targeted.items():
        if rows.any():
            reads = parents if tables.depends_on_parents(scale, parents, rows) else []
            changes[at] = _set(child, at) or tables.table(scale, reads, rows)
    usual = tables.table(scale, parents, child.natural)
    return _replaced(Variable(scale.name, scale.space, usual), changes)


def _set(child: _Child, regime: int) -> State | None:
    """The state that the regime fixes, if it does."""
    space, cells = child.scale.space, child.scale.cells[child.targeted[regime]]
    if isinstance(space, Finite) and len(cells) >= MIN_REGIME_ROWS and np.ptp(cells) == 0:
        return State(space, space.states[int(cells[0])])
    return None


def _replaced(variable: Variable, mechanisms: Mapping[int, Expression]) -> Fitted:
    changes = {at: [Intervention("do", variable.name, each)] for at, each in mechanisms.items()}
    return Fitted(variable, defaultdict(list, changes))
