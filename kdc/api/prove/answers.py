"""The number that one side of a comparison stands for, asked for on its own."""

from collections.abc import Mapping
from math import isfinite

import sympy
from sympy import Expr

from kdc import dsl
from kdc.api.prove.claims import NO_MODEL
from kdc.core.errors import InputError, unknown
from kdc.core.exact import queries
from kdc.core.exact.enclosure import decimal, is_defined, sign
from kdc.core.exact.generality import with_tables
from kdc.core.exact.limit import OutOfReach, within
from kdc.core.exact.rational import lowest_terms, size
from kdc.core.exact.signs import is_zero
from kdc.core.exact.symbols import to_sympy
from kdc.core.model.claims import mentions_geometry
from kdc.core.model.documents import Document
from kdc.core.model.expressions import Expression, Parameter
from kdc.core.model.instances import fixed, redeclared
from kdc.core.model.models import Model
from kdc.core.model.spaces import Numbers

FLOAT_DIGITS = 17


def formula(expression: Expression, model: Model | None, seconds: float) -> Expr:
    """With parameters as symbols. Raises `OutOfReach` where none is found."""

    def compute(model: Model) -> Expr:
        if mentions_geometry(expression):
            from kdc.api.prove import geometric

            return geometric.evaluate(expression, model)
        found = queries.evaluate(model, expression)
        if found is sympy.nan or found.has(sympy.zoo):
            raise OutOfReach("it divides by zero")
        return min(found, lowest_terms(found), key=size)

    return within(seconds, lambda: with_tables(compute, model or NO_MODEL))


def number(expression: Expression, model: Model | None, seconds: float) -> float:
    """At the declared parameters."""
    found = formula(*fixed((expression, model)), seconds)

    def rounded() -> float:
        if found.is_Number:
            return float(found)
        if found.free_symbols:
            raise OutOfReach("it depends on more than the parameters")
        if digits := decimal(found, FLOAT_DIGITS):
            return float(digits)
        if is_zero(found):
            return 0.0
        raise OutOfReach("it is undefined, or an integral whose value was not found")

    if not isfinite(value := within(seconds, rounded)):
        raise OutOfReach("it is too large for a floating-point number")
    return value


def with_values(document: Document, model: Model | None, typed: Mapping[str, object]) -> Document:
    """The document with other declared values, each a number or the text of a constant."""
    known = {**document.parameters, **{each.name: each for each in (model or NO_MODEL).parameters}}
    values: dict[Parameter, Expression] = {}
    for name, value in typed.items():
        if name not in known:
            raise unknown("parameter", name, known)
        values[known[name]] = constant = dsl.parse_query(str(value), Document(), None)
        if not _lies_in(to_sympy(constant), space := known[name].space):
            raise InputError(f"The parameter {name} is of type {space.name}, and {value} is not.")
    return redeclared(document, values)


def _lies_in(value: Expr, space: Numbers) -> bool:
    above = sign(value - int(space.low)) if isfinite(space.low) else 1
    below = sign(int(space.high) - value) if isfinite(space.high) else 1
    inside = above in ((1,) if space.strict else (0, 1)) and below in (0, 1)
    return inside and is_defined(value) and (value.is_Integer or not space.whole)
