"""Mechanisms that add a line or a curve of each input to noise, chosen from one Gram matrix."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.discovery.bridge.gram.basis import expand
from kdc.discovery.bridge.gram.stepwise import Selection, block_costs
from kdc.discovery.functional.mechanisms import Inputs, Mechanism, Mechanisms
from kdc.discovery.functional.noise import LEAST_VARIANCE, negentropy
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.verdict import Pair
from kdc.discovery.regression import linear_residuals

TERMS = 8  # for a curve: enough for one that turns three or four times
LEVELS = 12  # the commonest levels of a categorical variable that get a term each
SHORTLIST = 16  # the candidates tried in a round, by their association with what is still unfitted
ROUNDS = 4
LENIENT = 2 / 3  # of the price of an edge, for a place in a blanket
FORCED = -1e3  # the cost of an input that must be there
INTERACTING = 0.005  # nats a row that a product must promise, before it is offered at all
SPARE_ROWS = 10  # beyond one for each coefficient, for the complete rows to be worth a fit


@dataclass(frozen=True, eq=False)
class Equation(Mechanism):
    columns: Ints
    """Terms of the inputs, and last the variable's own."""
    weights: Floats
    """The noise is this combination of them."""


class Layout(NamedTuple):
    """The blocks of a regression: one for each input, and then one for each product."""

    columns: Ints
    """The terms of the blocks, and then those of the response."""
    starts: Ints
    blocks: list[Inputs]
    """The variables in each."""

    def inputs(self, sizes: Ints) -> Inputs:
        return tuple(
            sorted({k for at in np.flatnonzero(sizes[: len(self.blocks)]) for k in self.blocks[at]})
        )


