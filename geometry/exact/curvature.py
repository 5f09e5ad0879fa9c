"""Latent curvature: C_ij = E[d^2 log q / du_i du_j], where q is the density of the disturbances.

By Louis's identity, C is the off-diagonal part of the expected posterior covariance of the
mechanisms' scores. It is 0 between districts.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import Any

import numpy as np
import sympy as sp

from kdc.core.arrays import Floats
from kdc.core.errors import unknown
from kdc.core.exact.algebra import collect_in
from kdc.core.exact.enclosure import sign
from kdc.core.exact.limit import OutOfReach, within
from kdc.core.exact.rational import lowest_terms
from kdc.core.graph.mixed import MixedGraph
from kdc.geometry.exact.algebra.calculus import logarithm, slope
from kdc.geometry.exact.algebra.printing import latex
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.atlas import Atlas
from kdc.geometry.exact.expectation import Columns, Integrand, quadrature
from kdc.geometry.exact.laws.averaged import Averaged
from kdc.geometry.exact.laws.normal import Filter
from kdc.geometry.exact.laws.system import Equation
from kdc.geometry.exact.laws.visible import VisibleLaw
from kdc.geometry.exact.quantity import ZERO, Quantity, Undefined

Pair = frozenset[str]

MOST_SPLITS = 200  # of a block into rows and columns, in the search for a large minor


@dataclass(frozen=True)
class Curvature:
    """`entries` are those within districts. `bounds` caps the rank of each normal district."""

    variables: tuple[str, ...]
    entries: Mapping[Pair, Quantity]
    bounds: Mapping[frozenset[str], int]
    parameters: Mapping[Expr, Expr]

    def __getitem__(self, pair: tuple[str, str]) -> Quantity:
        for name in set(pair) - set(self.variables):
            raise unknown("variable", name, self.variables)
        if pair[0] == pair[1]:
            raise Undefined("curvature is between two different variables")
        return self.entries.get(frozenset(pair), ZERO)

    @cached_property
    def matrix(self) -> sp.Matrix:
        """With 0 on the diagonal."""
        names = self.variables
        return sp.Matrix([[0 if i == j else self[i, j].expression for j in names] for i in names])

    @cached_property
    def rank(self) -> Quantity:
        """The least rank of a positive semidefinite matrix with these entries off its diagonal.

        It is exact where a lower and an upper bound meet, and no entry holds a parameter.
        """
        edges = [pair for pair, entry in self.entries.items() if abs(float(entry)) > entry.margin]
        graph = MixedGraph.of(self.variables, bidirected=edges)
        blocks = [self._rank_bounds(graph.ordered(block)) for block in graph.districts]
        low, high = (sum(ends) for ends in zip(*blocks, strict=True))
        if low < high:
            return Quantity("undecided", note=f"the rank is from {low} to {high}")
        if all(
            entry.exact is not None and entry.exact.is_number for entry in self.entries.values()
        ):
            return Quantity.known(sp.Integer(low), {})
        return Quantity("numeric", value=float(low), note="at the declared parameters")

    def _rank_bounds(self, block: Sequence[str]) -> tuple[int, int]:
        """A submatrix that misses the diagonal gives a lower bound, and the latents an upper."""
        if len(block) <= 2:
            return len(block) - 1, len(block) - 1
        if self._has_one_factor(block):
            return 1, 1
        high = min([len(block) - 1, *(n for names, n in self.bounds.items() if block[0] in names)])
        low = 2
        for rows in islice(_halves(block), MOST_SPLITS):
            if low >= high:
                break
            cells = [[self[i, j] for j in block if j not in rows] for i in rows]
            noise = np.linalg.norm([[cell.margin for cell in row] for row in cells])
            values = np.array([[float(cell) for cell in row] for row in cells])
            low = max(low, int(np.linalg.matrix_rank(values, tol=float(noise))))
        return low, max(low, high)

    def _has_one_factor(self, block: Sequence[str]) -> bool:
        """Whether C_ij = a_i a_j for some real a."""
        first, second, third = block[:3]
        square = self._at(first, second) * self._at(first, third) * self._at(second, third)
        if sign(sp.nsimplify(square, rational=True) if square.is_Float else square) != 1:
            return False
        scale = square / self._at(second, third) ** 2  # a_1 squared
        for i, j in combinations(block[1:], 2):
            misfit = self._at(first, i) * self._at(first, j) / scale - self._at(i, j)
            if abs(misfit) > self[i, j].margin if misfit.is_Float else lowest_terms(misfit) != 0:
                return False
        return True

    def _at(self, i: str, j: str) -> Expr:
        return self[i, j].expression.xreplace(self.parameters)

    def to_dict(self) -> dict[str, Any]:
        entries = [
            {"variables": [i, j], **self[i, j].to_dict()}
            for i, j in combinations(self.variables, 2)
            if frozenset((i, j)) in self.entries
        ]
        return {"entries": entries, "rank": self.rank.to_dict()}

    def _repr_latex_(self) -> str:
        return f"${latex(self.matrix)}$"


def _halves(block: Sequence[str]) -> Iterator[Sequence[str]]:
    yield block[::2]
    yield from combinations(block, len(block) // 2)


def curvature(atlas: Atlas) -> Curvature:
    system = atlas.control.system
    entries: dict[Pair, Quantity] = {}
    bounds: dict[frozenset[str], int] = {}
    for equation in system.equations.values():
        atlas.check_continuous(equation.name)
        _check_additive(equation, system.symbols)
    for district in dict.fromkeys(system.whole_districts.values()):
        names = [member.name for member in district]
        if len(names) == 1:
            continue
        if kalman := _linear_filter(atlas.control, names):
            precision = within(atlas.seconds, lambda kalman=kalman: _precision(kalman))  # type: ignore[misc]
            entries |= {
                p: Quantity.known(-entry, atlas.parameters) for p, entry in precision.items()
            }
            bounds[frozenset(names)] = _loading_rank(kalman, atlas.parameters)
        else:
            entries |= _by_quadrature(atlas.numeric, names)
    return Curvature(tuple(system.equations), entries, bounds, atlas.parameters)


def _check_additive(equation: Equation, variables: frozenset[Expr]) -> None:
    if equation.open:
        raise OutOfReach(f"the mechanism of {equation.name} is left open")
    terms = collect_in(equation.in_scores, {source.score for source in equation.sources})
    if any((key * weight).free_symbols & variables for key, weight in terms.items() if key != 1):
        raise Undefined(
            f"curvature needs additive mechanisms, and in {equation.name} "
            "the visible parents interact with latents or noise"
        )


def _linear_filter(law: VisibleLaw, names: Sequence[str]) -> Filter | None:
    normal = law.normal(names[-1])
    if normal and all(form.reading == form.equation.symbol for form in normal.filter.forms):
        return normal.filter
    return None


def _precision(kalman: Filter) -> dict[Pair, Expr]:
    """The inverse covariance of the disturbances: each innovation adds one square to it."""
    names = [form.equation.name for form in kalman.forms]
    sums = {frozenset(pair): kalman.zero for pair in combinations(names, 2)}
    for position in range(len(names)):
        variance = kalman.variance(position)
        weights = zip(names, [*kalman.weights(position), -kalman.one], strict=False)
        for (i, left), (j, right) in combinations([each for each in weights if each[1]], 2):
            sums[frozenset((i, j))] += left * right / variance
    return {pair: kalman.field.expression(entry) for pair, entry in sums.items()}


def _loading_rank(kalman: Filter, parameters: Mapping[Expr, Expr]) -> int:
    rows = [[form.loadings.get(score, 0) for score in kalman.shared] for form in kalman.forms]
    return int(sp.Matrix(rows).xreplace(parameters).to_DM().to_field().rank())


def _by_quadrature(atlas: Atlas, names: Sequence[str]) -> dict[Pair, Quantity]:
    system, joint = atlas.control.system, atlas.control.averaged(names[-1])
    scores = {}
    for name, law in zip(names, joint.laws, strict=True):
        if (law.low, law.high) != (-sp.oo, sp.oo):
            raise OutOfReach(f"Louis's identity needs unbounded noise, and that of {name} is not")
        scores[name] = slope(logarithm(law.density), atlas.symbols[name])
    return {
        frozenset((i, j)): quadrature(system, _covariance(joint, scores[i], scores[j]))
        for i, j in combinations(names, 2)
    }


def _covariance(joint: Averaged, first: Expr, second: Expr) -> Integrand:
    def values(columns: Columns, level: int) -> Floats:
        at, weights = joint.posterior(columns, level, given_last=True)
        centred = at(first) - np.sum(weights * at(first), axis=1, keepdims=True)
        return np.asarray(np.sum(weights * centred * at(second), axis=1))

    return Integrand(joint.reads, values, joint.nodes)
