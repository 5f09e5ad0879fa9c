"""Whether an expression is sound: each scale positive, each probability from 0 to 1, and so on.

Intervals settle most cases. Where they do not, finite variables are split into their states and
the rest is left to algebra. What cannot be shown is refused.
"""

from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce

from kdc.core.model.claims import Counterfactual
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import (
    Apply,
    Call,
    Draw,
    Expression,
    Match,
    Name,
    Number,
    Parameter,
    State,
    call,
    is_random,
    walk,
)
from kdc.core.model.functions import COMPARISONS, FUNCTIONS, NON_NEGATIVE
from kdc.core.model.spaces import BOOL, POSITIVE, REAL, Numbers, Space, is_discrete
from kdc.dsl import limits
from kdc.dsl.check import images
from kdc.dsl.check.algebra import Algebra
from kdc.dsl.check.bounds import ANY, Bounds, End, bounds_of

EFFORT = 20_000  # steps for one requirement that intervals do not settle: a fraction of a second
FEW_STATES = 64  # a whole number with no more values than this is split into cases
RANGE_WORDS: dict[Space, str] = {POSITIVE: "positive", NON_NEGATIVE: "0 or more"}


@dataclass
class Unsound(Exception):
    code: str
    culprit: Expression
    message: str
    hint: str | None = None


class _Tired(Exception):
    """A proof took more than EFFORT."""


