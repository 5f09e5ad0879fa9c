"""Whether two diagrams denote the same kernel, for all inputs and all values of the parameters.

A proof is a common normal form, common equations, or a common characteristic function. A refutation
is an input at which some mean differs. Where a `ran` is undefined, anything goes: it is only ever
defined almost surely.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations_with_replacement, count, product
from math import prod

import sympy
from sympy import Expr, S
from sympy.core.relational import Relational

from kdc.core.exact.decide import holds, is_zero
from kdc.core.exact.limit import OutOfReach
from kdc.core.exact.programs import OpenMechanism, Program
from kdc.core.exact.semantics import Impossible, Law
from kdc.core.exact.symbols import to_sympy
from kdc.core.exact.verdict import PROVED, REFUTED, UNDECIDED, Verdict, every
from kdc.core.model.diagrams import Diagram
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import Expression, Parameter, State, lift, names
from kdc.core.model.instances import diagram_instance
from kdc.core.model.kan import lan, point
from kdc.core.model.normal_form import normal_form
from kdc.core.model.spaces import Finite, Numbers, Wires, includes

EXACT = "by exact semantics"
Probe = tuple[str, Callable[..., Expr] | None]
CHANCES: Probe = ("", None)


def same_diagram(left: Diagram, right: Diagram) -> Verdict:
    """Raises `OutOfReach` or says undecided where it finds neither. This sets no time limit."""
    domain = _meet(left.domain, right.domain)
    if domain is None or _meet(left.codomain, right.codomain) is None:
        return Verdict(REFUTED, f"the types differ: {left.signature} and {right.signature}")
    one, other = normal_form(left), normal_form(right)
    if (one.boxes, one.outputs) == (other.boxes, other.outputs):
        return Verdict(PROVED, "the normal forms are the same")

    def compare(one: Diagram, other: Diagram) -> Verdict:
        outputs = _numbered("output", len(left.outputs))
        inputs = cases(domain, _numbered("input", len(domain)))
        states = ((point(domain, values), place) for values, place in inputs)
        verdicts = (same_state(lan(one, x), lan(other, x), outputs).at(at) for x, at in states)
        return every(verdicts, EXACT)

    return for_all_mechanisms(
        lambda: compare(one, other), lambda: compare(diagram_instance(one), diagram_instance(other))
    )


def for_all_mechanisms(claim: Callable[[], Verdict], instance: Callable[[], Verdict]) -> Verdict:
    """Decide a claim. If it turns on an open mechanism, one instance of it may still refute it."""
    try:
        return claim()
    except OpenMechanism:
        with suppress(OutOfReach):
            if (verdict := instance()).status is REFUTED:
                return verdict.at("for some choice of the open mechanisms")
        raise


def _meet(one: Wires, other: Wires) -> Wires | None:
    pairs = list(zip(one, other, strict=False))
    if len(one) != len(other) or any(a != b and Finite in (type(a), type(b)) for a, b in pairs):
        return None
    return tuple(b if includes(a, b) else a for a, b in pairs)


def _numbered(word: str, number: int) -> list[str]:
    return [word] if number == 1 else [f"{word} {position + 1}" for position in range(number)]


def cases(wires: Wires, labels: Sequence[str]) -> Iterator[tuple[tuple[Expression, ...], str]]:
    """All values of the wires, with words for each: every state, and a symbol for any number."""
    choices = [
        [State(space, name) for name in space.states]
        if isinstance(space, Finite)
        else [Parameter(label, space, lift(1))]
        for space, label in zip(wires, labels, strict=True)
    ]
    for values in product(*choices):
        states = (
            f"{label} = {value.name}"
            for label, value in zip(labels, values, strict=True)
            if isinstance(value, State)
        )
        yield values, ", ".join(states)


def same_state(left: Diagram, right: Diagram, labels: Sequence[str]) -> Verdict:
    """The same for two states. `labels` name their outputs in a counterexample."""
    try:
        return _Comparison(left, right, labels).decide()
    except Impossible:
        return Verdict(PROVED, "the case has probability zero")


class _Comparison:
    def __init__(self, left: Diagram, right: Diagram, labels: Sequence[str]) -> None:
        self.states, self.laws = (left, right), (Law(left), Law(right))
        outputs = list(zip(labels, left.codomain, strict=True))
        self.finite = [(label, space) for label, space in outputs if isinstance(space, Finite)]
        self.numbers = [label for label, space in outputs if isinstance(space, Numbers)]

    def decide(self) -> Verdict:
        if not self.numbers:
            return self._compare(CHANCES)
        if _same_equations(*self.states):
            return Verdict(PROVED, EXACT)
        obstacle = OutOfReach("the first moments agree, but the laws were not shown to")
        for attempt in (self._by_low_moments, self._by_characteristic_function, self._by_waves):
            try:
                if (verdict := attempt()).status is not UNDECIDED:
                    return verdict
            except (Impossible, OpenMechanism):
                raise
            except OutOfReach as error:
                obstacle = error
        raise obstacle

    def _moments(self, *orders: int) -> Iterator[Probe]:
        for order in orders:
            for chosen in combinations_with_replacement(range(len(self.numbers)), order):
                text = " * ".join(self.numbers[position] for position in chosen)
                yield (
                    text,
                    lambda *values, chosen=chosen: prod((values[at] for at in chosen), start=S.One),
                )

    def _by_low_moments(self) -> Verdict:
        return self._refutation([CHANCES, *self._moments(1, 2)])

    def _by_waves(self) -> Verdict:
        text = " + ".join(self.numbers)
        waves: list[Probe] = [
            (f"cos({text})", lambda *values: sympy.cos(sum(values))),
            (f"sin({text})", lambda *values: sympy.sin(sum(values))),
        ]
        return self._refutation([*self._moments(3, 4), *waves])

    def _refutation(self, probes: Sequence[Probe]) -> Verdict:
        for probe in probes:
            try:
                verdict = self._compare(probe)
            except (Impossible, OpenMechanism):
                raise
            except OutOfReach:
                continue
            if verdict.status is REFUTED:
                return verdict
        return Verdict(UNDECIDED)

    def _by_characteristic_function(self) -> Verdict:
        turns = [sympy.I * sympy.Dummy(real=True) for _ in self.numbers]
        one, other = (
            law.table(
                lambda *values: sympy.exp(sum(t * v for t, v in zip(turns, values, strict=True)))
            )
            for law in self.laws
        )
        gaps = (one.get(key, S.Zero) - other.get(key, S.Zero) for key in one | other)
        return Verdict(PROVED, EXACT) if all(map(is_zero, gaps)) else Verdict(UNDECIDED)

    def _compare(self, probe: Probe) -> Verdict:
        text, function = probe
        one, other = (law.table(function) for law in self.laws)
        guards = [guard for law in self.laws for guard in law.guards]

        def at(key: tuple[Expr, ...]) -> Verdict:
            sides = one.get(key, S.Zero), other.get(key, S.Zero)
            if sides[0] == sides[1]:
                return Verdict(PROVED)
            pairs = zip(self.finite, key, strict=True)
            event = ", ".join(f"{label} = {space.states[state]}" for (label, space), state in pairs)
            name = f"E({text}{event and f' where {event}'})" if text else f"P({event})"
            # A conditional law may be anything on a boundary, which has probability zero.
            edges = [abs(each.lhs - each.rhs) for side in sides for each in side.atoms(Relational)]
            where = [*guards, *edges] if guards else []
            return holds(sides[0], "==", sides[1], where=where).at(f"for {name}")

        return every(map(at, sorted(one | other)), EXACT)


def _same_equations(left: Diagram, right: Diagram) -> bool:
    """Whether the outputs are the same functions of the same draws, taken in order."""
    one, other = _equations(left), _equations(right)
    if one is None or other is None:
        return False
    return all(is_zero(a - b) for a, b in zip(one, other, strict=True))


def _equations(state: Diagram) -> list[Expr] | None:
    program, turn = Program(), count()
    outputs = program.diagram(state, ())
    if program.inverses:
        return None

    def draw(family: str, arguments: Sequence[Expr]) -> Expr:
        noise = sympy.Function(f"{family}{next(turn)}", real=True)
        if FAMILIES[family].location_scale:
            *shape, location, scale = arguments
            return location + scale * noise(0, *shape)
        return noise(*arguments)

    values: dict[str, Expr] = {}
    for equation in program.equations([name for output in outputs for name in names(output)]):
        assert equation.variable.mechanism is not None
        values[equation.variable.name] = to_sympy(equation.variable.mechanism, values, draw)
    return [to_sympy(output, values) for output in outputs]
