"""Filling in what a model, a diagram or a claim leaves open: mechanisms, and parameters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from fractions import Fraction
from math import prod
from random import Random
from typing import Any, TypeVar

from kdc.core.model.diagrams import Kernel
from kdc.core.model.expressions import Expression, Match, Name, Parameter, call, draw, lift
from kdc.core.model.models import Model
from kdc.core.model.spaces import BOOL, COUNT, POSITIVE, UNIT, Finite, Numbers, Space

Thing = TypeVar("Thing")
Inputs = Sequence[tuple[str, Space]]
Filler = Callable[[str, Inputs, Space], Expression | None]

COEFFICIENTS = range(1, 30)  # enough of them that two paths seldom cancel
LARGEST_TABLE = 256  # cells; polynomials in more symbols than this are past any time limit


def tabled(thing: Thing) -> Thing:
    """With a symbol for each probability of each open finite mechanism. No generality is lost."""
    return _filled(thing, _table)


def instance(thing: Thing) -> Thing:
    """With one choice for each open mechanism. What fails for these does not hold for all."""
    return _filled(thing, _example)


def fixed(thing: Thing) -> Thing:
    """With each parameter replaced by its declared value."""

    def change(part: Any) -> Any:
        if isinstance(part, Model):
            return replace(part, parameters=())
        return part.value if isinstance(part, Parameter) else part

    return _rewritten(thing, change)


def redeclared(thing: Thing, values: Mapping[Parameter, Expression]) -> Thing:
    """With other declared values for these parameters."""
    by_name = {(each.name, each.space): value for each, value in values.items()}

    def change(part: Any) -> Any:
        if not isinstance(part, Parameter):
            return part
        return replace(part, value=by_name.get((part.name, part.space), part.value))

    return _rewritten(thing, change)


def _rewritten(thing: Thing, change: Callable[[Any], Any]) -> Thing:
    """Each part of some immutable data is changed after its own parts, and once if it is shared."""
    done: dict[int, Any] = {}

    def visit(part: Any) -> Any:
        if id(part) not in done:
            done[id(part)] = change(rebuilt(part))
        return done[id(part)]

    def rebuilt(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(visit, part))
        if isinstance(part, Mapping):
            return {key: visit(value) for key, value in part.items()}
        if not is_dataclass(part) or isinstance(part, type | Finite | Numbers):
            return part
        own = (each.name for each in fields(part) if each.init)
        return replace(part, **{name: visit(getattr(part, name)) for name in own})

    return visit(thing)  # type: ignore[no-any-return]


def _filled(thing: Thing, fill: Filler) -> Thing:
    def change(part: Any) -> Any:
        if isinstance(part, Kernel) and part.body is None:
            inputs = list(zip(part.inputs, part.domain, strict=True))
            return replace(part, body=fill(part.name, inputs, part.output))
        if not isinstance(part, Model):
            return part
        variables = list(part.variables)
        for position, each in enumerate(variables):
            if each.mechanism is None:
                inputs = [(name, part.variable(name).space) for name in each.parents]
                variables[position] = replace(each, mechanism=fill(each.name, inputs, each.space))
        return replace(part, variables=tuple(variables))

    return _rewritten(thing, change)


def _table(name: str, inputs: Inputs, space: Space) -> Expression | None:
    finite = [(label, each) for label, each in inputs if isinstance(each, Finite)]
    if len(finite) < len(inputs) or not isinstance(space, Finite):
        return None
    if prod(len(each.states) for _, each in finite) * len(space.states) > LARGEST_TABLE:
        return None

    def rows(given: tuple[str, ...]) -> Expression:
        if len(given) == len(finite):
            return _row(name, space, given)
        label, each = finite[len(given)]
        branches = (rows((*given, f"{label} = {state}")) for state in each.states)
        return Match(Name(label), tuple(branches))

    return rows(())


def _row(name: str, space: Finite, given: tuple[str, ...]) -> Expression:
    """From the last state down, each takes a free share of the probability that is left."""
    left, chances = lift(1), []
    for state in reversed(space.states[1:]):
        conditions = ", ".join(given)
        label = f"P({name} = {state}{conditions and ' | '}{conditions})"
        share = Parameter(label, UNIT, lift(Fraction(1, 2)))
        chances.append(left * share)
        left, given = left * (lift(1) - share), (*given, f"{name} != {state}")
    return draw("Categorical", left, *reversed(chances))


def _example(name: str, inputs: Inputs, space: Space) -> Expression:
    """One that depends on every input. Its coefficients depend only on the name."""
    generator = Random(name)
    terms = (Name(each) * generator.choice(COEFFICIENTS) for each, _ in inputs)
    signal = call("+", 0, generator.choice(COEFFICIENTS), *terms)
    if space == BOOL and any(isinstance(each, Numbers) for _, each in inputs):
        return call(">", draw("Normal", signal, 1), 0)
    if isinstance(space, Finite):
        weights = [signal**2 * state + 1 for state in range(len(space.states))]
        return draw("Categorical", *(weight / call("+", 0, *weights) for weight in weights))
    if space == UNIT:
        return draw("Beta", signal**2 + 1, 1)
    if space == POSITIVE:
        return draw("Gamma", signal**2 + 1, 1)
    if space == COUNT:
        return draw("Poisson", signal**2 + 1)
    return draw("Normal", signal, generator.choice(COEFFICIENTS))
