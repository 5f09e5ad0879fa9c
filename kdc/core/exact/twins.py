"""Counterfactuals as ordinary queries, on a model with a copy of each variable for each world.

Copies share their noise. Where the noise is neither explicit nor additive, the model does not say
how to share it: mechanisms with the same law then give different counterfactuals.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from kdc.core.exact.limit import OpenMechanism, OutOfReach
from kdc.core.model.claims import Counterfactual, Query
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import (
    Draw,
    Expression,
    Match,
    Name,
    draw,
    is_random,
    names,
    substitute,
    walk,
)
from kdc.core.model.mechanisms import inlined, scaled_about
from kdc.core.model.models import Model, Variable
from kdc.core.model.regimes import Intervention
from kdc.core.model.spaces import REAL
from kdc.core.model.unfolding import Unfolder, label, unfolded

World = tuple[Intervention, ...]


def is_counterfactual(query: Query) -> bool:
    return _has_counterfactual(query.target, *query.given)


def is_nested(world: World) -> bool:
    return _has_counterfactual(*(each.value for each in world))


def _has_counterfactual(*parts: Expression) -> bool:
    return any(isinstance(node, Counterfactual) for part in parts for node in walk(part))


def twinned(model: Model, query: Query) -> tuple[Model, Query]:
    """A model and a query with the same answer, and with no `Counterfactual` in them."""
    versions = _Versions(unfolded(model.under(query.interventions)))
    parts = [versions.resolved(part, ()) for part in (query.target, *query.given)]
    twins = _Twins(versions.found)
    target, *given = (substitute(part, twins.copies) for part in parts)
    return Model(model.name, tuple(twins.variables)), Query(query.kind, target, tuple(given))


@dataclass(frozen=True)
class _Version:
    """A variable as some world has it. `parents` and the values of `changes` name versions."""

    name: str
    changes: World
    parents: tuple[Name, ...]
    variable: Variable = field(compare=False)

    @property
    def is_replaced(self) -> bool:
        return _replaces(self.changes)


class _Versions:
    """Worlds share the version of a variable until an intervention on it or above it parts them."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.found: dict[_Version, Name] = {}
        """In causal order."""
        self._places: dict[tuple[str, World], Name] = {}

    def resolved(self, node: Expression, world: World) -> Expression:
        """A plain variable is that of this world. A counterfactual names a world of its own."""
        match node:
            case Counterfactual(name, other):
                return self._place(name, other)
            case Name(name):
                return self._place(name, world)
        return node.map(lambda child: self.resolved(child, world))

    def _place(self, name: str, world: World) -> Name:
        pending = [name]
        while pending:
            variable = self.model.variable(pending[-1])
            changes = tuple(each for each in world if each.target == variable.name)
            parents = () if _replaces(changes) else variable.parents
            if missing := [each for each in parents if (each, world) not in self._places]:
                pending += missing
                continue
            changes = tuple(replace(at, value=self.resolved(at.value, world)) for at in changes)
            read = tuple(self._places[each, world] for each in parents)
            version = _Version(variable.name, changes, read, variable)
            self.found.setdefault(version, Name(f"`{len(self.found)}"))
            self._places[pending.pop(), world] = self.found[version]
        return self._places[name, world]


class _Twins(Unfolder):
    """A variable for each version, and one for each noise that versions share."""

    def __init__(self, versions: Mapping[_Version, Name]) -> None:
        super().__init__()
        self.copies: dict[str, Name] = {}
        users: defaultdict[str, list[_Version]] = defaultdict(list)
        for version in versions:
            if not version.is_replaced:
                users[version.name].append(version)
        mechanisms: dict[str, Expression | None] = {}
        for version, name in versions.items():
            if not version.is_replaced and version.name not in mechanisms:
                mechanisms[version.name] = self._own_mechanism(users[version.name])
            self.copies[name.name] = self._copy(version, mechanisms.get(version.name))

    def _copy(self, version: _Version, mechanism: Expression | None) -> Name:
        variable, law = version.variable, version.variable.mechanism
        for change in version.changes:
            mechanism, law = _changed(mechanism, law, change)
        if mechanism is None:
            raise OpenMechanism(f"the mechanism of {label(variable.name)} is left open")
        renamed = substitute(mechanism, dict(zip(variable.parents, version.parents, strict=False)))
        return self.declare(
            Variable(variable.name, variable.space, substitute(renamed, self.copies))
        )

    def _own_mechanism(self, users: Sequence[_Version]) -> Expression | None:
        """If several versions use the mechanism, its draws become variables that they share."""
        variable = users[0].variable
        if variable.mechanism is None or len(users) < 2:
            return variable.mechanism
        read = zip(variable.parents, *(each.parents for each in users), strict=True)
        common = {name: self.copies[one.name] for name, one, *rest in read if set(rest) == {one}}

        def is_common(*nodes: Expression) -> bool:
            return all(name in common for node in nodes for name in names(node))

        def shared(node: Expression) -> Expression:
            match node:
                case _ if not is_random(node):
                    return node
                case _ if is_common(node):
                    return self.declare(Variable(variable.name, REAL, substitute(node, common)))
                case Draw(family, (*shape, location, scale)) if _is_additive(node, is_common):
                    return shared(location) + shared(draw(family, *shape, 0, scale))
                case Match(subject, _) if is_common(subject):
                    pass
                case Match(_, branches) if not any(map(is_random, branches)):
                    pass
                case Draw() | Match():
                    raise OutOfReach(
                        f"the noise of {label(variable.name)} is neither explicit nor additive, "
                        "so its counterfactuals are left open; make the noise a latent variable"
                    )
            return node.map(shared)

        return shared(variable.mechanism)


def _changed(
    mechanism: Expression | None, law: Expression | None, change: Intervention
) -> tuple[Expression | None, Expression | None]:
    """The new mechanism, and the same with its draws still in it, which gives its mean."""
    value = inlined(change.value)
    if change.kind == "do":
        return value, value
    if mechanism is None or law is None:
        return None, None
    if change.kind == "shift":
        return mechanism + value, law + value
    return scaled_about(law, mechanism, change), scaled_about(law, law, change)


def _replaces(changes: World) -> bool:
    return any(each.kind == "do" for each in changes)


def _is_additive(node: Draw, is_common: Callable[..., bool]) -> bool:
    """Whether the worlds differ in its location alone."""
    *shape, _, scale = node.arguments
    return FAMILIES[node.family].location_scale and is_common(*shape, scale)
