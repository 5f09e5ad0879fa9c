"""A problem, made ready for a search: the test, the contexts and the knowledge over both."""

from dataclasses import dataclass, replace
from functools import partial
from math import sqrt, tanh
from typing import Self

import numpy as np
from scipy.special import ndtri

from kdc.core.knowledge import Constraints
from kdc.core.table import Table
from kdc.discovery.constraint import contexts as sources
from kdc.discovery.constraint.contexts import Context, Domains
from kdc.discovery.constraint.search import Search
from kdc.discovery.independence.changes import Change, WithContexts
from kdc.discovery.independence.choice import build, chosen
from kdc.discovery.independence.curvature import curves
from kdc.discovery.independence.kernel import Kernel
from kdc.discovery.independence.products import Gentle, Mixed, Regression
from kdc.discovery.independence.rows import Rows
from kdc.discovery.independence.scale import straightened
from kdc.discovery.problem import Problem

ALPHA = 0.01
CHANCE_PAIRS = 0.5  # for each variable; among many, the default level falls to keep to this
FAINT = 0.25  # a note warns when partial correlations up to this size are mostly missed


@dataclass(frozen=True, eq=False)
class Study:
    """Variables are held in the order of their names, so the columns' order can change nothing."""

    nodes: tuple[str, ...]
    """The variables in the user's order."""
    table: Table
    """On the scale of the tests."""
    contexts: tuple[Context, ...]
    domains: Domains | None
    regression: Regression
    search: Search

    @classmethod
    def of(cls, problem: Problem, hidden_causes: bool, heterogeneous: bool = False) -> Self:
        """With `heterogeneous`, the regimes are one context, and curves choose the kernel test."""
        settings, notes = problem.settings, list[str]()
        settings.only("test", "context")
        nodes = tuple(name for name in problem.table.names if name != settings.context)
        table, domains = _with_domains(problem.table, settings.context, notes)
        table = straightened(table, sorted(nodes))
        rows = Rows(sources.within(table, domains) if domains else table)
        compared = table
        if domains is None:
            compared = replace(table, regime=np.zeros_like(table.regime))
            domains = sources.regime_domains(table) if heterogeneous else None
        contexts = [domains.context] if domains else sources.regime_contexts(table)

        name, curve = chosen(table, settings.test), _clearest_curve(rows, table.names)
        if curve and settings.test is None and heterogeneous:
            name = Kernel.name
            notes.append(f"The kernel test was chosen, because {curve}.")
        elif curve and settings.test is None:
            notes.append(f"The test looks for lines, and {curve}. Try --test kernel.")
        test = build(name, rows, settings.seed)
        regression: Regression = Mixed if curve else Gentle
        if name == Kernel.name:
            regression = partial(Kernel, seed=settings.seed)
        if contexts:
            changes = [Change.of(context.joined(compared), regression) for context in contexts]
            test = WithContexts(test, len(table.names), changes)
        search = Search(
            [*table.names, *(context.name for context in contexts)],
            test,
            _extended(problem, table, contexts),
            settings.alpha or min(ALPHA, CHANCE_PAIRS / len(nodes)),
            hidden_causes,
            problem.budget,
            len(contexts),
        )
        search.notes += [*notes, *table.notes, *_notes_on_rows(rows, search.alpha)]
        return cls(nodes, table, tuple(contexts), domains, regression, search)


def _with_domains(
    table: Table, context: str | None, notes: list[str]
) -> tuple[Table, Domains | None]:
    if context is None:
        return table, None
    position = table.index(context)
    placed = ~np.isnan(table.values[:, position])
    if not placed.all():
        notes.append(f"Left out the {np.count_nonzero(~placed):,} rows that have no {context}.")
        table = table.take(placed)
    return table, sources.column_domains(table.columns[position], table.values[:, position])


def _clearest_curve(rows: Rows, names: tuple[str, ...]) -> str | None:
    bends = curves(rows)
    cause, effect = divmod(int(bends.argmax()), len(names))
    return f"{names[effect]} is not linear in {names[cause]}" if bends.any() else None


def _extended(problem: Problem, table: Table, contexts: list[Context]) -> Constraints:
    """The knowledge in the table's order, and contexts that come first and are not confounded."""
    count = len(table.names)
    order = [problem.table.index(name) for name in table.names]
    given, size = np.array([*vars(problem.constraints).values()]), count + len(contexts)
    matrices = np.zeros((len(given), size, size), dtype=np.bool_)
    matrices[:, :count, :count] = given[:, order][:, :, order]
    known = Constraints(*matrices)
    known.allowed[count:, :count] = known.precedes[count:, :count] = True
    for node, context in enumerate(contexts, start=count):
        known.required[node, [table.index(name) for name in context.targets or ()]] = True
    return known


def _notes_on_rows(rows: Rows, alpha: float) -> list[str]:
    notes, usable = [], len(rows)
    if rows.incomplete:
        present = ~np.isnan(rows.values)
        shared = present.astype(np.float32) @ present.T.astype(np.float32)
        usable = int(np.median(shared))
        notes.append(
            "Each test used the rows that have all of its own variables: for a pair alone, "
            f"from {int(shared.min()):,} to {int(shared[np.triu_indices(len(shared), 1)].max()):,}."
        )
    faintest = tanh(-ndtri(alpha / 2) / sqrt(max(usable - 3 * rows.regimes, 1)))
    if faintest > FAINT:
        notes.append(
            f"With {usable:,} rows, a partial correlation below {faintest:.2f} is more often "
            "missed than found. A missing edge is weak evidence."
        )
    return notes