class Additive(Mechanisms):
    """Each variable is expanded once. Its first `outputs` terms stand for it as a response."""

    def __init__(self, data: Observations, terms: int) -> None:
        super().__init__(data)
        expanded = [
            _contrasts(values) if nominal else _curve(values, terms)
            for values, nominal in zip(data.values, data.nominal, strict=True)
        ]
        self.widths = np.array([len(each) for each in expanded])
        self.starts = np.cumsum([0, *self.widths])
        self.owner = np.repeat(np.arange(len(data)), self.widths)
        self.outputs = np.where(data.nominal, self.widths, 1)
        self.terms = np.concatenate(expanded)
        self.gram = self.terms @ self.terms.T
        self.curved: Bools = self._curves_allowed()
        """`[input, response]`: whether more than a line may enter."""
        self.products: dict[int, dict[Pair, int]] = {}
        """For each response, the pairs whose product may enter, and the first of its two terms."""

    def straightened(self, kept: Bools) -> Self:
        """With curves only for these `[input, response]` pairs."""
        other = copy(self)
        Mechanisms.__init__(other, self.data)
        other.curved = self.curved & kept
        return other

    def interacting(self, pairs: Bools) -> Self:
        """With the products of related variables that the curves leave a trace of."""
        other, data = self.straightened(self.curved), self.data
        other.products, terms, owners = {}, list[Floats](), list[int]()
        for variable in np.flatnonzero(data.smooth).tolist():
            near = np.flatnonzero(pairs[variable] & ~data.nominal).tolist()
            lines = self.terms[self.starts[near]]
            factors = np.tanh(lines / 2)
            noise = np.nan_to_num(self.noise(self.fit(variable, near)))
            sizes = np.sqrt(factors**2 @ (factors**2).T * (noise @ noise)) + 1e-12
            gains = ((factors * noise) @ factors.T / sizes) ** 2 / 2
            least = max(INTERACTING, data.price / data.rows)
            for a, b in np.argwhere(np.triu(gains > least, 1)).tolist():
                place = len(self.terms) + len(terms)
                other.products.setdefault(variable, {})[near[a], near[b]] = place
                for product in (lines[a] * lines[b], factors[a] * factors[b]):
                    terms.append((product - product.mean()) / (product.std() or 1.0))
                    owners.append(near[a])
        if terms:
            other.terms, other.owner = np.vstack([self.terms, terms]), np.append(self.owner, owners)
            cross = np.array(terms) @ other.terms.T
            other.gram = np.block([[self.gram, cross[:, : len(self.gram)].T], [cross]])
        return other

    def slope(self, mechanism: Mechanism, cause: int) -> float:
        """The coefficient of the cause's line, between standardised variables."""
        assert isinstance(mechanism, Equation)
        return -float(mechanism.weights @ (mechanism.columns == self.starts[cause]))

    def bends(self, mechanism: Mechanism) -> dict[int, float]:
        """For each input, what a row gains in log-likelihood from its curve beyond its line."""
        variable, inputs = mechanism.variable, mechanism.inputs
        layout = self.layout(variable, inputs)
        gram, rows = self.scatter(layout.columns, self.data.complete([variable, *inputs]))
        best = selection(gram, layout.starts, self.entry(layout, inputs), rows).climb()
        gains = {}
        for each in inputs:
            costs = best.costs.copy()
            touched = [at for at, block in enumerate(layout.blocks) if each in block]
            costs[touched[0], 2:] = costs[touched[1:], 1:] = np.inf
            gains[each] = (best.score - best.without(touched).priced(costs).score) / rows
        return gains

    def blanket(self, variable: int) -> Inputs:
        """Those that help to predict the variable, whatever the knowledge allows."""
        others = [each for each in range(len(self.data)) if each != variable]
        return self._shortlisted(variable, others, lenient=True)

    def associated(self) -> Bools:
        """The pairs whose lines are correlated by enough to pay for an edge."""
        lines = self.gram[np.ix_(self.starts[:-1], self.starts[:-1])] / self.data.rows
        return np.asarray(lines**2 > -np.expm1(-2 * self.data.price / self.data.rows))

    def layout(self, variable: int, inputs: Sequence[int]) -> Layout:
        columns, starts, blocks = list[int](), [0], list[Inputs]()
        curved = self.curved[:, variable]
        for each in inputs:
            width = self.widths[each] if curved[each] else self.outputs[each]
            columns += range(self.starts[each], self.starts[each] + width)
            starts.append(len(columns))
            blocks.append((each,))
        for pair, column in self.products.get(variable, {}).items():
            if all(each in inputs and curved[each] for each in pair):
                columns += [column, column + 1]
                starts.append(len(columns))
                blocks.append(pair)
        columns += range(self.starts[variable], self.starts[variable] + self.outputs[variable])
        return Layout(np.array(columns), np.array(starts), blocks)

    def entry(self, layout: Layout, forced: Collection[int], share: float = 1.0) -> Floats:
        """The cost of each block: this share of the price of an edge, unless it is forced."""
        price = share * self.data.price
        return np.array(
            [FORCED if len(b) == 1 and b[0] in forced else price for b in layout.blocks]
        )

    def scatter(self, columns: Ints, rows: Bools | slice) -> tuple[Floats, int]:
        """The centred Gram matrix in these rows, or in all rows if these are too few."""
        if isinstance(rows, slice) or np.count_nonzero(rows) < len(columns) + SPARE_ROWS:
            return self.gram.take(columns, 0).take(columns, 1), self.data.rows
        values = self.terms[columns].compress(rows, axis=1)
        values -= values.mean(axis=1, keepdims=True)
        return values @ values.T, values.shape[1]

    def residuals(self, columns: Ints, weights: Floats, rows: Bools | slice) -> Floats:
        noise = weights @ self.terms[columns]
        return noise if isinstance(rows, slice) else np.where(rows, noise, np.nan)

    def _fit(self, variable: int, inputs: Inputs, gapped: Inputs) -> Equation:
        columns, starts, _ = layout = self.layout(variable, inputs)
        rows = self.data.complete([variable, *inputs, *gapped])
        gram, count = self.scatter(columns, rows)
        rows = slice(None) if count == self.data.rows else rows
        chosen = selection(gram, starts, self.entry(layout, inputs), count).climb()
        weights = np.append(-chosen.coefficients()[0], 1.0)
        used = np.flatnonzero(weights)
        columns, weights = columns[used], weights[used]
        size = int(chosen.sizes.sum() * self.outputs[variable])
        likelihood = -count * float(np.log(chosen.noise()).sum()) / 2
        noise = partial(self.residuals, columns, weights, rows)
        return Equation(variable, inputs, count, size, likelihood, noise, columns, weights)

    def _select(self, variable: int, candidates: Inputs) -> Inputs:
        """Chosen again on the complete rows, where a stand-in for a blank cell earns no place."""
        chosen = self._shortlisted(variable, candidates, lenient=False)
        rows = self.data.complete([variable, *chosen])
        if not isinstance(rows, slice):
            chosen = self._choose(variable, chosen, rows, lenient=False)[0]
        required = self.data.known.required[:, variable]
        return tuple(each for each in candidates if each in chosen or required[each])

    def _shortlisted(self, variable: int, candidates: Sequence[int], lenient: bool) -> Inputs:
        if len(candidates) <= SHORTLIST:
            return self._choose(variable, candidates, slice(None), lenient)[0]
        chosen: Inputs = ()
        columns = self.layout(variable, chosen).columns
        weights = np.eye(len(columns))
        for _ in range(ROUNDS):
            overlap = ((weights @ self.gram[columns]) ** 2).sum(axis=0)
            appeal = np.bincount(self.owner, overlap)
            rest = np.setdiff1d(candidates, chosen)
            listed = [*chosen, *rest[np.argsort(-appeal[rest], kind="stable")[:SHORTLIST]].tolist()]
            before, (chosen, columns, weights) = (
                chosen,
                self._choose(variable, sorted(listed), slice(None), lenient),
            )
            if chosen == before:
                break
        return chosen

    def _choose(
        self, variable: int, inputs: Sequence[int], rows: Bools | slice, lenient: bool
    ) -> tuple[Inputs, Ints, Floats]:
        """The inputs worth their price, and the noise as terms and weights `[output, term]`."""
        columns, starts, _ = layout = self.layout(variable, inputs)
        gram, count = self.scatter(columns, rows)
        entry = self.entry(layout, self.data.required(variable), LENIENT if lenient else 1)
        best = best_selection(selection(gram, starts, entry, count))
        weights = np.hstack([-best.coefficients(), np.eye(self.outputs[variable])])
        return layout.inputs(best.sizes), columns, weights

    def _shape(self, mechanism: Mechanism) -> float:
        """A lumpy variable has no shape of its own, and borrows that of its smooth inputs.

        By Bayes' rule, it gains the shape that their joint signal has once the variable is known,
        less the shape that it had before. So an arrow between the two kinds scores alike both ways.
        """
        assert isinstance(mechanism, Equation)
        smooth, variable = self.data.smooth, mechanism.variable
        if smooth[variable]:
            return mechanism.rows * negentropy(self.noise(mechanism))
        shaped = smooth[self.owner[mechanism.columns]]
        if not shaped.any():
            return 0.0
        rows = ~np.isnan(self.noise(mechanism))
        signal = (mechanism.weights[shaped] @ self.terms[mechanism.columns[shaped]])[rows]
        lumpy, own = mechanism.columns[~shaped][:-1], self.layout(variable, ()).columns
        before, after = (
            negentropy(linear_residuals(signal, self.terms[each][:, rows].T))
            for each in (lumpy, np.append(lumpy, own))
        )
        return mechanism.rows * (after - before)

    def _curves_allowed(self) -> Bools:
        """A curve flatters a lumpy response, so a line must fail it first."""
        smooth, firsts = self.data.smooth, self.starts[:-1]
        is_output = np.arange(len(self.gram)) < (firsts + self.outputs)[self.owner]
        squares = np.add.reduceat(self.gram**2 * is_output, firsts, axis=1)
        lines, curves = squares[firsts], np.add.reduceat(squares, firsts)
        return np.asarray(smooth | ~smooth[:, None] | (curves > 2 * lines))