@dataclass(frozen=True)
class Ranges:
    """What is known: bounds of variables, those that have a density, and facts of this branch."""

    variables: Mapping[str, Bounds]
    diffuse: Set[str] = frozenset()
    facts: Mapping[Expression, Bounds] = field(default_factory=dict)
    effort: list[int] | None = None
    """The steps left, while a proof is under way. What it visits was already found sound."""

    def of(self, expression: Expression) -> Bounds:
        """The bounds of an expression. Raises Unsound if any part of it may be undefined."""
        self._work(1)
        match expression:
            case Number(value):
                return Bounds.point(value)
            case Name(name) | Counterfactual(name, _):
                bounds = self.variables.get(name, ANY)
            case Call():
                bounds = self._call(expression)
            case Draw():
                bounds = self._draw(expression)
            case State():
                return Bounds.point(expression.position)
            case Parameter(_, space, _):
                bounds = bounds_of(space)
            case Match(subject, branches):
                telling = bool(self.facts) or not _unknowns(subject).isdisjoint(
                    _unknowns(*branches)
                )
                cases = self._cases(subject, len(branches), telling)
                outcomes = [case.of(branches[position]) for position, case in cases]
                bounds = reduce(Bounds.__or__, outcomes) if outcomes else ANY
            case Apply(diagram, arguments):
                for argument, wire in zip(arguments, diagram.domain, strict=True):
                    self.require(argument, wire, f"An input of {diagram.name or 'the kernel'}")
                bounds = bounds_of(diagram.codomain[0])
            case _:
                return ANY
        return (
            bounds & self.facts[expression] if self.facts and expression in self.facts else bounds
        )

    def require(self, expression: Expression, space: Space, what: str) -> Bounds:
        """The bounds of an expression, which must lie in the space."""
        bounds, allowed = self.of(expression), bounds_of(space)
        if allowed is ANY:
            return bounds
        low, high = allowed.low, allowed.high
        fits_below = bounds.above(low.value, not low.closed) or self.exceeds(
            expression, Number(Fraction(low.value)), strict=not low.closed
        )
        fits_above = bounds.below(high.value) or self.exceeds(
            Number(Fraction(high.value)), expression, strict=False
        )
        if self.effort or (fits_below and fits_above and bounds.whole >= allowed.whole):
            return bounds & allowed
        raise _out_of_range(expression, what, bounds, space)

    def exceeds(self, larger: Expression, smaller: Expression, strict: bool) -> bool:
        gap = larger - smaller
        strict = strict and not self.has_density(gap)
        return self._always(
            gap,
            lambda case: case.of(gap).above(0, strict) or case._algebra().is_positive(gap, strict),
        )

    def has_density(self, expression: Expression) -> bool:
        """True only if no single value has positive probability."""
        match expression:
            case Name(name):
                return name in self.diffuse
            case Draw(family, _):
                return not is_discrete(FAMILIES[family].space or BOOL)
            case Match(_, branches):
                return all(map(self.has_density, branches))
            case Call("+" | "-", terms) if any(map(is_random, terms)):
                return any(isinstance(term, Draw) and self.has_density(term) for term in terms) or (
                    self._moves_with_one(terms)
                )
            case Call("+" | "-", terms):
                return self._moves_with_one(terms)
            case Call("*" | "/" | "^", terms):
                return Number(Fraction(0)) not in terms and self._moves_with_one(terms)
            case Call(function, (argument,)):
                return function not in images.FLAT_SOMEWHERE and self.has_density(argument)
        return False

    def _moves_with_one(self, terms: tuple[Expression, ...]) -> bool:
        moving = [term for term in terms if not isinstance(term, Number)]
        return len(moving) == 1 and self.has_density(moving[0])

    def _call(self, node: Call) -> Bounds:
        function = FUNCTIONS[node.function]
        if node.function == "^":
            return self._power(*node.arguments)
        what = f"The argument of {node.function}"
        parts = [self.require(each, function.argument, what) for each in node.arguments]
        match node.function:
            case "+":
                return reduce(Bounds.__add__, parts)
            case "-":
                return self._remainder(node, parts[0]) or parts[0] + -parts[1]
            case "neg":
                return -parts[0]
            case "*":
                return reduce(Bounds.__mul__, parts)
            case "/":
                return parts[0] * self._divisor(node.arguments[1], parts[1]).reciprocal()
            case "abs":
                return abs(parts[0])
            case "max" | "min":
                sign = Bounds.point(1 if node.function == "max" else -1)
                return sign * reduce(images.larger, (sign * part for part in parts))
            case name if name in COMPARISONS:
                return images.compared(name, parts[0] + -parts[1])
            case _ if function.result == BOOL and None not in (known := [p.only for p in parts]):
                return Bounds.point(function.numeric(None, *known))
            case _ if function.increasing:
                return _finite(node, images.increased(node.function, parts[0]))
        return bounds_of(function.result)

    def _remainder(self, node: Call, dividend: Bounds) -> Bounds | None:
        """The bounds of `x - d * floor(x / d)`, which is what `mod` stands for."""
        match node.arguments:
            case (x, Call("*", (Number(divisor) as d, Call("floor", (quotient,))))):
                if divisor > 0 and quotient == x / d and not is_random(x):
                    whole = dividend.whole and divisor.denominator == 1
                    return Bounds(End.at(Fraction(0)), End.at(divisor, False), whole) & ANY
        return None

    def _power(self, base: Expression, exponent: Expression) -> Bounds:
        power = self.of(exponent)
        if power.whole:
            bounds = self.of(base)
            if power.below(0, strict=True):
                self._divisor(base, bounds)
            if power.only is not None and abs(power.only) <= limits.EXPONENT:
                return _finite(base, bounds.power(int(power.only)))
            if not bounds.above(0):
                size = images.raised(abs(bounds), power)
                return size | -size
        else:
            bounds = self.require(base, NON_NEGATIVE, "The base of a fractional power")
        whole = bounds.whole and power.whole and power.above(0)
        return _finite(base, replace(images.raised(bounds, power), whole=whole))

    def _divisor(self, divisor: Expression, bounds: Bounds) -> Bounds:
        """A continuous divisor may pass through zero. A discrete one may not rest there."""

        def is_safe(case: Ranges) -> bool:
            within = case.of(divisor)
            if not within.holds(0):
                return True
            rests = within.whole and 0 in (within.low.value, within.high.value)
            return not rests and case._undecided(divisor) is None

        if bounds.holds(0) and not self.effort and not self._always(divisor, is_safe, tired=True):
            raise Unsound("division-by-zero", divisor, "This divisor may be zero.")
        return bounds

    def _draw(self, node: Draw) -> Bounds:
        family = FAMILIES[node.family]
        parameters = list(family.parameters.items()) * (1 if family.space else len(node.arguments))
        parts = [
            self.require(argument, space, f"The {name} of {node.family}")
            for argument, (name, space) in zip(node.arguments, parameters, strict=True)
        ]
        if family.space is None:
            self._require_total(node, reduce(Bounds.__add__, parts))
            return Bounds.point(0) | Bounds.point(len(parts) - 1)
        if node.family == "Uniform":
            low, high = node.arguments
            if not self.effort and not self.exceeds(high, low, strict=True):
                message = "The upper end of Uniform must always lie above the lower end."
                raise Unsound("empty-range", node, message, "Write Uniform(low, low + width).")
            return (parts[0] | parts[1]).interior()
        bounds = bounds_of(family.space)
        return bounds if bounds is ANY or bounds.whole else bounds.interior()

    def _require_total(self, node: Draw, total: Bounds) -> None:
        gap = call("+", *node.arguments, -1)
        if self.effort or total.only == 1 or self._always(gap, lambda c: c._algebra().is_zero(gap)):
            return
        outcome = "may not sum" if total.only is None else f"sum to {float(total.only):.12g}, not"
        hint = "Decimals are exact: write 1/3 for a third, or the last as 1 minus the others."
        raise Unsound("probability-sum", node, f"The probabilities {outcome} to 1.", hint)

    def _cases(
        self, subject: Expression, count: int, telling: bool = True
    ) -> Iterator[tuple[int, "Ranges"]]:
        """The positions that the subject can take, each with what that tells, if it matters."""
        bounds, fixed = self.of(subject), telling and not is_random(subject)
        if not self.effort and not (bounds.whole and bounds.above(0) and bounds.below(count - 1)):
            raise Unsound("out-of-range", subject, "This may be a number that is no state.")
        for position in filter(bounds.holds, range(count)):
            case = self._given(subject, Bounds.point(position)) if fixed else self
            case = case._assuming(subject, bool(position)) if fixed else case
            if not any(fact.empty for fact in case.facts.values()):
                yield position, case

    def _given(self, expression: Expression, bounds: Bounds) -> "Ranges":
        return replace(self, facts={**self.facts, expression: self.of(expression) & bounds})

    def _assuming(self, condition: Expression, truth: bool) -> "Ranges":
        match condition:
            case Call("not", (inner,)):
                return self._given(inner, Bounds.point(not truth))._assuming(inner, not truth)
            case Call("and" | "or" as joint, parts) if truth == (joint == "and"):
                for part in parts:
                    self = self._given(part, Bounds.point(truth))._assuming(part, truth)
            case Call(operator, (left, right)) if operator in COMPARISONS:
                operator = operator if truth else images.OPPOSITE[operator]
                first, second = self.of(left), self.of(right)
                self = self._given(left, images.satisfying(operator, second, first))
                self = self._given(
                    right, images.satisfying(images.MIRRORED[operator], first, second)
                )
                gap = images.satisfying(operator, Bounds.point(0), ANY)
                return self._given(left - right, gap)._given(right - left, -gap)
        return self

    def _always(
        self, expression: Expression, goal: Callable[["Ranges"], bool], tired: bool = False
    ) -> bool:
        """Whether the goal holds for all states of what is finite in the expression."""
        if self.effort:
            return False
        pending = [replace(self, effort=[EFFORT])]
        try:
            while pending:
                if not goal(case := pending.pop()):
                    if (split := case._undecided(expression)) is None:
                        return False
                    pending += (each for _, each in case._cases(*split))
        except _Tired:
            return tired
        return True

    def _undecided(self, expression: Expression) -> tuple[Expression, int] | None:
        """Something finite to split on, and its number of positions."""
        for node in walk(expression):
            subject = node.subject if isinstance(node, Match) else node
            if isinstance(node, Match | Name) and not is_random(subject):
                bounds = self.of(subject)
                few = bounds.whole and bounds.above(0) and bounds.below(FEW_STATES)
                if few and bounds.only is None:
                    return subject, int(bounds.high.value) + 1
        return None

    def _algebra(self) -> Algebra:
        return Algebra(self.of, self._reduced, self._work)

    def _reduced(self, expression: Expression) -> Expression:
        while (
            isinstance(expression, Match) and (at := self.of(expression.subject).only) is not None
        ):
            expression = expression.branches[int(at)]
        return expression

    def _work(self, steps: int) -> None:
        if self.effort:
            self.effort[0] -= steps
            if self.effort[0] < 0:
                raise _Tired


