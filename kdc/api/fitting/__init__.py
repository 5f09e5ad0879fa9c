"""A discovered graph as a spec, with mechanisms, latents and regimes fitted to the data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

from kdc.api.fitting.mechanisms import Fitted, fit_district
from kdc.api.fitting.outline import Outline, outline_of
from kdc.api.fitting.scales import scales_of
from kdc.api.tables import Data, DataOptions, as_table
from kdc.core.errors import InputError
from kdc.core.model.expressions import draw
from kdc.core.model.models import Model, Variable
from kdc.core.model.regimes import CONTROL, Regime
from kdc.core.model.spaces import REAL
from kdc.core.table import Table
from kdc.discovery.result import Result
from kdc.dsl.printing.documents import comment, unparse
from kdc.io.tables.spelling import listing

__all__ = ["fit_spec"]


def fit_spec(result: Result, data: Data, **reading: Unpack[DataOptions]) -> str:
    """The text of a spec with the result's graph. `data` are those that the result came from.

    Where the result leaves an edge open, the spec takes one reading, and names it in a comment.
    """
    if result.settings.get("screen_only"):
        raise InputError("A spec needs a graph, and --screen-only gives none.")
    if result.settings.get("lags"):
        raise InputError("A spec describes one row at a time, so it cannot hold lagged effects.")
    table = _matched(as_table(data, **reading), result)
    outline = outline_of(result)
    scales = scales_of(table, outline.graph)
    fitted: dict[str, Fitted] = {}
    for district in outline.graph.districts:
        fitted |= fit_district(table, scales, outline, outline.graph.ordered(district))
    latents = [Variable(name, REAL, draw("Normal", 0, 1), latent=True) for name in outline.latents]
    variables = (*latents, *(fitted[name].variable for name in outline.graph.order))
    model = Model("Discovered", variables, regimes=_regimes(table, fitted))
    remarks = _remarks(result, table, outline)
    if faint := sorted({latent for each in fitted.values() for latent in each.faint}):
        remarks.append(f"Found, but with almost no additive effect on a child: {listing(faint)}.")
    return comment(remarks) + unparse(model)


def _matched(table: Table, result: Result) -> Table:
    """The result's columns, with the targets that were learned for each regime."""
    if strangers := [name for name in result.nodes if name not in table.names]:
        raise InputError(
            f"A spec is fitted to columns, and the data have none for {listing(strangers)}."
        )
    experiments = tuple(
        replace(each, targets=result.targets.get(each.label, each.targets) or ())
        for each in table.experiments
    )
    return replace(table, experiments=experiments).select(result.nodes)


def _regimes(table: Table, fitted: Mapping[str, Fitted]) -> tuple[Regime, ...]:
    regimes = []
    for at, experiment in enumerate(table.experiments):
        changes = [each for name in experiment.targets or () for each in fitted[name].changes[at]]
        name = f"{CONTROL} (data)" if experiment.label == CONTROL else experiment.label
        regimes += [Regime(name, tuple(changes))] * bool(changes)
    return tuple(regimes)


def _remarks(result: Result, table: Table, outline: Outline) -> list[str]:
    method = result.settings.get("method", "discovery")
    lines = [
        f"The graph that {method} found, with mechanisms fitted to {len(table.values):,} rows."
    ]
    if result.partial:
        lines.append("The search was stopped early, so edges may be extra or missing.")
    if outline.guesses:
        lines.append(
            "The data leave these edges open. What holds here may fail in another reading:"
        )
        lines += [f"  {guess}" for guess in outline.guesses]
    idle = [
        e.label for at, e in enumerate(table.experiments) if not e.targets and at != table.control
    ]
    if idle:
        lines.append(
            f"No targets are known for these regimes, which count as {CONTROL}: {listing(idle)}."
        )
    return lines
