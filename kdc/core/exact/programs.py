"""A diagram as a list of equations, observations and weights."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sympy import Expr

from kdc.core.exact.limit import OpenMechanism
from kdc.core.exact.worlds import World
from kdc.core.model.diagrams import Inverse
from kdc.core.model.expressions import Call, Draw, Expression, Name, is_random, names
from kdc.core.model.functions import FUNCTIONS
from kdc.core.model.models import Variable
from kdc.core.model.spaces import REAL, Space
from kdc.core.model.unfolding import Unfolder, label

WIDEST = 6  # variables that one formula may read before it is cut up, to keep its table small


@dataclass(frozen=True)
class Equation:
    """A variable's mechanism, and the value that it was seen to take, if any."""

    variable: Variable
    observed: Expression | None

    @cached_property
    def reads(self) -> tuple[str, ...]:
        return (*self.variable.parents, *(names(self.observed) if self.observed else ()))

    def run(self, world: World) -> Iterator[World]:
        assert self.variable.mechanism is not None
        for value, forked in world.evaluate(self.variable.mechanism):
            if self.observed is None:
                yield forked.assign(self.variable.name, value)
                continue
            for seen, case in forked.evaluate(self.observed):
                yield from case.assign(self.variable.name, seen).observe(value - seen)


@dataclass(frozen=True)
class Weight:
    """A function of some values, by which each world's chance is multiplied."""

    arguments: tuple[Expression, ...]
    function: Callable[..., Expr]

    @cached_property
    def reads(self) -> tuple[str, ...]:
        return tuple(name for argument in self.arguments for name in names(argument))

    def run(self, world: World, values: tuple[Expr, ...] = ()) -> Iterator[World]:
        if len(values) < len(self.arguments):
            for value, forked in world.evaluate(self.arguments[len(values)]):
                yield from self.run(forked, (*values, value))
        elif (factor := self.function(*values)) != 0:
            yield world.weighted(factor)


class Program(Unfolder):
    """`ran(kernel, prior)` runs both, and observes that the kernel gave the input.

    Dividing by the chance of that is left to whoever reads `inverses`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.observed: dict[str, Expression] = {}
        self.inverses: list[tuple[Inverse, tuple[Expression, ...]]] = []

    def inverse(self, inverse: Inverse, inputs: Sequence[Expression]) -> list[Expression]:
        self.inverses.append((inverse, tuple(inputs)))
        return self.explain(inverse, inputs)

    def explain(self, inverse: Inverse, inputs: Sequence[Expression]) -> list[Expression]:
        """The causes, in the worlds where their effects are the inputs."""
        causes = self.diagram(inverse.prior, ())
        effects = self.diagram(inverse.kernel, causes)
        for space, effect, seen in zip(inverse.domain, effects, inputs, strict=True):
            if not isinstance(effect, Name) or effect.name in self.observed:
                effect = self.declare(Variable("evidence", space, effect))
            self.observed[effect.name] = seen
        return causes

    def wire(self, label: str, space: Space, value: Expression) -> Expression:
        if not names(value) and not is_random(value):
            return value
        return super().wire(label, space, self._narrowed(value))

    def _narrowed(self, node: Expression) -> Expression:
        """A long sum becomes partial sums, so that its table grows by their values alone."""
        if not isinstance(node, Call | Draw) or len(names(node)) <= WIDEST:
            return node
        if isinstance(node, Call) and FUNCTIONS[node.function].arity is None and node.arguments[3:]:
            half = len(node.arguments) // 2
            halves = (node.arguments[:half], node.arguments[half:])
            node = Call(node.function, tuple(Call(node.function, each) for each in halves))
        return node.map(lambda part: self.wire("part", REAL, part))

    def equations(self, wanted: Sequence[str]) -> list[Equation]:
        """Those that the observed and the wanted variables depend on; the rest are discarded.

        Each comes as late as it can, so that few values are in play when one is observed.
        """
        declared = {
            each.name: Equation(each, self.observed.get(each.name)) for each in self.variables
        }
        found: dict[str, Equation] = {}
        pending = [*(name for name in declared if name in self.observed), *wanted][::-1]
        while pending:
            equation = declared[pending[-1]]
            if equation.variable.mechanism is None:
                raise OpenMechanism(f"the mechanism of {label(pending[-1])} is left open")
            if missing := [name for name in equation.reads if name not in found]:
                pending += reversed(missing)
            else:
                found[pending.pop()] = equation
        return list(found.values())