def _unknowns(*expressions: Expression) -> set[Expression]:
    nodes = (node for expression in expressions for node in walk(expression))
    return {node for node in nodes if isinstance(node, Name | Parameter | Counterfactual)}


def _finite(expression: Expression, bounds: Bounds) -> Bounds:
    if abs(bounds).above(limits.MAGNITUDE, strict=True):
        raise Unsound("huge-number", expression, "This gives a number too large to work with.")
    return bounds


def _out_of_range(expression: Expression, what: str, bounds: Bounds, space: Space) -> Unsound:
    allowed = bounds_of(space)
    if allowed.whole:
        wanted = "a whole number, 0 or more" if isinstance(space, Numbers) else f"in {space.name}"
    else:
        wanted = RANGE_WORDS.get(space, "from 0 to 1")
    if bounds.only is not None:
        found, hint = f"it is {float(bounds.only):.12g}", None
    elif allowed.whole:
        found, hint = f"it may be any number in {bounds}", f"Declare it {REAL.name}, or use floor."
    else:
        found = f"it may lie anywhere in {bounds}"
        repair = "exp or softplus" if allowed.high == ANY.high else "sigmoid"
        hint = f"Pass it through {repair}, or declare what it reads Positive or Unit."
    if any(isinstance(node, Parameter) for node in walk(expression)):
        hint = "A parameter stands for all of its type. Declare it Positive or Unit, or use `let`."
    return Unsound("out-of-range", expression, f"{what} must be {wanted}, but {found}.", hint)
