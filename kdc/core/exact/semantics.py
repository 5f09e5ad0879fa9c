"""The exact meaning of a state: the mean of any function of its outputs.

Variables with finitely many values are summed out by variable elimination. The others fall into
clusters that touch each other only through those, and each cluster is integrated into one factor.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cache, partial
from itertools import product

import sympy
from sympy import Expr, S

from kdc.core.exact.algebra import collect_in, tidy
from kdc.core.exact.averages import average
from kdc.core.exact.elimination import Factor, eliminate
from kdc.core.exact.enclosure import sign
from kdc.core.exact.limit import Impossible, OutOfReach
from kdc.core.exact.programs import Equation, Program, Weight
from kdc.core.exact.signs import is_above, is_zero
from kdc.core.exact.worlds import WIDTH, Known, World, merged
from kdc.core.model.diagrams import Diagram, Inverse, identity
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import Draw, walk
from kdc.core.model.models import Variable
from kdc.core.model.spaces import Finite, Numbers, is_discrete

Step = Equation | Weight
Table = dict[tuple[Expr, ...], Expr]


class Law:
    """The law of a state, which is a diagram without inputs.

    Its figures are valid where each of `guards`, the likelihoods that it divided by, is positive.
    """

    def __init__(self, state: Diagram) -> None:
        self.guards: list[Expr] = []
        self._state, self._leaks = state, False
        self._likelihood = cache(self._find_likelihood)
        self._program = Program()
        outputs = list(zip(state.codomain, self._program.diagram(state, ()), strict=True))
        self._numbers = tuple(value for space, value in outputs if isinstance(space, Numbers))
        self._states = [
            self._program.declare(Variable("output", space, value)).name
            for space, value in outputs
            if isinstance(space, Finite)
        ]

    def table(self, function: Callable[..., Expr] | None = None) -> Table:
        """The chance of each value of the finite outputs, times the mean there of a function.

        The function takes the other outputs.
        """
        table = self._table(function)
        if self._leaks:
            mass = sum(self._table(None).values(), S.Zero)
            if mass == 0:
                raise Impossible("the condition has probability zero")
            if not is_zero(mass - 1):
                raise OutOfReach("a `ran` is applied where its prior leaves it undefined")
        return table

    def mean(self, function: Callable[..., Expr]) -> Expr:
        return sum(self.table(function).values(), S.Zero)

    def density(self, point: Sequence[Expr]) -> Expr:
        """At a value of each output. Along the discrete ones it is a mass."""
        wires = self._state.codomain
        found = self._likelihood(Inverse(identity(wires), self._state), tuple(point))
        density = found / WIDTH ** sum(not is_discrete(space) for space in wires)
        if density.has(WIDTH) or self._leaks:
            raise OutOfReach("the law has no density")
        return density

    def _table(self, function: Callable[..., Expr] | None) -> Table:
        extra = [Weight(self._numbers, function)] if function else []
        sums = self._sums(self._program, extra, self._states)
        table = {key: tidy(_by_width(value).get(0, S.Zero)) for key, value in sums.items()}
        if any(value.has(sympy.zoo) or value is S.NaN for value in table.values()):
            raise OutOfReach("a mechanism is undefined at a value that may occur")
        return table

    def _sums(self, program: Program, extra: Sequence[Weight], kept: Sequence[str]) -> Table:
        weights = [
            *(Weight(inputs, partial(self._normaliser, each)) for each, inputs in program.inverses),
            *extra,
        ]
        equations = program.equations([*kept, *(name for each in weights for name in each.reads)])
        return eliminate(_factors(equations, weights), kept)

    def _normaliser(self, inverse: Inverse, *values: Expr) -> Expr:
        likelihood = self._likelihood(inverse, values)
        if likelihood == 0:
            self._leaks = True
            return S.Zero
        guard = likelihood.xreplace({WIDTH: S.One})
        if guard.free_symbols and not guard.atoms(sympy.Dummy) & guard.free_symbols:
            self.guards.append(guard)
        return 1 / likelihood

    def _find_likelihood(self, inverse: Inverse, values: tuple[Expr, ...]) -> Expr:
        program = Program()
        program.explain(inverse, list(map(Known, values)))
        orders = _by_width(self._sums(program, (), ()).get((), S.Zero))
        for order in sorted(orders):
            leading = tidy(orders[order])
            if leading.free_symbols and order != max(orders) and not is_above(leading, True):
                raise OutOfReach("whether the condition is an atom depends on the symbols")
            if leading.free_symbols or sign(leading) == 1:
                return leading * WIDTH**order
            if not is_zero(leading):
                raise OutOfReach("the probability of the condition cannot be told from zero")
        return S.Zero


def _by_width(weight: Expr) -> dict[int, Expr]:
    """The coefficient of each power of the infinitesimal."""
    terms = collect_in(weight, [WIDTH])
    return {int(term.as_coeff_exponent(WIDTH)[1]): value for term, value in terms.items()}


def _factors(equations: Sequence[Equation], weights: Sequence[Weight]) -> list[Factor]:
    """One for each variable that is a table of its parents, and one for each cluster."""
    supports: dict[str, Iterable[Expr]] = {}
    factors: list[Factor] = []
    clustered: list[Step] = []
    for equation in equations:
        variable = equation.variable
        if all(name in supports for name in equation.reads) and _draws_finitely(equation):
            factors.append(factor := _factor([equation], supports, [variable.name]))
            supports[variable.name] = dict.fromkeys(key[-1] for key in factor.table)
            continue
        clustered.append(equation)
        if equation.observed is not None and not equation.reads[len(variable.parents) :]:
            supports[variable.name] = [value for value, _ in World({}).evaluate(equation.observed)]
        elif isinstance(variable.space, Finite):
            supports[variable.name] = list(map(sympy.Integer, range(len(variable.space.states))))
    clusters = _clusters([*clustered, *weights], supports)
    return factors + [_factor(cluster, supports, supports) for cluster in clusters]


def _draws_finitely(equation: Equation) -> bool:
    nodes = walk(equation.variable.mechanism) if equation.variable.mechanism else ()
    return not any(
        isinstance(node, Draw) and isinstance(FAMILIES[node.family].space, Numbers)
        for node in nodes
    )


def _clusters(steps: Sequence[Step], supports: dict[str, Iterable[Expr]]) -> list[list[Step]]:
    """The steps, in order, grouped by the variables without a finite support that join them."""
    leader = list(range(len(steps)))

    def find(position: int) -> int:
        while leader[position] != position:
            leader[position] = leader[leader[position]]
            position = leader[position]
        return position

    written = {
        step.variable.name: at for at, step in enumerate(steps) if isinstance(step, Equation)
    }
    for position, step in enumerate(steps):
        for name in step.reads:
            if name not in supports:
                leader[find(written[name])] = find(position)
    groups = defaultdict(list)
    for position, step in enumerate(steps):
        groups[find(position)].append(step)
    return list(groups.values())


def _factor(
    steps: Sequence[Step], supports: dict[str, Iterable[Expr]], finite: Container[str]
) -> Factor:
    """Run the steps on each case of what they read from outside, and average out the noise."""
    written = [step.variable.name for step in steps if isinstance(step, Equation)]
    outside = [
        name
        for name in dict.fromkeys(n for step in steps for n in step.reads)
        if name not in written
    ]
    shown = [name for name in written if name in finite]
    last_read = {name: turn for turn, step in enumerate(steps) for name in step.reads}
    last_read |= dict.fromkeys(shown, len(steps))
    table: Table = defaultdict(lambda: S.Zero)
    for case in product(*(supports[name] for name in outside)):
        worlds = [World(dict(zip(outside, case, strict=True)))]
        for turn, step in enumerate(steps):
            live = {name for name, last in last_read.items() if last > turn}
            worlds = merged((after for before in worlds for after in step.run(before)), live)
        for world in worlds:
            key = (*case, *(world.values[name] for name in shown))
            table[key] += average(world.weight, world.noises)
    return Factor((*outside, *shown), dict(table))
