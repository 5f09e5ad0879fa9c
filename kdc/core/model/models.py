"""A causal model: a state in the Markov category, with a named box for each variable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kdc.core.errors import unknown
from kdc.core.model.claims import Assertion
from kdc.core.model.diagrams import Box, Diagram, Kernel, project
from kdc.core.model.expressions import Expression, Parameter, names
from kdc.core.model.kan import do, lan
from kdc.core.model.mechanisms import intervened
from kdc.core.model.regimes import CONTROL, Intervention, Regime
from kdc.core.model.spaces import Space


@dataclass(frozen=True)
class Variable:
    """Without a mechanism it is open, and `open_parents` are the names after its `<-`."""

    name: str
    space: Space
    mechanism: Expression | None = None
    latent: bool = False
    open_parents: tuple[str, ...] = ()

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return self.open_parents if self.mechanism is None else names(self.mechanism)


@dataclass(frozen=True)
class Model:
    """Variables are in causal order: each reads only earlier ones."""

    name: str
    variables: tuple[Variable, ...]
    parameters: tuple[Parameter, ...] = ()
    regimes: tuple[Regime, ...] = ()
    assertions: tuple[Assertion, ...] = ()

    @cached_property
    def visible(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables if not variable.latent)

    @cached_property
    def latents(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables if variable.latent)

    @cached_property
    def parents(self) -> dict[str, tuple[str, ...]]:
        """The graph, with its latents."""
        return {variable.name: variable.parents for variable in self.variables}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {variable.name: position for position, variable in enumerate(self.variables)}

    def position(self, name: str) -> int:
        if name not in self._positions:
            raise unknown("variable", name, self._positions)
        return self._positions[name]

    def variable(self, name: str) -> Variable:
        return self.variables[self.position(name)]

    def kernel(self, name: str) -> Kernel:
        """A variable's mechanism, as a kernel from its parents."""
        return self._kernel(self.variable(name))

    def regime(self, name: str) -> Regime:
        """The regime of this name. The control, `obs`, changes nothing."""
        regimes = {regime.name: regime for regime in (Regime(CONTROL), *self.regimes)}
        if name not in regimes:
            raise unknown("regime", name, regimes)
        return regimes[name]

    @cached_property
    def joint(self) -> Diagram:
        """The state on all variables. Box, wire and output number k are those of variable k."""
        boxes = tuple(map(self._box, self.variables))
        return Diagram((), boxes, tuple(range(len(boxes))), self.name)

    def state(self, variables: Sequence[str] | None = None) -> Diagram:
        """The state on these variables, by default the visible ones. The others are discarded."""
        kept = map(self.position, self.visible if variables is None else variables)
        return lan(project(self.joint.codomain, list(kept)), self.joint)

    def measure(self, quantities: Sequence[tuple[Space, Expression]]) -> Diagram:
        """The state on these functions of the variables."""
        boxes = tuple(self._box(Variable("the query", *each)) for each in quantities)
        outputs = range(len(self.variables), len(self.variables) + len(boxes))
        return lan(Diagram(self.joint.codomain, boxes, tuple(outputs)), self.joint)

    def under(self, interventions: Iterable[Intervention]) -> "Model":
        """The model after these interventions, or this regime, without regimes or assertions."""
        state = self.joint
        for each in interventions:
            position = self.position(each.target)
            before = self._read(state, position)
            after = replace(before, mechanism=intervened(before.mechanism, each), open_parents=())
            if after.mechanism is None:
                after = replace(after, open_parents=(*before.parents, *names(each.value)))
            state = do(state, position, self._box(after))
        variables = tuple(self._read(state, position) for position in range(len(state.boxes)))
        return Model(self.name, variables, self.parameters)

    def _box(self, variable: Variable) -> Box:
        return Box(self._kernel(variable), tuple(map(self.position, variable.parents)))

    def _kernel(self, variable: Variable) -> Kernel:
        domain = tuple(self.variable(name).space for name in variable.parents)
        return Kernel(variable.name, variable.parents, domain, variable.space, variable.mechanism)

    def _read(self, state: Diagram, position: int) -> Variable:
        """The variable that a box of a state stands for."""
        variable, kernel = self.variables[position], state.boxes[position].operation
        assert isinstance(kernel, Kernel)
        if kernel is self.joint.boxes[position].operation:
            return variable
        open_parents = kernel.inputs if kernel.body is None else ()
        return replace(variable, mechanism=kernel.body, open_parents=open_parents)
