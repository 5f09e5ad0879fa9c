"""What files, models and knowledge blocks share: loops, and the names that they will declare."""

from collections.abc import Iterator, Sequence

from kdc.dsl import limits
from kdc.dsl.check import indices
from kdc.dsl.check.scope import Scope
from kdc.dsl.check.terms import Terms
from kdc.dsl.diagnostics import Mistake
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import too_deep

HOMES = {
    tree.Variable: "A variable belongs in a model: `model Name { ... }`.",
    tree.Regime: "A regime belongs in a model: `model Name { ... }`.",
    tree.Link: "An arrow on its own needs `forbid` or `require`, in a knowledge block.",
    tree.Tiers: "Tiers belong in a knowledge block: `knowledge Name { ... }`.",
    tree.Rule: "A rule belongs in a knowledge block: `knowledge Name { ... }`.",
    tree.Import: "An import belongs at the top of the file.",
    tree.Block: "One block cannot stand inside another. Is a '}' missing above?",
}


def declared_by(statement: tree.Statement) -> list[tree.Name]:
    match statement:
        case tree.Variable() | tree.Parameter():
            return list(map(tree.base, statement.names))
        case tree.Regime() | tree.Space() | tree.Let() | tree.Kernel() | tree.Diagram():
            return [tree.base(statement.name)]
    return []


def look_ahead(scope: Scope, statements: Sequence[tree.Statement]) -> None:
    pending = list(reversed(statements))
    while pending:
        statement = pending.pop()
        for name in declared_by(statement):
            scope.ahead.setdefault(name.text, name.span)
        if isinstance(statement, tree.Loop):
            pending += reversed(statement.statements)


def unrolled(
    scope: Scope, statements: Sequence[tree.Statement], level: int = 0
) -> Iterator[tree.Statement]:
    """The statements with loops written out. While one is current, its indices are bound."""
    for statement in statements:
        if not isinstance(statement, tree.Loop):
            yield statement
            continue
        with scope.attempt():
            if level > limits.NESTING:
                raise too_deep(statement.index.span)
            for _ in indices.repeat(Terms(scope), [(statement.index, statement.values)]):
                scope.spend(len(statement.statements), statement.values.span)
                yield from unrolled(scope, statement.statements, level + 1)


def misplaced(statement: tree.Statement) -> Mistake:
    hint = HOMES.get(type(statement), "A knowledge block holds only tiers, forbid and require.")
    return Mistake("misplaced", statement.span, "This statement cannot stand here.", hint)
