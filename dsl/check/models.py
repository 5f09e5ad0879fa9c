"""A `model` block."""

from collections.abc import Sequence, Set
from itertools import pairwise

from kdc.core.model.claims import Assertion
from kdc.core.model.models import Model
from kdc.dsl.check import blocks, claims, definitions
from kdc.dsl.check.calls import QUERIES
from kdc.dsl.check.geometry import SIGNATURES
from kdc.dsl.check.interventions import declare_regimes
from kdc.dsl.check.queries import QueryTerms
from kdc.dsl.check.scope import Premature, Scope
from kdc.dsl.check.variables import Variables
from kdc.dsl.diagnostics import Mistake
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.tokens import tokenize

Asking = tree.Assertion | tree.Let
Later = Asking | tree.Regime | tree.Link


def check(outer: Scope, block: tree.Block) -> Model:
    """Variables are checked first, so regimes and assertions may stand anywhere in the block."""
    scope = outer.inner()
    blocks.look_ahead(scope, block.statements)
    variables, later, queries = Variables(scope), list[tuple[Later, dict[str, int]]](), set[str]()
    for statement in blocks.unrolled(scope, block.statements):
        if isinstance(statement, tree.Let) and _asks(scope, statement.value, queries):
            queries.add(statement.name.text)
            later.append((statement, scope.indices))
        elif isinstance(statement, tree.Regime | tree.Assertion | tree.Link):
            later.append((statement, scope.indices))
        else:
            with scope.attempt(*blocks.declared_by(statement)):
                _declare(variables, statement, block)
    assertions: list[Assertion] = []
    for statement, scope.indices in sorted(later, key=lambda at: isinstance(at[0], Asking)):
        with scope.attempt(*blocks.declared_by(statement)):
            if isinstance(statement, tree.Link):
                variables.link(statement)
            elif isinstance(statement, tree.Regime):
                declare_regimes(variables, statement)
            elif isinstance(statement, tree.Let):
                definitions.abbreviate(QueryTerms(scope, variables), statement, "query")
            else:
                assertions += claims.assertions(QueryTerms(scope, variables), statement.claim)
    if not scope.findings.errors and all(each.latent for each in variables.declared.values()):
        hint = "Declare one, as in `X: Real ~ Normal(0, 1)`."
        raise Mistake("empty-model", block.name.span, "This model has no visible variable.", hint)
    parameters = tuple(term.expression for term in scope.values("parameter").values())
    regimes = tuple(scope.values("regime").values())
    return Model(block.name.text, variables.in_order(), parameters, regimes, tuple(assertions))


def _asks(scope: Scope, node: tree.Node, queries: Set[str]) -> bool:
    """Whether the expression holds a query, or one of these names for one."""
    words = [token.value for token in tokenize(scope.source[node.span])]
    called = {word for word, after in pairwise(words) if after in "(["}
    own = {word for word in called if scope.find("diagram", word)}
    own |= {word for word in called if (at := scope.find("value", word)) and at.role == "family"}
    return bool((called - own) & {*QUERIES, *SIGNATURES} or not queries.isdisjoint(words))


def _declare(variables: Variables, statement: tree.Statement, block: tree.Block) -> None:
    if isinstance(statement, definitions.Declaration):
        definitions.declare(variables.scope, statement)
    elif isinstance(statement, tree.Variable):
        try:
            variables.declare(statement)
        except Premature as early:
            cycle = _cycle(variables.scope, block.statements, statement, early.name)
            if not cycle:
                raise
            message = f"These variables form a cycle: {' -> '.join(cycle)}."
            hint = "For feedback, index the variables by time: X[t] may read Y[t - 1]."
            raise Mistake("cycle", early.span, message, hint) from None
    else:
        raise blocks.misplaced(statement)


def _cycle(
    scope: Scope, statements: Sequence[tree.Statement], current: tree.Variable, read: str
) -> list[str]:
    """A shortest cycle through the arrow from `read` into what is being declared, if any."""
    mechanisms = {
        name.text: statement.mechanism
        for statement in statements
        if isinstance(statement, tree.Variable) and statement.mechanism
        for name in statement.names
        if isinstance(name, tree.Name)
    }
    goals = {name.text for name in current.names if isinstance(name, tree.Name)}
    effect_of, queue = {read: read}, [read]
    for name in queue:
        if name in goals:
            path = [name]
            while path[-1] != read:
                path.append(effect_of[path[-1]])
            return [*path, name]
        for token in tokenize(scope.source[mechanisms[name].span] if name in mechanisms else ""):
            if token.value in mechanisms and token.value not in effect_of:
                effect_of[token.value] = name
                queue.append(token.value)
    return []
