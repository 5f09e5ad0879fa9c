"""Why two variables have an edge, or have none."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kdc.core.display import Displayed
from kdc.core.errors import InputError
from kdc.core.graph.mixed import MixedGraph
from kdc.core.text import cell
from kdc.discovery.output.text import meaning, p_value
from kdc.discovery.result import Edge, Result
from kdc.io.tables.spelling import Names, listing

SHOWN_RESIDUALS = 3


@dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    """Why two variables have an edge, or have none."""

    pair: tuple[str, str]
    edges: tuple[str, ...]
    """The edges between the two, such as "a --> b"."""
    reasons: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {name: list(value) for name, value in vars(self).items()}

    def __str__(self) -> str:
        verdict = " and ".join(self.edges) or "No edge between {} and {}".format(*self.pair)
        return "\n".join([verdict, *(f"  {reason}" for reason in self.reasons)])


def explain(result: Result, first: str, second: str) -> Explanation:
    names = Names([*result.nodes, *result.set_aside])
    pair = names.require(first, "variable"), names.require(second, "variable")
    if pair[0] == pair[1]:
        raise InputError(f"Name two different variables, not {pair[0]!r} twice.")
    if aside := [
        f"{n} was set aside: {result.set_aside[n]}." for n in pair if n in result.set_aside
    ]:
        return Explanation(pair, (), tuple(aside))
    found = [(edge, marks) for edge, marks in result.edges() if _joins(edge, pair)]
    reasons = [line for edge, marks in found for line in _presence(result, edge, marks)]
    for edge in (each for each in result.absent if _joins(each, pair)):
        heading = [f"Also weighed: {edge.source} {edge.marks or 'to'} {edge.target}."] * bool(found)
        reasons += [*heading, *("  " * bool(found) + line for line in _grounds(edge))]
    reasons += _knowledge(result, pair)
    if not found:
        reasons += _absence(result, pair, explained=bool(reasons))
    reasons += [*_experiments(result, pair), *_resamples(result, pair)]
    if result.partial:
        reasons.append("The result is partial: a full search may decide otherwise.")
    edges = tuple(f"{edge.source} {marks} {edge.target}" for edge, marks in found)
    return Explanation(pair, edges, tuple(reasons))


def _joins(edge: Edge, pair: tuple[str, str]) -> bool:
    return {edge.source, edge.target} == set(pair)


def _sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."


def _presence(result: Result, edge: Edge, marks: str) -> Iterator[str]:
    yield f"{meaning(result, marks, edge.source, edge.target)}."
    yield from (f"  {line}" for line in _grounds(edge))
    if edge.alternative:
        yield f"  The data support this as well: {edge.alternative}."


def _grounds(edge: Edge) -> Iterator[str]:
    if reason := edge.evidence.get("reason"):
        yield f"Evidence: {_sentence(str(reason))}"
    figures = {"strength": edge.strength, "p-value": p_value(edge.p_value), **edge.evidence}
    shown = [
        f"{name.replace('_', ' ')} {_figure(value)}"
        for name, value in figures.items()
        if value is not None and name not in ("reason", "untestable")
    ]
    if shown:
        yield f"Measured: {'; '.join(shown)}."


def _figure(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return listing([_figure(item) for item in value]) or "none"
    return cell(value)


def _knowledge(result: Result, pair: tuple[str, str]) -> Iterator[str]:
    known = result.settings.get("knowledge", {})
    tier = {name: at for at, names in enumerate(known.get("tiers", ())) for name in names}
    for cause, effect in (pair, pair[::-1]):
        for rule, verb in (("required", "requires"), ("forbidden", "forbids")):
            if [cause, effect] in known.get(rule, ()):
                yield f"The knowledge {verb} {cause} --> {effect}."
        if [cause, effect] in known.get("unconfounded", ()):
            yield "The knowledge rules out a hidden common cause."
        if cause in tier and effect in tier and tier[cause] < tier[effect]:
            yield f"The knowledge puts {cause} in an earlier tier, so {effect} cannot cause it."


def _absence(result: Result, pair: tuple[str, str], explained: bool) -> Iterator[str]:
    if result.admissible:
        kept = [f"{e.source} --> {e.target}" for e in result.admissible if _joins(e, pair)]
        yield f"The screen kept {' and '.join(kept) or 'neither arrow'}."
    elif not explained:
        yield "The method selected no edge here, and kept no test of this pair."
    arrows = [(edge.source, edge.target) for edge, marks in result.edges() if marks == "-->"]
    graph = MixedGraph.of(result.nodes, arrows)
    for cause, effect in (pair, pair[::-1]):
        between = graph.descendants(cause) & graph.ancestors(effect) - set(pair)
        if between:
            yield f"In the graph, {cause} acts on {effect} through {listing(sorted(between))}."
    if common := graph.parents(pair[0]) & graph.parents(pair[1]):
        yield f"In the graph, both are caused by {listing(sorted(common))}."


def _experiments(result: Result, pair: tuple[str, str]) -> Iterator[str]:
    for latent in result.latents:
        if set(pair) <= set(latent.children):
            yield f"One hidden cause is inferred for {listing(latent.children)}."
    if not any(result.targets.values()):
        return
    declared = result.settings.get("targets", result.targets)
    for target, other in (pair, pair[::-1]):
        regimes = [label for label, targets in result.targets.items() if target in targets]
        shown = [
            label + " (learned)" * (target not in (declared.get(label) or ())) for label in regimes
        ]
        yield f"Regimes that target {target}: {listing(shown) or 'none'}."
        residuals = [r for r in result.residuals if r.regime in regimes and r.variable == other]
        for each in sorted(residuals, key=lambda r: r.p_value or 0)[:SHOWN_RESIDUALS]:
            size = f"{cell(each.value)} (p-value {p_value(each.p_value)})"
            yield f"  The residual of {each.regime} at {other} is {size}."


def _resamples(result: Result, pair: tuple[str, str]) -> Iterator[str]:
    if count := result.details.get("resamples"):
        edges = [edge for edge in result.resampled if _joins(edge, pair)]
        shares = [f"{e.source} {e.marks} {e.target} in {e.frequency:.0%}" for e in edges]
        yield f"Of {count} bootstrap resamples: {', '.join(shares) or 'none has an edge here'}."
