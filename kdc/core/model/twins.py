"""Counterfactuals as ordinary queries, on a model with a copy of each variable for each world.

Copies share their noise. Where the noise is neither explicit nor additive, the model does not say
how to share it: mechanisms with the same law then give different counterfactuals.
"""

from collections import defaultdict
from collections.abc import Collection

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


class Undetermined(Exception):
    """The model leaves the counterfactual open. The message says where."""


def is_counterfactual(query: Query) -> bool:
    parts = (query.target, *query.given)
    return any(isinstance(node, Counterfactual) for part in parts for node in walk(part))


def twinned(model: Model, query: Query) -> tuple[Model, Query]:
    """A model and a query with the same answer, and with no `Counterfactual` in them."""
    parts = (query.target, *query.given)
    wanted = [place for part in parts for node in walk(part) if (place := _place(node))]
    twins = _Twins(unfolded(model.under(query.interventions)), wanted)

    def rename(node: Expression) -> Expression:
        place = _place(node)
        return node.map(rename) if place is None else twins.copies[place]

    target, *given = map(rename, parts)
    return Model(model.name, tuple(twins.variables)), Query(query.kind, target, tuple(given))


def _place(node: Expression) -> tuple[str, World] | None:
    if isinstance(node, Counterfactual):
        return node.variable, node.interventions
    return (node.name, ()) if isinstance(node, Name) else None


class _Twins(Unfolder):
    """Worlds share the copy of a variable until an intervention on it or above it parts them."""

    def __init__(self, model: Model, wanted: Collection[tuple[str, World]]) -> None:
        super().__init__()
        self.copies: dict[tuple[str, World], Name] = {}
        worlds: defaultdict[str, dict[World, None]] = defaultdict(dict)
        for name, world in wanted:
            worlds[name][world] = None
        for variable in reversed(model.variables):
            for world in worlds[variable.name]:
                for parent in _reads(variable, _changes(variable, world)):
                    worlds[parent][world] = None
        for variable in model.variables:
            self._copy(variable, worlds[variable.name])

    def _copy(self, variable: Variable, worlds: Collection[World]) -> None:
        versions: dict[tuple[World, tuple[Name, ...]], list[World]] = defaultdict(list)
        for world in worlds:
            changes = _changes(variable, world)
            parents = tuple(self.copies[name, world] for name in _reads(variable, changes))
            versions[changes, parents].append(world)
        kept = [group[0] for (changes, _), group in versions.items() if not _replaces(changes)]
        own = self._own_mechanism(variable, kept)
        for (changes, parents), group in versions.items():
            mechanism, law = own, variable.mechanism
            for change in changes:
                mechanism, law = self._changed(mechanism, law, change)
            if mechanism is None:
                raise Undetermined(f"the mechanism of {label(variable.name)} is left open")
            renamed = dict(zip(_reads(variable, changes), parents, strict=True))
            copy = self.declare(
                Variable(variable.name, variable.space, substitute(mechanism, renamed))
            )
            self.copies.update({(variable.name, world): copy for world in group})

    def _own_mechanism(self, variable: Variable, worlds: list[World]) -> Expression | None:
        """If several worlds use the mechanism, its draws become variables that they share."""
        if variable.mechanism is None or len(worlds) < 2:
            return variable.mechanism
        copies = {name: {self.copies[name, world] for world in worlds} for name in variable.parents}
        common = {name: each.pop() for name, each in copies.items() if len(each) == 1}

        def is_common(*nodes: Expression) -> bool:
            return all(name in common for node in nodes for name in names(node))

        def shared(node: Expression) -> Expression:
            match node:
                case _ if not is_random(node):
                    return node
                case _ if is_common(node):
                    return self.declare(Variable(variable.name, REAL, substitute(node, common)))
                case Draw(family, (*shape, location, scale)) if FAMILIES[
                    family
                ].location_scale and is_common(*shape, scale):
                    return shared(location) + shared(draw(family, *shape, 0, scale))
                case Match(subject, branches) if is_common(subject) or not any(
                    map(is_random, branches)
                ):
                    return node.map(shared)
                case Draw() | Match():
                    raise Undetermined(
                        f"the noise of {label(variable.name)} is neither explicit nor additive, "
                        "so its counterfactuals are left open; make the noise a latent variable"
                    )
            return node.map(shared)

        return shared(variable.mechanism)

    def _changed(
        self, mechanism: Expression | None, law: Expression | None, change: Intervention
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


def _changes(variable: Variable, world: World) -> World:
    return tuple(each for each in world if each.target == variable.name)


def _replaces(changes: World) -> bool:
    return any(each.kind == "do" for each in changes)


def _reads(variable: Variable, changes: World) -> tuple[str, ...]:
    own = () if _replaces(changes) else variable.parents
    return tuple(dict.fromkeys([*own, *(name for each in changes for name in names(each.value))]))
