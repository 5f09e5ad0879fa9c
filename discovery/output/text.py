"""A result in plain text."""

from collections.abc import Iterable, Sequence

from kdc.core.text import Cell, tabulate
from kdc.discovery.result import MEANINGS, Edge, Result

Rows = tuple[list[str], list[list[Cell]]]


def summary(result: Result) -> str:
    blocks = [headline(result)]
    if edges := ranked(result):
        blocks += [tabulate(*edge_rows(edges)), "\n".join(legend(result))]
    if result.settings.get("screen_only") and result.admissible:
        arrows = [(edge, "-->") for edge in result.admissible]
        blocks.append(f"Admissible arrows:\n{tabulate(*edge_rows(arrows))}")
    if rivals := rival_edges(result):
        blocks.append(f"Not in the graph, but often in resamples:\n{tabulate(*edge_rows(rivals))}")
    if result.latents:
        hidden = (f"  {', '.join(latent.children)}" for latent in result.latents)
        blocks.append("\n".join(["Hidden common causes, by their children:", *hidden]))
    if learned := learned_targets(result):
        blocks.append(tabulate(["regime", "learned targets"], learned))
    return "\n\n".join(blocks)


def ranked(result: Result) -> list[tuple[Edge, str]]:
    """The edges by their marks, and then the strongest first."""
    rank = list(MEANINGS).index
    return sorted(result.edges(), key=lambda each: (rank(each[1]), -(each[0].strength or 0)))


def headline(result: Result) -> str:
    counts = [counted(len(result.directed), "arrow")]
    if result.settings.get("screen_only"):
        counts = [counted(len(result.admissible), "admissible arrow")]
    for kind in ("undirected", "bidirected"):
        if edges := getattr(result, kind):
            counts.append(counted(len(edges), f"{kind} edge"))
    method = f"{result.settings['method']}: " if "method" in result.settings else ""
    found = f"{method}{', '.join(counts)} among {counted(len(result.nodes), 'variable')}"
    return f"PARTIAL RESULT. {found}" if result.partial else found


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def legend(result: Result) -> list[str]:
    used = {marks for _, marks in result.edges()}
    return [f"A {m} B: {says.format(a='A', b='B')}" for m, says in MEANINGS.items() if m in used]


def edge_rows(edges: Iterable[tuple[Edge, str]]) -> Rows:
    """A header, and a row for each edge."""
    header = ["edge", "strength", "p-value", "resamples", "or else", "evidence"]
    rows: list[list[Cell]] = [
        [
            f"{edge.source} {marks} {edge.target}",
            edge.strength,
            p_value(edge.p_value),
            None if edge.frequency is None else f"{edge.frequency:.0%}",
            edge.alternative,
            edge.evidence.get("reason"),
        ]
        for edge, marks in edges
    ]
    return filled(header, rows)


def filled(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Rows:
    """Without the columns that no row fills."""
    kept = [at for at in range(len(header)) if any(row[at] is not None for row in rows)]
    return [header[at] for at in kept], [[row[at] for at in kept] for row in rows]


def p_value(value: float | None) -> str | None:
    """Tail areas this small are artefacts of a model, and 0 is an underflow."""
    if value is None:
        return None
    return "<1e-15" if value < 1e-15 else f"{value:.2g}"


def rival_edges(result: Result) -> list[tuple[Edge, str]]:
    """The edges that the graph lacks and at least a quarter of the resamples have."""
    return [
        (edge, edge.marks or "")
        for edge in result.resampled
        if not edge.evidence.get("in_graph") and (edge.frequency or 0) >= 1 / 4
    ]


def learned_targets(result: Result) -> list[Sequence[Cell]]:
    """The regimes whose targets are not those that the user declared."""
    declared = {result.settings.get("control"): (), **result.settings.get("targets", {})}
    return [
        [label, ", ".join(names) or "none found"]
        for label, names in result.targets.items()
        if declared.get(label) is None or set(declared[label]) != set(names)
    ]
