"""Expressions and claims as text that parses back to them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum, auto
from fractions import Fraction

from kdc.core.model import claims
from kdc.core.model.claims import Claim, Counterfactual, Geometric, Query
from kdc.core.model.diagrams import Diagram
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
    is_random,
)
from kdc.core.model.functions import COMPARISONS, FUNCTIONS
from kdc.core.model.regimes import CONTROL, Intervention
from kdc.core.model.spaces import BOOL, Finite, Space
from kdc.dsl.check.indices import written
from kdc.dsl.check.spaces import written_state
from kdc.dsl.check.typed import finite_part


class Binding(IntEnum):
    """How tightly the outermost operator of a text binds."""

    CONDITIONAL = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    ATOM = auto()


Text = tuple[str, Binding]
INFIX = {"or": Binding.OR, "and": Binding.AND, "-": Binding.SUM}
INFIX |= dict.fromkeys(COMPARISONS, Binding.COMPARISON)


def numeral(value: Fraction) -> str:
    """A decimal where that is exact.

    >>> print(*map(numeral, [Fraction(3), Fraction(-1, 20), Fraction(1, 3), Fraction(1, 10**9)]))
    3 -0.05 1/3 1e-9
    """
    places = value.denominator.bit_length()
    scaled = value * 10**places
    if value.denominator == 1 or scaled.denominator != 1:
        return str(value)
    digits = str(scaled).rstrip("0")
    return str(Decimal(f"{digits}e{len(str(scaled)) - len(digits) - places}")).lower()


@dataclass(frozen=True)
class Writer:
    """`spaces` are those of the variables. The callables name what must be declared first."""

    spaces: Mapping[str, Space]
    parameter: Callable[[Parameter], str]
    applied: Callable[[Diagram], str]

    def text(self, node: Expression, least: Binding = Binding.CONDITIONAL) -> str:
        """In parentheses, if it binds less tightly than `least`."""
        text, binding = self._text(node)
        return text if binding >= least else f"({text})"

    def mechanism(self, node: Expression) -> str:
        """With the `~` or `=` before it."""
        draws = isinstance(node, Draw | Apply | Match) and is_random(node)
        return f"{'~' if draws else '='} {self.text(node)}"

    def intervention(self, each: Intervention, least: Binding = Binding.CONDITIONAL) -> str:
        target, value = written(each.target), self.text(each.value, least)
        if each.kind == "do":
            return f"do {target} {self.mechanism(each.value)[0]} {value}"
        return f"{each.kind} {target} by {value}"

    def claim(self, claim: Claim, diagram: Callable[[Diagram], str]) -> str:
        match claim:
            case claims.Not(claims.Comparison("==", left, right)):
                return f"{self.text(left, Binding.SUM)} != {self.text(right, Binding.SUM)}"
            case claims.Not(claims.SameDiagram(first, second)):
                return f"{diagram(first)} != {diagram(second)}"
            case claims.Not(inner):
                return f"not {self.claim(inner, diagram)}"
            case claims.Comparison(sign, left, right):
                return f"{self.text(left, Binding.SUM)} {sign} {self.text(right, Binding.SUM)}"
            case claims.SameDiagram(first, second):
                return f"{diagram(first)} == {diagram(second)}"
            case claims.Independent(one, other, given, interventions):
                conditions = [*self._settings(interventions), *map(written, given)]
                return _barred("independent", [_group(one), _group(other)], conditions)
            case claims.Identifiable(outcomes, treatments, given):
                conditions = [*(f"do {written(name)}" for name in treatments), *map(written, given)]
                return _barred("identifiable", map(written, outcomes), conditions)
            case claims.Holds(call):
                return self.text(call)

    def _text(self, node: Expression) -> Text:
        match node:
            case Number(value):
                text = numeral(value)
                return (
                    text,
                    Binding.PRODUCT if "/" in text else Binding.SIGN if value < 0 else Binding.ATOM,
                )
            case State(_, name):
                text = written_state(name)
                return text, Binding.SIGN if text[0] == "-" else Binding.ATOM
            case Call():
                return self._call(node)
            case Match():
                return self._match(node)
            case Name(name):
                text = written(name)
            case Parameter():
                text = self.parameter(node)
            case Draw(name, arguments) | Geometric(name, arguments):
                text = self._called(name, arguments)
            case Apply(diagram, arguments):
                text = self._called(self.applied(diagram), arguments)
            case Counterfactual(name, interventions):
                stem, settings = written(name), ", ".join(self._settings(interventions))
                settings = settings or f"do {CONTROL}"
                text = f"{stem[:-1]}, {settings}]" if stem[-1] == "]" else f"{stem}[{settings}]"
            case Query(kind, target, given, interventions):
                conditions = [*self._settings(interventions), *map(self._event, given)]
                text = _barred(kind, [self._event(target)], conditions)
            case _:
                raise TypeError(f"No syntax for {node!r}.")
        return text, Binding.ATOM

    def _called(self, name: str, arguments: Iterable[Expression]) -> str:
        return f"{name}({', '.join(map(self.text, arguments))})"

    def _event(self, node: Expression) -> str:
        if isinstance(node, Call) and node.function == "==":
            return " = ".join(self.text(side, Binding.SUM) for side in node.arguments)
        return self.text(node)

    def _settings(self, interventions: Iterable[Intervention]) -> list[str]:
        return [self.intervention(each, Binding.SUM) for each in interventions]

    def _call(self, node: Call) -> Text:
        match node.function, node.arguments:
            case "pi", _:
                return "pi", Binding.ATOM
            case "neg", (operand,):
                return "-" + self.text(operand, Binding.POWER), Binding.SIGN
            case "not", (operand,):
                return "not " + self.text(operand, Binding.NOT), Binding.NOT
            case "^", (base, exponent):
                return (
                    f"{self.text(base, Binding.ATOM)}^{self.text(exponent, Binding.SIGN)}",
                    Binding.POWER,
                )
            case "+", (first, *rest):
                terms = [self._signed(term, len(rest) > 1) for term in rest]
                return " ".join([self.text(first, Binding.PRODUCT), *terms]), Binding.SUM
            case "*" | "/" as sign, (first, *rest):
                flattens = sign == "*" and isinstance(first, Call) and first.function == "*"
                factors = [self.text(factor, Binding.SIGN) for factor in rest]
                head = self.text(first, Binding.SIGN if flattens else Binding.PRODUCT)
                return f" {sign} ".join([head, *factors]), Binding.PRODUCT
            case sign, operands if sign in INFIX:
                tighter = Binding(INFIX[sign] + 1)
                return f" {sign} ".join([self.text(each, tighter) for each in operands]), INFIX[
                    sign
                ]
        return self._called(node.function, node.arguments), Binding.ATOM

    def _signed(self, term: Expression, subtracts: bool) -> str:
        """A later term of a sum. Only in a sum of three or more does `- x` parse to `neg`."""
        match term:
            case Call("neg", (operand,)) if subtracts:
                return "- " + self.text(operand, Binding.PRODUCT)
            case Number(value) if subtracts and value < 0:
                return "- " + numeral(-value)
        return "+ " + self.text(term, Binding.PRODUCT)

    def _match(self, node: Match) -> Text:
        subject, branches = node.subject, node.branches
        if isinstance(subject, Draw) and subject.family == "Categorical":
            parts = [
                f"{self.text(w)}: {self.text(b)}"
                for w, b in zip(subject.arguments, branches, strict=True)
            ]
            return f"Mixture({', '.join(parts)})", Binding.ATOM
        subjects = self._table_subjects(node)
        if len(subjects) == 1 and self._space(subject) == BOOL:
            condition, then = self.text(subject, Binding.OR), self.text(branches[1], Binding.OR)
            return f"if {condition} then {then} else {self.text(branches[0])}", Binding.CONDITIONAL
        head = ", ".join([self.text(each, Binding.OR) for each in subjects])
        arms = [
            f"{_group(states, '()', str)}: {self.text(value)},\n"
            for states, value in self._rows(node, len(subjects))
        ]
        return f"match {head} {{\n{''.join(arms)}}}", Binding.ATOM

    def _table_subjects(self, node: Match) -> list[Expression]:
        """Nested matches on the same variables in every branch make one table."""
        subjects, layer = [node.subject], list(node.branches)
        while all(isinstance(each, Match) and isinstance(each.subject, Name) for each in layer):
            if len(inner := {each.children[0] for each in layer}) > 1:
                break
            subjects += inner
            layer = [branch for each in layer for branch in each.children[1:]]
        return subjects

    def _rows(self, node: Expression, columns: int) -> Iterator[tuple[list[str], Expression]]:
        if not columns:
            yield [], node
            return
        subject, *branches = node.children
        space = self._space(subject)
        labels = (
            map(written_state, space.states)
            if space
            else [*map(str, range(len(branches) - 1)), "_"]
        )
        for label, branch in zip(labels, branches, strict=True):
            for states, value in self._rows(branch, columns - 1):
                yield [label, *states], value

    def _space(self, node: Expression) -> Finite | None:
        match node:
            case Name(name) | Counterfactual(name, _):
                return finite_part(self.spaces.get(name))
            case State(space, _):
                return space
            case Call(function, _):
                return finite_part(FUNCTIONS[function].result)
            case Draw(family, _):
                return finite_part(FAMILIES[family].space)
            case Apply(diagram, _):
                return finite_part(diagram.codomain[0])
            case Match(_, branches):
                return next(filter(None, map(self._space, branches)), None)
        return None


def _group(
    names: Iterable[str], brackets: str = "[]", write: Callable[[str], str] = written
) -> str:
    texts = list(map(write, names))
    return texts[0] if len(texts) == 1 else f"{brackets[0]}{', '.join(texts)}{brackets[1]}"


def _barred(name: str, arguments: Iterable[str], conditions: list[str]) -> str:
    return f"{name}({', '.join(arguments)}{' | ' * bool(conditions)}{', '.join(conditions)})"
