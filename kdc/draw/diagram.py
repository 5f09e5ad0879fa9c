"""The picture of a string diagram. It reads from left to right, as `>>` does."""

from collections.abc import Sequence, Set

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from kdc.core.errors import InputError
from kdc.core.model.diagrams import Diagram, Inverse, Operation
from kdc.core.model.models import Model
from kdc.draw.diagram_layout import STUB, Piece, Stop, Wiring, lay_out
from kdc.draw.figures import FONT_POINTS, INK, MUTED, ORANGE, new_figure, plain, text_width

MAX_WIRES = 120  # past this, nobody can follow one
LONGEST_LABEL = 28
SMALL = 0.7  # the size of a wire's type, against that of a box's name
PADDING, MARGIN, NOSE = 0.1, 0.15, 0.12
FILLS = {"hidden": "#fdf3ea", "targeted": "#e3eefa", "deterministic": "#eceff2", "random": "white"}


def model_figure(model: Model, targeted: Set[str] = frozenset()) -> Figure:
    """A box for each variable. The wires of visible ones leave on the right."""
    hidden = {model.position(name) for name in model.latents}
    marked = {model.position(name): "targeted" for name in targeted}
    return _figure(model.state(), model.visible, marked | dict.fromkeys(hidden, "hidden"))


def diagram_figure(diagram: Diagram) -> Figure:
    """Wires are labelled with their spaces, and a deterministic box is grey."""
    return _figure(diagram, None, {})


def _figure(diagram: Diagram, names: Sequence[str] | None, kinds: dict[int, str]) -> Figure:
    if not 0 < (count := max(len(diagram.wires), len(diagram.outputs))) <= MAX_WIRES:
        raise InputError(f"A string diagram is drawn with 1 to {MAX_WIRES} wires, not {count:,}.")
    labels = [_short(_name(box.operation)) for box in diagram.boxes]
    widths = [max(0.3, text_width(label) + 2 * PADDING) for label in labels]
    types = [_short(space.name) for space in diagram.wires] if names is None else []
    stub = max((SMALL * text_width(label) + STUB for label in types), default=0)
    wiring = lay_out(diagram, widths, stub, ordered=names is None)
    ends = list(map(_short, names or ()))
    figure, axes = _canvas(wiring, max(map(text_width, ends), default=0))
    hidden = {
        wire for at, kind in kinds.items() if kind == "hidden" for wire in wiring.boxes[at].writes
    }
    for layer, piece in enumerate(wiring.pieces):
        _draw_piece(
            axes, piece, ORANGE if piece.wire in hidden else INK, layer / len(wiring.pieces)
        )
    for at, (stop, box) in enumerate(zip(wiring.boxes, diagram.boxes, strict=True)):
        plain_kind = "deterministic" if box.operation.deterministic else "random"
        _draw_box(axes, stop, labels[at], kinds.get(at, plain_kind))
    for stop in [*wiring.inputs, *wiring.boxes] if types else []:
        for at, wire in enumerate(stop.writes):
            x, y = stop.port(1, at)
            axes.text(
                x + 0.04,
                y - 0.04,
                plain(types[wire]),
                size=SMALL * FONT_POINTS,
                color=MUTED,
                zorder=4,
            )
    for stop, label in zip(wiring.outputs, ends, strict=False):
        x, y = stop.centre
        axes.text(x + 0.06, y, plain(label), size=FONT_POINTS, color=INK, va="center")
    return figure


def _name(operation: Operation) -> str:
    if isinstance(operation, Inverse):
        return f"ran({operation.kernel.name or '…'}, {operation.prior.name or '…'})"
    return operation.name


def _short(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"


def _canvas(wiring: Wiring, room: float) -> tuple[Figure, Axes]:
    """Axes in inches, with `room` on the right."""
    corners = [
        np.add(box.centre, np.multiply(box.size, side))
        for box in wiring.boxes
        for side in (-0.5, 0.5)
    ]
    points = np.array([*corners, *(at for p in wiring.pieces for at in (p.start, p.fork, *p.ends))])
    left, top = points.min(axis=0) - (MARGIN + NOSE, MARGIN + 0.05)
    right, bottom = points.max(axis=0) + MARGIN + np.array([room, 0])
    figure = new_figure(right - left, bottom - top)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    return figure, axes


def _draw_piece(axes: Axes, piece: Piece, colour: str, layer: float) -> None:
    """A dot copies the wire, and a bar discards it. A pale rim shows which wire crosses which."""
    x, y = piece.fork
    middle = (x + piece.arrival) / 2
    points, codes = [piece.start, piece.fork], [Path.MOVETO, Path.LINETO]
    for end in piece.ends:
        points += [piece.fork, (middle, y), (middle, end[1]), (piece.arrival, end[1]), end]
        codes += [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO]
    wire = PathPatch(
        Path(points, codes), fill=False, edgecolor=colour, linewidth=1.1, zorder=1 + layer
    )
    wire.set(capstyle="projecting", snap=False)
    wire.set_path_effects([withStroke(linewidth=3.4, foreground="white", capstyle="butt")])
    axes.add_artist(wire)
    if len(piece.ends) > 1:
        axes.plot(x, y, "o", color=colour, markersize=4.5, zorder=3)
    for step, reach in enumerate((0.07, 0.045, 0.02) if not piece.ends else ()):
        axes.plot([x + 0.03 * step] * 2, [y - reach, y + reach], color=colour, linewidth=1.1)


def _draw_box(axes: Axes, stop: Stop, label: str, kind: str) -> None:
    """A state, which has no inputs, comes to a point on the left."""
    (x, y), (half_width, half_height) = stop.centre, np.divide(stop.size, 2)
    left, right, top, bottom = x - half_width, x + half_width, y - half_height, y + half_height
    nose = [] if stop.reads else [(left - NOSE, y)]
    outline = [(left, top), (right, top), (right, bottom), (left, bottom), *nose]
    edge = ORANGE if kind == "hidden" else INK
    axes.add_artist(
        Polygon(outline, facecolor=FILLS[kind], edgecolor=edge, linewidth=0.9, zorder=3)
    )
    axes.text(x, y, plain(label), size=FONT_POINTS, color=INK, ha="center", va="center", zorder=4)
