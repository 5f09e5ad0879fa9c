"""Claims that hold geometric calls, such as `closes(nudge)` or `residual(nudge, Y) == 1/6`."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

import sympy as sp

from kdc.api.geometry import geometry_of
from kdc.core.exact.algebra import affine
from kdc.core.exact.decide import holds, show
from kdc.core.exact.limit import SECONDS
from kdc.core.exact.rational import lowest_terms
from kdc.core.exact.symbols import apply, to_sympy
from kdc.core.exact.verdict import PROVED, REFUTED, UNDECIDED, Verdict, attempt, every
from kdc.core.model.claims import Comparison, Geometric, Holds, Query
from kdc.core.model.expressions import Call, Expression, Name
from kdc.core.model.functions import COMPARISONS
from kdc.core.model.models import Model
from kdc.geometry.exact import Field, Quantity, Residual, Undefined, bracket, structure_constants
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.fields import coefficients

_OF_NAMES = {
    *("residual", "ratio", "log_ratio", "gradient_residual", "span_residual"),
    *("field", "first_order", "gradient", "shift_probe", "dilation_probe"),
}
_ON_FIELDS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def decide(claim: Comparison | Holds, model: Model, seconds: float = SECONDS) -> Verdict:
    """A value by quadrature can show that two sides differ, but never that they are equal."""
    reader = Reader(model)
    if isinstance(claim, Holds):
        return attempt(lambda: reader.holds(claim.call), seconds)
    return attempt(lambda: reader.compare(claim, seconds), seconds)


def evaluate(expression: Expression, model: Model) -> Expr:
    """A number that is known only by quadrature comes as a SymPy float."""
    reader = Reader(model)
    value = reader.value(expression)
    if not reader.estimates:
        return value
    numbers = {symbol: each.expression for symbol, each in reader.estimates.items()}
    return value.xreplace(numbers | reader.geometry.parameters)


class Reader:
    """Gives each expression a formula or a field. A symbol stands for each of the `estimates`."""

    def __init__(self, model: Model) -> None:
        self.model, self.geometry = model, geometry_of(model)
        self.estimates: dict[Expr, Quantity] = {}

    def value(self, node: Expression) -> Any:
        match node:
            case Geometric(function, arguments):
                found = self._call(function, arguments)
                return self._formula(found) if isinstance(found, Quantity) else found
            case Query():
                from kdc.core.exact.queries import evaluate

                return evaluate(self.model, node)
            case Name(name):
                return self.geometry.equation(name).symbol
            case Call(function, arguments):
                operands = list(map(self.value, arguments))
                if not any(isinstance(each, Field) for each in operands):
                    return apply(function, operands)
                return -operands[0] if function == "neg" else reduce(_ON_FIELDS[function], operands)
        parts: dict[str, Expr] = {}

        def named(child: Expression) -> Expression:
            parts[str(len(parts))] = self.value(child)
            return Name(str(len(parts) - 1))

        return to_sympy(node.map(named), parts)

    def _call(self, function: str, arguments: Sequence[Expression]) -> Any:
        geometry = self.geometry
        given = [each.name for each in arguments if isinstance(each, Name)]
        if function in _OF_NAMES:
            return getattr(geometry, function)(*given)
        match function:
            case "chart":
                return geometry.chart(*reversed(given))
            case "curvature":
                return geometry.curvature()[given[0], given[1]]
            case "curvature_rank":
                return geometry.curvature().rank
            case "component":
                geometry.check_continuous(given[0])
                return self.value(arguments[0])[given[0]]
            case "vector":
                return self._vector(list(map(self.value, arguments)))
        first, *rest = map(self.value, arguments)
        match function:
            case "bracket":
                return bracket(first, *rest)
            case "outside":
                return geometry.outside(first, rest)
        return coefficients(bracket(first, rest[0]), rest[1:])[0]

    def _vector(self, components: Sequence[Expr]) -> Field:
        speeds = dict(zip(self.geometry.symbols.values(), components, strict=True))
        field = Field(self.geometry.coordinates, tuple(map(speeds.pop, self.geometry.coordinates)))
        if any(speeds.values()):
            raise Undefined("a field cannot move a discrete variable, so its component must be 0")
        return field

    def _formula(self, quantity: Quantity) -> Expr:
        expression = quantity.expression
        if quantity.exact is not None:
            return expression
        symbol = sp.Symbol(f"`{quantity.value}", real=True)
        self.estimates[symbol] = quantity
        return symbol

    def holds(self, call: Geometric) -> Verdict:
        if call.function == "involutive":
            family = list(map(self.value, call.arguments))
            try:
                structure_constants(family)
            except Undefined as obstacle:
                return Verdict(REFUTED, str(obstacle))
            return Verdict(PROVED, "every bracket lies in the span of the family")
        regime, *variable = (each.name for each in call.arguments if isinstance(each, Name))
        if variable:
            return _closure(self.geometry.residual(regime, variable[0]))
        reason = "every variable that it spares keeps its conditional law"
        return every(map(_closure, self.geometry.residuals(regime)), reason)

    def compare(self, claim: Comparison, seconds: float) -> Verdict:
        left, right = self.value(claim.left), self.value(claim.right)
        if not isinstance(left, Field):
            return self._compare(left, claim.operator, right, seconds)
        sides = zip(left.coordinates, left.components, right.components, strict=True)
        verdicts = (self._compare(a, "==", b, seconds).at(f"along {x}") for x, a, b in sides)
        return every(verdicts, "the two fields have the same components")

    def _compare(self, left: Expr, relation: str, right: Expr, seconds: float) -> Verdict:
        if self.estimates:
            return self._compare_numbers(left - right, relation)
        if relation == "==" and (left - right).free_symbols and lowest_terms(left - right) == 0:
            return Verdict(PROVED, "by exact algebra")
        return holds(left.rewrite(sp.erf), relation, right.rewrite(sp.erf), seconds=seconds)

    def _compare_numbers(self, difference: Expr, relation: str) -> Verdict:
        """At the declared parameters, with each estimate anywhere within its margin."""
        found = ", ".join(f"{each} ({each.note})" for each in self.estimates.values())
        reason = f"a value is {found}"
        line = affine(difference.xreplace(self.geometry.parameters), self.estimates)
        if line is None or not all(part.is_number for part in (*line[0].values(), line[1])):
            return Verdict(UNDECIDED, f"{reason}, and the claim is not linear in it")
        slopes = [(float(slope), self.estimates[symbol]) for symbol, slope in line[0].items()]
        gap = float(line[1]) + sum(slope * float(each) for slope, each in slopes)
        if abs(gap) <= sum(abs(slope) * each.margin for slope, each in slopes):
            return Verdict(UNDECIDED, f"{reason}, and numerical agreement is no proof")
        if not COMPARISONS[relation](gap, 0):
            return Verdict(REFUTED, reason)
        if self.geometry.parameters:
            return Verdict(UNDECIDED, f"{reason}, which is for the declared parameters only")
        return Verdict(PROVED, reason)


def _closure(residual: Residual) -> Verdict:
    place = f"at {residual.variable}"
    if residual.closes:
        return Verdict(PROVED, f"{residual.variable} keeps its conditional law")
    if residual.exact is not None:
        size = show(residual.exact) if residual.exact.is_number else residual.exact
        reason = f"the residual {place} is {size}"
    elif residual.value is not None:
        reason = f"the residual {place} is {residual} ({residual.note})"
    else:
        reason = f"the residual {place} is {residual}"
    return Verdict(UNDECIDED if residual.closes is None else REFUTED, reason)
