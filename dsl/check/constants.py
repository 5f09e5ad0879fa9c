"""Exact arithmetic on literals, within the limits on their size."""

import math
import re
from fractions import Fraction
from functools import cache, reduce

from kdc.core.model.expressions import FALSE, TRUE, Call, Expression, Number, State
from kdc.core.model.functions import COMPARISONS, FUNCTIONS
from kdc.core.model.spaces import BOOL, Finite
from kdc.dsl import limits
from kdc.dsl.diagnostics import Mistake
from kdc.dsl.source import Span
from kdc.dsl.syntax.errors import too_deep

LONGEST = 10**limits.DIGITS
NUMERAL = re.compile(r"0|-?([1-9][0-9]{0,17}|(0|[1-9][0-9]{0,17})\.[0-9]{1,18})")


def literal(text: str, span: Span) -> Number:
    """
    >>> literal("0.1", Span(0, 3)).value
    Fraction(1, 10)
    """
    exponent = text.lower().partition("e")[2]
    if len(text) > limits.DIGITS or (exponent and abs(int(exponent)) > limits.DIGITS):
        raise too_large(span)
    return _bounded(Fraction(text), span)


def too_large(span: Span) -> Mistake:
    hint = f"A constant is at most {limits.MAGNITUDE:.0e}, with up to {limits.DIGITS:,} digits."
    return Mistake(
        "huge-number", span, "This number is too large, or too long, to work with.", hint
    )


def _bounded(value: Fraction, span: Span) -> Number:
    if value.denominator > LONGEST or abs(value.numerator) > limits.MAGNITUDE * value.denominator:
        raise too_large(span)
    return Number(value)


def fold(function: str, arguments: list[Expression], span: Span) -> Expression:
    """The call, or its value where that is rational or a truth value and can be had now."""
    values = [each.value for each in arguments if isinstance(each, Number)]
    truths = [each.position for each in arguments if isinstance(each, State) and each.space == BOOL]
    if function in {"and", "or", "not"} and len(truths) == len(arguments):
        return TRUE if FUNCTIONS[function].numeric(None, *truths) else FALSE
    if function == "^" and isinstance(arguments[1], Number):
        _check_power(arguments[0], arguments[1].value, span)
    if len(values) < len(arguments):
        return Call(function, tuple(arguments))
    if function == "floor":
        return Number(Fraction(math.floor(values[0])))
    if function in COMPARISONS:
        return TRUE if COMPARISONS[function](*values) else FALSE
    if function in {"+", "-", "*", "/", "neg"} or (function == "^" and values[1].denominator == 1):
        try:
            apply = FUNCTIONS[function].numeric
            if function == "neg":
                return Number(-values[0])
            return Number(reduce(lambda a, b: _bounded(apply(None, a, b), span).value, values))
        except ZeroDivisionError:
            raise Mistake("division-by-zero", span, "This divides by zero.") from None
    return Call(function, tuple(arguments))


def folded(expression: Expression, span: Span) -> Expression:
    """What a formula that the checker built would have become, had it been written out."""
    node = expression.map(lambda child: folded(child, span))
    return (
        fold(node.function, list(node.arguments), span)
        if isinstance(node, Call) and node.arguments
        else node
    )


def arithmetic(operands: list[Expression], operators: list[str], span: Span) -> Expression:
    """Operands joined by operators of one precedence. A long sum or product stays one node."""
    if len(operators) == 1:
        return fold(operators[0], operands, span)
    steps = list(zip(operators, operands[1:], strict=True))
    if operators[0] in "+-":
        signed = [term if sign == "+" else fold("neg", [term], span) for sign, term in steps]
        return fold("+", [operands[0], *signed], span)
    if operators.count("/") > limits.NESTING:
        raise too_deep(span)
    factors = operands[:1]
    for operator, operand in steps:
        if operator == "*":
            factors.append(operand)
        else:
            factors = [fold("/", [joined("*", factors, span), operand], span)]
    return joined("*", factors, span)


def joined(function: str, arguments: list[Expression], span: Span) -> Expression:
    """A function of two or more arguments, given one or more."""
    return arguments[0] if len(arguments) == 1 else fold(function, arguments, span)


def _check_power(base: Expression, exponent: Fraction, span: Span) -> None:
    if isinstance(base, Number):
        bits = max(abs(base.value.numerator), base.value.denominator).bit_length() - 1
        if bits * abs(exponent) > LONGEST.bit_length():
            raise too_large(span)
    elif abs(exponent) > limits.EXPONENT:
        raise Mistake("huge-number", span, f"An exponent is at most {limits.EXPONENT:,}.")


@cache
def state_numbers(space: Finite) -> dict[Fraction, str]:
    """The states that a number can name."""
    if space == BOOL:
        return {Fraction(position): state for position, state in enumerate(BOOL.states)}
    return {Fraction(state): state for state in space.states if NUMERAL.fullmatch(state)}


@cache
def numerals(space: Finite) -> tuple[Fraction, ...] | None:
    """What the states are worth in arithmetic, if they are truth values or distinct numbers."""
    values = tuple(state_numbers(space))
    return values if len(values) == len(space.states) else None


@cache
def counts_from_zero(space: Finite) -> bool:
    """Whether each state is worth its position, as the interpreters assume in arithmetic."""
    return numerals(space) == tuple(map(Fraction, range(len(space.states))))
