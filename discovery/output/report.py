"""A result as HTML: one self-contained page, or a short view for a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from kdc.core.text import Cell, cell
from kdc.discovery.output import text
from kdc.discovery.output.pictures import picture, strongest
from kdc.discovery.result import Edge, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWN_NODES, DRAWN_LINKS = 100, 250  # more cannot be read on a screen
ZOOM = 1.25  # figures are sized for print
SMALLEST = 0.7  # of its size, at which a figure can still be read; a wider one scrolls
NOTEBOOK_ROWS = 40
SHOWN_ITEMS = 200  # of a list among the settings or details
SHOWN_ABOVE = ("targets", "drivers", "marks")  # settings and details with a place of their own
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def page(result: Result) -> str:
    """The page has no scripts and loads nothing, and its policy forbids both."""
    screened = result.admissible if result.settings.get("screen_only") else ()
    edges = [(edge, "-->") for edge in screened] + text.ranked(result)
    sections = {
        "Graph": _graph(result),
        "Notes on the data": _notes(result) or "<p>The data were used as they are.</p>",
        "Edges": _edges(edges) or "<p>No edge was found.</p>",
        "Edges that only resamples have": _edges(text.rival_edges(result)),
        "Hidden causes": _latents(result),
        "Residuals": _residuals(result),
        "What drives the changes": _drivers(result),
        "Targets": _targets(result),
        "Settings": _facts(result.settings),
        "Details of the method": _facts(result.details),
    }
    shown = {title.lower().replace(" ", "-"): title for title, body in sections.items() if body}
    links = " ".join(f'<a href="#{anchor}">{title}</a>' for anchor, title in shown.items())
    body = "\n".join(
        f'<section id="{anchor}"><h2>{title}</h2>\n{sections[title]}</section>'
        for anchor, title in shown.items()
    )
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Causal graph: {escape(text.headline(result))}</title>
<style>{style}</style>
</head>
<body>
<header><h1>Causal graph</h1>{_headline(result)}<nav>{links}</nav></header>
<main>
{body}
</main>
</body>
</html>
"""


def fragment(result: Result) -> str:
    """The class keeps a notebook from typesetting names that hold dollar signs."""
    header, rows = text.edge_rows(text.ranked(result))
    rest = len(rows) - NOTEBOOK_ROWS
    more = f"<p>and {text.counted(rest, 'more edge')}</p>" if rest > 0 else ""
    parts = _headline(result), _graph(result), _table(header, rows[:NOTEBOOK_ROWS]), more
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}{_notes(result)}</div>'


def _headline(result: Result) -> str:
    return (
        f'<p class="{"partial" if result.partial else "lead"}">{escape(text.headline(result))}</p>'
    )


def _figure(figure: "Figure", caption: Iterable[str]) -> str:
    from kdc.io.figures import rendered

    svg = rendered(figure, "svg").decode()
    width = figure.get_figwidth()
    size = f"width:{ZOOM * width:.2f}in;max-width:100%;min-width:{SMALLEST * width:.2f}in"
    svg = svg[svg.index("<svg") :].replace("<svg", f'<svg style="{size};height:auto"', 1)
    frame = f'<div style="max-width:100%;overflow-x:auto">{svg}</div>'
    return f"<figure>{frame}<figcaption>{'<br>'.join(map(escape, caption))}</figcaption></figure>"


def _graph(result: Result) -> str:
    from kdc.draw.graph import graph_figure

    part, caption = strongest(picture(result), DRAWN_NODES, DRAWN_LINKS)
    caption += ["Key:", *text.legend(result)]
    if any(link.weight is not None for link in part.links):
        caption.append("Thicker edges are stronger.")
    if any(link.style == "doubtful" for link in part.links):
        caption.append("A grey edge has another reading, or is missing from most resamples.")
    if part.targeted:
        caption.append("Blue variables are targets of a regime.")
    return _figure(graph_figure(part), caption)


def _edges(edges: Iterable[tuple[Edge, str]]) -> str:
    header, rows = text.edge_rows(edges)
    key = "<br>".join(text.glosses(header))
    return _table(header, rows) + f'<p class="key">{key}</p>' * bool(key)


def _drivers(result: Result) -> str:
    if "drivers" not in result.details:
        return ""
    from kdc.draw.drivers import CAPTION, drivers_figure

    return _figure(drivers_figure(**result.details["drivers"]), [CAPTION])


def _residuals(result: Result) -> str:
    if not result.residuals:
        return ""
    from kdc.draw.heatmap import caption, residual_figure

    position = {name: at for at, name in enumerate(result.nodes)}
    cells = sorted(result.residuals, key=lambda each: position.get(each.variable, 0))
    labels = {
        label: f"{label} ({', '.join(names)})"
        for label, names in result.targets.items()
        if names and label != "+".join(names)
    }
    cells = [replace(each, regime=labels.get(each.regime, each.regime)) for each in cells]
    meaning = (
        "A residual is how far a regime changes the mechanism of a variable that it does not "
        "target. Above zero, it points to a hidden cause, a further target or a batch effect."
    )
    return _figure(residual_figure(cells), [meaning, caption(cells)])


def _latents(result: Result) -> str:
    if not result.latents:
        pairs = "The bidirected edges above mark pairs with a hidden common cause."
        return f"<p>{pairs if result.bidirected else 'None is reported.'}</p>"
    rows = [
        [number, _flat(latent.children), _flat(latent.loadings) if latent.loadings else None]
        for number, latent in enumerate(result.latents, start=1)
    ]
    return _table(*text.filled(["hidden cause", "children", "loadings"], rows))


def _targets(result: Result) -> str:
    declared = result.settings.get("targets", {})
    rows = [
        [label, *(_flat(given.get(label)) for given in (declared, result.targets))]
        for label in {**declared, **result.targets}
        if label != result.settings.get("control")
    ]
    return _table(["regime", "declared", "used"], rows)


def _notes(result: Result) -> str:
    items = "".join(f"<li>{escape(note)}</li>" for note in result.notes)
    return items and f"<ul>{items}</ul>"


def _facts(facts: Mapping[str, Any]) -> str:
    rows = [[k.replace("_", " "), _flat(v)] for k, v in facts.items() if k not in SHOWN_ABOVE]
    return _table(["name", "value"], rows)


def _flat(value: Any, nested: bool = False) -> str:
    if isinstance(value, Mapping):
        items = [f"{key}: {_flat(item, True)}" for key, item in list(value.items())[:SHOWN_ITEMS]]
    elif isinstance(value, list | tuple):
        items = [_flat(item, True) for item in value[:SHOWN_ITEMS]]
    else:
        return cell(value)
    joined = ", ".join(items + ["..."] * (len(value) > SHOWN_ITEMS))
    return f"[{joined}]" if nested else joined or "none"


def _table(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    if not rows:
        return ""
    head = "".join(f"<th>{escape(title)}</th>" for title in header)
    lines = ("".join(f"<td>{escape(cell(value))}</td>" for value in row) for row in rows)
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="rows">{table}</div>'
