"""The numbers that an assertion can ask of a model: P, E, Var, Cov and the geometric ones."""

from collections.abc import Iterable
from typing import Literal

from kdc.core.model.claims import Counterfactual, Query
from kdc.core.model.expressions import Expression, call, is_random
from kdc.core.model.regimes import Intervention
from kdc.core.model.spaces import Finite
from kdc.dsl.check import calls, geometry, indices
from kdc.dsl.check.constants import joined
from kdc.dsl.check.interventions import Changes
from kdc.dsl.check.scope import Scope
from kdc.dsl.check.terms import Terms
from kdc.dsl.check.typed import Term, finite_part
from kdc.dsl.check.variables import Variables
from kdc.dsl.diagnostics import Mistake, mismatch, wrong_arity
from kdc.dsl.syntax import tree

KINDS: dict[str, Literal["P", "E", "Var"]] = {"P": "P", "E": "E", "Var": "Var"}
CLAIMS = ("independent", "identifiable")


class QueryTerms(Terms):
    def __init__(self, scope: Scope, variables: Variables | None) -> None:
        super().__init__(scope)
        self._variables = variables
        self.takes_queries = True
        self.geometric = False
        """Whether a geometric call was met. Variables may then stand free, as coordinates."""

    def model(self, node: tree.Node) -> Variables:
        if self._variables is None:
            message = "This is about a model, but stands outside any."
            raise Mistake("misplaced", node.span, message, "Move it between the model's braces.")
        return self._variables

    def visible(self, node: tree.Node) -> list[str]:
        """The coordinates of the geometry."""
        self.geometric = True
        return [name for name, each in self.model(node).declared.items() if not each.latent]

    def call(self, node: tree.Call, expected: Finite | None) -> Term:
        name, result = node.name.text, geometry.result_of(self, node)
        own = self.scope.find("diagram", name) or (name in calls.BUILT_IN)
        if own:
            return super().call(node, expected)
        if not self.takes_queries and (result or name in calls.QUERIES):
            raise Mistake("misplaced", node.span, f"{name}(...) cannot stand inside another query.")
        if name in calls.QUERIES:
            return Term(self._query(node))
        if result == "number":
            return Term(geometry.check(self, node))
        if result or name in CLAIMS:
            raise mismatch("type-mismatch", node.span, "a number", f"a {result or 'claim'}")
        known = [*calls.QUERIES, *CLAIMS, *geometry.SIGNATURES]
        raise calls.unknown_function(self.scope, node.name, known)

    def indexed(self, node: tree.Indexed) -> Term:
        name = node.name.text
        own = self.scope.find("value", name)
        if name in calls.QUERIES and not (own and (not self.takes_queries or own.role == "family")):
            return self.call(tree.Call(node.span, node.name, node.indices, []), None)  # E[Y]
        settings = [each for each in node.indices if is_do(each) or tree.binary(each, "=", "~")]
        if not settings:
            return super().indexed(node)
        if self.takes_queries:
            raise Mistake("misplaced", node.span, "A counterfactual belongs inside P, E or Var.")
        plain = [each for each in node.indices if all(each is not other for other in settings)]
        reference = tree.Indexed(node.span, node.name, plain) if plain else node.name
        members = indices.members(self, reference)
        if len(members) != 1:
            raise mismatch("type-mismatch", node.span, "one variable", f"{len(members)} of them")
        variable = self.model(node).get(members[0])
        counterfactual = Counterfactual(variable.name, self.interventions(settings, node))
        return Term(counterfactual, finite_part(variable.space))

    def interventions(
        self, items: Iterable[tree.Node], whole: tree.Node
    ) -> tuple[Intervention, ...]:
        """Those of a counterfactual may set a variable to another counterfactual."""
        changes = Changes(self.model(whole), Terms(self.scope) if self.takes_queries else self)
        for item in indices.spread(self, items):
            changes.add_query_item(item.operand if isinstance(item, tree.Prefix) else item)
        return changes.finish(whole.span)

    def _query(self, node: tree.Call) -> Expression:
        name = "P" if node.name.text == "Pr" else node.name.text
        self.model(node)
        arity = {"P": max(len(node.arguments), 1), "Cov": 2, "Corr": 2}.get(name, 1)
        if len(node.arguments) != arity:
            raise wrong_arity(name, node.span, arity, len(node.arguments))
        interventions = self.interventions(filter(is_do, node.given), node)
        self.takes_queries = False
        given = self._events(each for each in node.given if not is_do(each))
        targets = (
            self._events(node.arguments) if name == "P" else list(map(self.number, node.arguments))
        )
        self.takes_queries = True
        for part in [*targets, *given]:
            if is_random(self.measured(part, node.span)):
                hint = "Declare a variable with that distribution, and ask about the variable."
                raise Mistake("misplaced", node.span, "A query cannot hold a distribution.", hint)

        def query(kind: str, target: Expression) -> Query:
            return Query(KINDS[kind], target, tuple(given), interventions)

        if name in {"Cov", "Corr"}:
            first, second = targets
            covariance = query("E", first * second) - query("E", first) * query("E", second)
            spread = call("sqrt", query("Var", first) * query("Var", second))
            return covariance if name == "Cov" else covariance / spread
        if name == "SD":
            return call("sqrt", query("Var", *targets))
        return query(name, joined("and", targets, node.span))

    def _events(self, nodes: Iterable[tree.Node]) -> list[Expression]:
        return [self.condition(node) for node in indices.spread(self, nodes)]


def is_do(node: tree.Node) -> bool:
    while isinstance(node, tree.Repeated):
        node = node.body
    return isinstance(node, tree.Change) or (
        isinstance(node, tree.Prefix) and node.operator == "do"
    )
