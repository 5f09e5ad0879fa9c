"""A result in plain text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from textwrap import fill

from kdc.core.text import Cell, tabulate
from kdc.discovery.result import MEANINGS, Edge, Result

Rows = tuple[list[str], list[list[Cell]]]

GLOSSES = {
    "strength": "from 0 to 1, like a partial correlation",
    "resamples": "the share of bootstrap resamples that give the edge",
    "or else": "another reading that the data support as well",
}
SHARED_BY = 3  # evidence that this many edges share is given once, below the table
NARROWEST = 30  # letters; a column of sentences is not wrapped to fewer


def summary(result: Result, width: int | None = None) -> str:
    """With a `width`, long evidence is wrapped. Without, each edge takes one line."""
    blocks = [headline(result)]
    if edges := ranked(result):
        key = [*legend(result), *glosses(edge_rows(edges)[0])]
        blocks += [_edge_table(edges, width), "\n  ".join(["Key:", *key])]
    if result.settings.get("screen_only") and result.admissible:
        arrows = [(edge, "-->") for edge in result.admissible]
        blocks.append(f"Admissible arrows:\n{_edge_table(arrows, width)}")
    if rivals := rival_edges(result):
        blocks.append(f"Not in the graph, but often in resamples:\n{_edge_table(rivals, width)}")
    if result.latents:
        hidden = (f"  {', '.join(latent.children)}" for latent in result.latents)
        blocks.append("\n".join(["Hidden common causes, by their children:", *hidden]))
    if learned := learned_targets(result):
        blocks.append(tabulate(["regime", "learned targets"], learned))
    return "\n\n".join(blocks)


def _edge_table(edges: Iterable[tuple[Edge, str]], width: int | None) -> str:
    header, rows = edge_rows(edges)
    if header[-1] != "evidence":
        return tabulate(header, rows)
    reasons = [header[-1], *(str(row[-1] or "-") for row in rows)]
    shared = [text for text, n in Counter(reasons).items() if n >= SHARED_BY and text != "-"]
    marks = {text: f"[{number}]" for number, text in enumerate(shared, start=1)}
    starts = tabulate(header[:-1], (row[:-1] for row in rows)).split("\n")
    indent = max(map(len, starts)) + 2
    lines = [
        _hanging(start.ljust(indent), marks.get(reason, reason), width)
        for start, reason in zip(starts, reasons, strict=True)
    ]
    footnotes = [_hanging(f"{mark} ", text, width) for text, mark in marks.items()]
    return "\n".join([*lines, *[""] * bool(footnotes), *footnotes])


def _hanging(start: str, text: str, width: int | None) -> str:
    if width is None or width < len(start) + NARROWEST:
        return start + text
    return fill(text, width, initial_indent=start, subsequent_indent=" " * len(start))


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
    return "PARTIAL RESULT. " * result.partial + found + _origin(result)


def _origin(result: Result) -> str:
    """How much data the result rests on, if it says."""
    if not (rows := result.settings.get("rows")):
        return ""
    regimes = len(result.settings.get("targets", {})) + bool(result.settings.get("control"))
    return f", from {counted(rows, 'row')}" + f" in {regimes:,} regimes" * (regimes > 1)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def legend(result: Result) -> list[str]:
    used = {marks for _, marks in result.edges()}
    return [meaning(result, marks) for marks in MEANINGS if marks in used]


def meaning(result: Result, marks: str, a: str = "a", b: str = "b") -> str:
    """What these marks say. A method may have its own legend: in a PAG they say less."""
    if own := result.details.get("marks", {}).get(f"a {marks} b"):
        return f"a {marks} b: {own}"
    return f"{a} {marks} {b}: {MEANINGS[marks].format(a=a, b=b)}"


def glosses(header: Sequence[str]) -> list[str]:
    return [f"{title}: {gloss}" for title, gloss in GLOSSES.items() if title in header]


def edge_rows(edges: Iterable[tuple[Edge, str]]) -> Rows:
    """A header, and a row for each edge."""
    header = ["edge", "strength", "p-value", "resamples", "or else", "evidence"]
    rows: list[list[Cell]] = [
        [
            f"{edge.source} {marks} {edge.target}",
            None if edge.strength is None else f"{edge.strength:.2f}",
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
