"""Whether two states are the same law, at all values of their symbols.

A proof is common equations, a common characteristic function or a common density. A refutation is
a point at which some mean, or the density, differs.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, combinations_with_replacement, count, product

import sympy
from sympy import Expr, S
from sympy.core.relational import Relational

from kdc.core.exact.decide import counterexample, holds
from kdc.core.exact.limit import Impossible, OpenMechanism, OutOfReach
from kdc.core.exact.programs import Program
from kdc.core.exact.regions import cased
from kdc.core.exact.semantics import Law
from kdc.core.exact.signs import is_zero
from kdc.core.exact.symbols import indicator, symbol, to_sympy
from kdc.core.exact.verdict import PROVED, REFUTED, UNDECIDED, Verdict, every
from kdc.core.model.diagrams import Diagram
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import names
from kdc.core.model.spaces import REAL, Finite, Numbers

EXACT = "by exact semantics"
VACUOUS = Verdict(PROVED, "the case has probability zero")
Key = tuple[Expr, ...]


def same_state(left: Diagram, right: Diagram, labels: Sequence[str]) -> Verdict:
    """`labels` name the outputs in a counterexample."""
    try:
        return _Comparison(left, right, labels).decide()
    except Impossible:
        return VACUOUS


class _Comparison:
    """`numbers` are symbols for the outputs that are not finite. A probe is a formula in them."""

    def __init__(self, left: Diagram, right: Diagram, labels: Sequence[str]) -> None:
        self.states, self.laws = (left, right), (Law(left), Law(right))
        outputs = list(zip(labels, left.codomain, right.codomain, strict=True))
        self.finite = [(label, space) for label, space, _ in outputs if isinstance(space, Finite)]
        self.numbers = [
            symbol(label, space if space == other else REAL)
            for label, space, other in outputs
            if isinstance(space, Numbers)
        ]

    def decide(self) -> Verdict:
        if not self.numbers:
            return self._compare(S.One)
        if _same_equations(*self.states):
            return Verdict(PROVED, EXACT)
        attempts: list[Callable[[], Verdict]] = [
            *(partial(self._refutation, probe) for probe in self._moments(0, 1, 2)),
            self._by_characteristic_function,
            *(partial(self._refutation, probe) for probe in self._events()),
            self._by_density,
            *(partial(self._refutation, probe) for probe in self._moments(3, 4)),
        ]
        for attempt in attempts:
            try:
                if (verdict := attempt()).status is not UNDECIDED:
                    return verdict
            except (Impossible, OpenMechanism):
                raise
            except OutOfReach:
                continue
        raise OutOfReach("the two laws were neither shown to agree nor told apart")

    def _moments(self, *orders: int) -> Iterator[Expr]:
        for order in orders:
            for chosen in combinations_with_replacement(self.numbers, order):
                yield sympy.Mul(*chosen)

    def _events(self) -> Iterator[Expr]:
        """Probes that are bounded, and so have a mean under any law."""
        yield from (indicator(sympy.Eq(*pair)) for pair in combinations(self.numbers, 2))
        yield from (wave(sum(self.numbers)) for wave in (sympy.cos, sympy.sin))

    def _refutation(self, probe: Expr) -> Verdict:
        verdict = self._compare(probe)
        return verdict if verdict.status is REFUTED else Verdict(UNDECIDED)

    def _tables(self, probe: Expr) -> Iterator[tuple[Key, Expr, Expr]]:
        """The mean of the probe on each side, where the finite outputs have each value."""

        def function(*values: Expr) -> Expr:
            return probe.xreplace(dict(zip(self.numbers, values, strict=True)))

        one, other = (law.table(None if probe == 1 else function) for law in self.laws)
        return ((key, one.get(key, S.Zero), other.get(key, S.Zero)) for key in sorted(one | other))

    def _compare(self, probe: Expr) -> Verdict:
        def at(key: Key, one: Expr, other: Expr) -> Verdict:
            if one == other:
                return Verdict(PROVED)
            # A conditional law may be anything on a boundary, which has probability zero.
            where = [*self._guards, *edges(one, other)] if self._guards else []
            return holds(one, "==", other, where=where).at(f"for {self._name(probe, key)}")

        return every((at(*row) for row in self._tables(probe)), EXACT)

    @property
    def _guards(self) -> list[Expr]:
        return [guard for law in self.laws for guard in law.guards]

    def _event(self, key: Key) -> list[str]:
        pairs = zip(self.finite, key, strict=True)
        return [f"{label} = {space.states[state]}" for (label, space), state in pairs]

    def _name(self, probe: Expr, key: Key) -> str:
        event = self._event(key)
        if probe.is_Piecewise:
            event.append(" = ".join(sorted(map(str, probe.free_symbols))))
        elif probe != 1:
            formula = str(probe).replace("**", "^").replace("*", " * ")
            return f"E({formula}{' where ' * bool(event)}{', '.join(event)})"
        return f"P({', '.join(event)})"

    def _by_characteristic_function(self) -> Verdict:
        phase = sum(sympy.Dummy(real=True) * each for each in self.numbers)
        rows = self._tables(sympy.exp(sympy.I * phase))
        same = all(is_zero(one - other) for _, one, other in rows)
        return Verdict(PROVED, EXACT) if same else Verdict(UNDECIDED)

    def _by_density(self) -> Verdict:
        """Each is smooth between its edges, so a point off those edges can refute."""
        wires, other_wires = (state.codomain for state in self.states)
        if wires != other_wires:
            return Verdict(UNDECIDED)
        spread, agree = [each for each in self.numbers if not each.is_integer], True
        for key in product(*(sympy.Range(len(space.states)) for _, space in self.finite)):
            values = {Finite: iter(key), Numbers: iter(self.numbers)}
            point = [next(values[type(space)]) for space in wires]
            one, other = (cased(law.density(point)) for law in self.laws)
            where = [*self._guards, *edges(one, other)]
            smooth = not (one - other).has(sympy.floor)
            if smooth and (found := counterexample(one, "==", other, where)):
                place = ", ".join([*self._event(key), "for the density"])
                return Verdict(REFUTED, found).at(place)
            agree = agree and is_zero(one - other, spread)
        return Verdict(PROVED, EXACT) if agree else Verdict(UNDECIDED)


def edges(*sides: Expr) -> list[Expr]:
    """Quantities that are positive off the boundaries between cases."""
    gaps = (each.lhs - each.rhs for side in sides for each in side.atoms(Relational))
    return [abs(gap) for gap in gaps if not gap.is_integer]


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
