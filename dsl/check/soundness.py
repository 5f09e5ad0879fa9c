"""The ranges of a model's variables, as declared and as their mechanisms narrow them."""

from collections.abc import Mapping
from itertools import islice

from kdc.core.model.expressions import Expression
from kdc.core.model.models import Variable
from kdc.dsl.check.bounds import Bounds, bounds_of
from kdc.dsl.check.ranges import Ranges, Unsound


class Soundness:
    """Most mechanisms are sound for all values of their parents' types, whatever is done to them.

    Others, such as `Normal(0, U)` with `U: Real ~ Uniform(1, 2)`, are sound only for the values
    that the parents do take. Those must be checked again after each intervention.
    """

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self._declared: dict[str, Bounds] = {}
        self._taken: dict[str, Bounds] = {}
        self._diffuse: set[str] = set()
        self._delicate = False

    def add(self, variable: Variable) -> None:
        """Raises Unsound, and then adds nothing."""
        if not self._is_robust(variable):
            _bounds(variable, self._narrowed())
            self._delicate = True
        self.trust(variable)

    def trust(self, variable: Variable) -> None:
        """Add a variable that was checked before."""
        self.variables[variable.name] = variable
        self._declared[variable.name] = bounds_of(variable.space)

    def bounds(self, expression: Expression) -> Bounds:
        try:
            return Ranges(self._declared).of(expression)
        except Unsound:
            return self._narrowed().of(expression)

    def check_changes(self, changed: Mapping[str, Variable]) -> None:
        """Raises Unsound if the model is not sound with these variables in place of its own."""
        if not self._delicate and all(map(self._is_robust, changed.values())):
            return
        self._narrowed()
        taken, diffuse, moved = dict(self._taken), set(self._diffuse), set[str]()
        for name, original in self.variables.items():
            if name in changed or not moved.isdisjoint(original.parents):
                try:
                    _record(changed.get(name, original), taken, diffuse)
                except Unsound as fault:
                    if name not in changed:
                        fault.message = f"This breaks the mechanism of {name}. {fault.message}"
                    raise
                if (taken[name], name in diffuse) != (self._taken[name], name in self._diffuse):
                    moved.add(name)

    def _is_robust(self, variable: Variable) -> bool:
        try:
            _bounds(variable, Ranges(self._declared))
        except Unsound:
            return False
        return True

    def _narrowed(self) -> Ranges:
        for variable in islice(self.variables.values(), len(self._taken), None):
            _record(variable, self._taken, self._diffuse)
        return Ranges(self._taken, self._diffuse)


def _bounds(variable: Variable, ranges: Ranges) -> Bounds:
    if variable.mechanism is None:
        return bounds_of(variable.space)
    return ranges.require(variable.mechanism, variable.space, f"The value of {variable.name}")


def _record(variable: Variable, taken: dict[str, Bounds], diffuse: set[str]) -> None:
    ranges = Ranges(taken, diffuse)
    taken[variable.name] = _bounds(variable, ranges)
    if variable.mechanism and ranges.has_density(variable.mechanism):
        diffuse.add(variable.name)
    else:
        diffuse.discard(variable.name)
