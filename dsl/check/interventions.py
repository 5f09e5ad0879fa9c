"""Regimes, and the `do` of a query."""

from dataclasses import replace

from kdc.core.errors import InputError
from kdc.core.model.expressions import is_random, names
from kdc.core.model.mechanisms import intervened
from kdc.core.model.models import Variable
from kdc.core.model.regimes import CONTROL, Intervention, Regime
from kdc.core.model.spaces import POSITIVE, Finite
from kdc.dsl.check import indices
from kdc.dsl.check.bounds import bounds_of
from kdc.dsl.check.definitions import mechanism_term
from kdc.dsl.check.ranges import Ranges
from kdc.dsl.check.terms import Terms
from kdc.dsl.check.variables import Variables
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree

SCALE_HINT = "`scale` moves each value away from the mean. For other changes, write `do X ~ ...`."


def declare_regimes(variables: Variables, statement: tree.Regime) -> None:
    scope, span = variables.scope, statement.name.span
    terms = Terms(scope)
    for name in indices.declared(terms, statement.name):
        if name == CONTROL:
            message = f"'{CONTROL}' is the observational regime, which every model has."
            raise Mistake("duplicate-name", span, message, "Give this one another name.")
        changes = Changes(variables, Terms(scope), experimental=True)
        for change in statement.changes:
            changes.add(change)
        regime = Regime(name, changes.finish(statement.span))
        scope.define("regime", name, regime, span, f"regime {name} on {', '.join(regime.targets)}")


class Changes:
    """Interventions that are made together. An experimenter cannot see or touch a latent."""

    def __init__(self, variables: Variables, terms: Terms, experimental: bool = False) -> None:
        self._variables, self._terms, self._experimental = variables, terms, experimental
        self._made: list[Intervention] = []
        self._changed: dict[str, Variable] = {}

    def add(self, change: tree.Change) -> None:
        if not (members := indices.members(self._terms, change.target)):
            raise Mistake("empty-range", change.target.span, "This names no variable.")
        for member in members:
            target = self._variables.get(member)
            if target.latent and self._experimental:
                message = f"{target.name} is latent, so no regime can target it."
                hint = f"Drop `latent` if it is measured. A query may still `do {target.name}`."
                raise Mistake("latent-target", member.span, message, hint)
            intervention = self._intervention(change, target)
            self._check_reads(intervention, target, change.value.span)
            self._apply(intervention, change.span)

    def add_query_item(self, node: tree.Node) -> None:
        """What follows `do` in a query: `X = 1`, `X ~ Normal(0, 1)`, a regime, or several."""
        node = tree.bare(node)
        for item in node.items if isinstance(node, tree.Group) else [node]:
            match item:
                case tree.Chain(span, [tree.Name() | tree.Indexed() as target, value], [sign]) if (
                    sign in {"=", "==", "~"}
                ):
                    self.add(tree.Change(span, target, sign, value))
                case tree.Change():
                    self.add(item)
                case tree.Name() | tree.Indexed():
                    for member in indices.members(self._terms, item):
                        for intervention in regime_named(self._variables, member):
                            self._apply(intervention, item.span)
                case _:
                    wanted = "`do X = value`, `do X ~ distribution` or `do regime`"
                    raise mismatch("syntax", item.span, wanted, "another expression")

    def finish(self, span: Span) -> tuple[Intervention, ...]:
        if self._changed:
            scaled = any(each.kind == "scale" for each in self._made)
            with self._terms.locating(span, SCALE_HINT if scaled else None):
                self._variables.soundness.check_changes(self._changed)
        return tuple(self._made)

    def _intervention(self, change: tree.Change, target: Variable) -> Intervention:
        terms, span = self._terms, change.value.span
        if change.operator not in {"shift", "scale"}:
            term = mechanism_term(terms, change.operator, change.value, target.space)
            return Intervention("do", target.name, term.expression)
        if isinstance(target.space, Finite):
            message = f"Cannot {change.operator} {target.name}, whose values are states."
            raise Mistake(
                "type-mismatch", change.span, message, "Give it a new mechanism with `do`."
            )
        amount = terms.measured(terms.number(change.value), span)
        ranges = Ranges(
            {name: bounds_of(self._variables.declared[name].space) for name in names(amount)}
        )
        if change.operator == "shift":
            return Intervention("shift", target.name, amount)
        with terms.locating(span):
            ranges.require(amount, POSITIVE, "The factor of `scale`")
        if target.mechanism and not is_random(target.mechanism):
            message = f"`scale` widens a variable's own noise, and {target.name} has none."
            raise Mistake("no-noise", change.span, message, "Give it a new mechanism with `do`.")
        return Intervention("scale", target.name, amount)

    def _check_reads(self, intervention: Intervention, target: Variable, span: Span) -> None:
        declared = self._variables.declared
        for name in names(intervention.value):
            if name == target.name:
                hint = f"To add to its mechanism, write `shift {name} by ...`."
                raise Mistake("cycle", span, f"{name} cannot be set from its own value.", hint)
            if name in target.parents:
                continue
            if declared[name].latent and self._experimental:
                message = f"A regime cannot make {target.name} depend on the latent {name}."
                raise Mistake("latent-policy", span, message)
            if next(each for each in declared if each in (name, target.name)) != name:
                message = f"A new parent of {target.name} must come before it, and {name} does not."
                hint = f"Declare {name} first, if it is no effect of {target.name}."
                raise Mistake("later-parent", span, message, hint)

    def _apply(self, intervention: Intervention, span: Span) -> None:
        name = intervention.target
        if intervention.kind == "do" and name in self._changed:
            raise Mistake("duplicate-target", span, f"This overrides an earlier change to {name}.")
        before = self._changed.get(name, self._variables.declared[name])
        try:
            mechanism = intervened(before.mechanism, intervention)
        except InputError as error:
            raise Mistake("no-mean", span, str(error)) from None
        if mechanism:
            self._terms.measured(mechanism, span)
        self._changed[name] = replace(before, mechanism=mechanism)
        self._made.append(intervention)


def regime_named(variables: Variables, member: indices.Member) -> Regime:
    if member.name == CONTROL:
        return Regime(CONTROL)
    if member.name in variables.declared and not variables.scope.find("regime", member.name):
        hint = f"For an intervention, write `do {member.name} = 1`."
        raise mismatch("wrong-kind", member.span, "a regime", f"the variable {member.name}", hint)
    regime: Regime = variables.scope.get("regime", *member, "regime").value
    return regime