def selection(gram: Floats, starts: Ints, entry: Floats, rows: int) -> Selection:
    """An empty model, for a Gram matrix that was summed in double precision."""
    empty = Selection(gram, starts, block_costs(entry, starts, len(gram) - starts[-1], rows), rows)
    empty.floors = np.full(len(gram), rows * LEAST_VARIANCE * 100)
    return empty


def best_selection(empty: Selection) -> Selection:
    """Forwards, and backwards from all the lines, which finds inputs that mask each other."""
    forward = empty.priced(empty.costs)
    if np.count_nonzero(forward.sizes == 0) < 2 or empty.rows < 3 * len(empty.sizes):
        return forward
    costs = empty.costs + FORCED
    costs[:, 0] = 0
    backward = forward.priced(costs).priced(empty.costs)
    return backward if backward.score > forward.score else forward


def _curve(values: Floats, count: int) -> Floats:
    line = np.nan_to_num(values)[None]
    if count == 1:
        return line
    return np.concatenate([line, expand(values.astype(np.float32), count)[1:]])


def _contrasts(codes: Floats) -> Floats:
    """Orthonormal terms that tell the commonest levels apart."""
    seen = ~np.isnan(codes)
    levels, counts = np.unique(codes[seen], return_counts=True)
    common = levels[np.argsort(-counts, kind="stable")[: min(len(levels) - 1, LEVELS)]]
    if not len(common):
        return np.zeros((1, len(codes)))
    basis = np.linalg.qr(np.vstack([seen, codes == common[:, None]]).T.astype(np.float64)).Q
    return np.asarray(basis.T[1:] * np.sqrt(counts.sum()))
