"""Variable elimination over sparse tables of exact weights."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Any

from sympy import Expr, S
from sympy.polys.constructor import construct_domain
from sympy.polys.domains import EXRAW, Domain

from kdc.core.exact.rational import Rationals


@dataclass(frozen=True)
class Factor:
    """A weight for each combination of values of the scope. Those left out weigh nothing."""

    scope: tuple[str, ...]
    table: dict[tuple[Any, ...], Any]

    def __mul__(self, other: "Factor") -> "Factor":
        shared = [name for name in other.scope if name in self.scope]
        extra = [name for name in other.scope if name not in self.scope]
        matching = defaultdict(list)
        rows = zip(other._keys(shared), other._keys(extra), other.table.values(), strict=True)
        for common, rest, weight in rows:
            matching[common].append((rest, weight))
        table = {
            key + rest: weight * by
            for (key, weight), common in zip(self.table.items(), self._keys(shared), strict=True)
            for rest, by in matching[common]
        }
        return Factor((*self.scope, *extra), table)

    def marginal(self, kept: Sequence[str]) -> "Factor":
        table: dict[tuple[Any, ...], Any] = {}
        for key, weight in zip(self._keys(kept), self.table.values(), strict=True):
            table[key] = table[key] + weight if key in table else weight
        return Factor(tuple(kept), table)

    def _keys(self, names: Sequence[str]) -> list[tuple[Any, ...]]:
        positions = [self.scope.index(name) for name in names]
        return [tuple([key[position] for position in positions]) for key in self.table]


def eliminate(factors: Sequence[Factor], kept: Sequence[str]) -> dict[tuple[Any, ...], Expr]:
    """The product of the factors, summed over all variables but the kept ones."""
    constant = prod((each.table.get((), S.Zero) for each in factors if not each.scope), start=S.One)
    tables = [each for each in factors if each.scope]
    domain = _arithmetic(weight for each in tables for weight in each.table.values())
    pool = [
        Factor(each.scope, {key: domain.from_sympy(weight) for key, weight in each.table.items()})
        for each in tables
    ]
    for name in _order(tables, kept):
        bucket = sorted(
            (each for each in pool if name in each.scope), key=lambda each: len(each.table)
        )
        joint = reduce(Factor.__mul__, bucket)
        pool = [each for each in pool if name not in each.scope]
        pool.append(joint.marginal([other for other in joint.scope if other != name]))
    result = reduce(Factor.__mul__, pool, Factor((), {(): domain.one})).marginal(kept)
    return {key: constant * domain.to_sympy(weight) for key, weight in result.table.items()}


def _arithmetic(weights: Iterable[Expr]) -> Domain:
    """Rationals or polynomials where they serve: they are fast, and stay in lowest terms."""
    distinct = list(set(weights))
    plain = all(atom.is_Symbol for atom in Rationals(distinct).atoms)
    if plain and all(each.is_polynomial() for each in distinct):
        return construct_domain(distinct or [S.One])[0]
    return EXRAW


def _order(factors: Sequence[Factor], kept: Collection[str]) -> list[str]:
    """Greedily, the variable whose elimination leaves the smallest table."""
    neighbours: dict[str, set[str]] = defaultdict(set)
    sizes = {}
    for factor in factors:
        for position, name in enumerate(factor.scope):
            neighbours[name] |= set(factor.scope) - {name}
            sizes[name] = len({key[position] for key in factor.table})

    def cost(name: str) -> int:
        return prod(sizes[each] for each in neighbours[name])

    costs = {name: cost(name) for name in neighbours if name not in kept}
    order = []
    while costs:
        order.append(name := min(costs, key=costs.__getitem__))
        del costs[name]
        for other in neighbours[name]:
            neighbours[other] = (neighbours[other] | neighbours[name]) - {name, other}
            if other in costs:
                costs[other] = cost(other)
    return order
