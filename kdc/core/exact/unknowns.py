"""Queries that turn on open mechanisms, as symbols. Those that must be equal get the same one.

A claim that holds for all values of these symbols holds for all mechanisms. The converse is false.
"""

from collections.abc import Hashable
from dataclasses import replace

from sympy import Expr, S, Symbol

from kdc.core.exact.algebra import collect_in
from kdc.core.exact.limit import OpenMechanism
from kdc.core.exact.queries import Evaluator, Evidence, evidence_of, settled
from kdc.core.exact.symbols import symbol, to_sympy
from kdc.core.graph.mixed import reachable
from kdc.core.model.claims import Query
from kdc.core.model.expressions import Apply, Expression, Name, is_random, names, substitute, walk
from kdc.core.model.mechanisms import inlined, mean
from kdc.core.model.models import Model
from kdc.core.model.spaces import REAL, UNIT


class Unknowns(Evaluator):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._symbols: dict[Hashable, Symbol] = {}

    def answer(self, model: Model, query: Query) -> Expr:
        try:
            return super().answer(model, query)
        except OpenMechanism:
            model, evidence = settled(model, query.target, evidence_of(query))
        if query.kind == "Var":
            return self._symbol(model, replace(query, given=()), names(query.target), evidence) ** 2
        target = _expanded(model, query.target, evidence)
        if any(isinstance(node, Apply) for node in walk(target)):
            return self._symbol(model, target, names(target), evidence)
        places = {name: Symbol(f"`{name}", real=True) for name in names(target)}
        terms = collect_in(to_sympy(target, places), set(places.values()))
        total = terms.pop(S.One, S.Zero)
        for term, weight in terms.items():
            read = tuple(name for name, place in places.items() if term.has(place))
            total += weight * self._symbol(model, term, read, evidence)
        return total

    def _symbol(
        self, model: Model, term: Hashable, read: tuple[str, ...], evidence: Evidence
    ) -> Symbol:
        """A mean depends on nothing but the mechanisms above what it reads and what is seen."""
        above = frozenset(map(model.variable, _ancestors(model, read, evidence)))
        is_chance = isinstance(term, Expr) and term.is_Piecewise and _is_indicator(term)
        fresh = symbol(f"`{len(self._symbols)}", UNIT if is_chance else REAL)
        return self._symbols.setdefault((term, above, frozenset(evidence)), fresh)


def _is_indicator(cases: Expr) -> bool:
    return all(value in (0, 1) for value, _ in cases.args)


def _ancestors(model: Model, read: tuple[str, ...], evidence: Evidence) -> frozenset[str]:
    seen = (name for quantity, _ in evidence for name in names(quantity))
    return reachable([*read, *seen], model.parents.__getitem__)


def _expanded(model: Model, target: Expression, evidence: Evidence) -> Expression:
    """With the same mean, and with each mechanism written out where its noise averages away."""
    for variable in reversed(model.variables):
        if variable.mechanism is None or variable.name not in (read := names(target)):
            continue
        mechanism = inlined(variable.mechanism)
        others = tuple(name for name in read if name != variable.name)
        once = sum(node == Name(variable.name) for node in walk(target)) == 1
        private = once and variable.name not in _ancestors(model, others, evidence)
        if private or not is_random(mechanism):
            target = mean(substitute(target, {variable.name: mechanism})) or target
    return target
