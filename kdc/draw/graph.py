"""The picture of a causal graph."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from matplotlib.text import Text

from kdc.core.arrays import Floats
from kdc.core.errors import InputError
from kdc.draw.figures import FONT_POINTS, INK, MUTED, ORANGE, RED, new_figure, plain, text_width
from kdc.draw.layout.arrange import Layout, lay_out
from kdc.draw.picture import Link, Picture

__all__ = ["Layout", "Link", "Picture", "arrange", "draw_graph", "graph_figure"]

MAX_NODES, MAX_LINKS = 300, 800  # past these, nobody can follow an edge
LINE_LETTERS, MAX_LINES = 16, 4
NODE_HEIGHT, LINE_HEIGHT, PADDING = 0.34, 0.17, 0.11  # inches
HEAD_LENGTH, HEAD_WIDTH, RING = 0.1, 0.07, 0.033
TITLE_HEIGHT = 0.35
COLOURS = {"doubtful": MUTED, "wrong": RED, "missed": "#b9c1ca"}


def arrange(*pictures: Picture) -> Layout:
    """One layout for all these pictures. Where they disagree on a direction, the first wins."""
    names = dict.fromkeys(name for picture in pictures for name in picture.nodes)
    links = [link for picture in pictures for link in picture.links]
    if len(names) > MAX_NODES or len(tracks := {link.track for link in links}) > MAX_LINKS:
        size = f"{len(names):,} nodes" if len(names) > MAX_NODES else f"{len(tracks):,} edges"
        raise InputError(
            f"A graph of {size} is too large to draw; the limits are {MAX_NODES} nodes "
            f"and {MAX_LINKS} edges."
        )
    return lay_out({name: _size(_label(name)) for name in names}, links)


def graph_figure(picture: Picture, title: str | None = None) -> Figure:
    layout = arrange(picture)
    width = max(layout.width, 0.1 * len(title or ""))
    figure = new_figure(width + 0.1, layout.height + 0.1 + TITLE_HEIGHT * bool(title))
    axes = figure.add_subplot()
    draw_graph(axes, picture, layout)
    if title:
        axes.set_title(plain(title), color=INK)
    return figure


def draw_graph(axes: Axes, picture: Picture, layout: Layout | None = None) -> None:
    """The picture fills the axes, and its labels scale with it."""
    layout = layout or arrange(picture)
    axes.set(xlim=(0, layout.width), ylim=(0, layout.height), aspect="equal")
    axes.set_axis_off()
    for link in sorted(picture.links, key=lambda link: link.style != "missed"):
        _draw_link(axes, link, layout.course(link))
    for name in picture.nodes:
        centre, size, hidden = layout.centres[name], layout.sizes[name], name in picture.hidden
        box = Polygon(
            centre + _outline(size),
            facecolor="#fdf3ea" if hidden else "#e3eefa" if name in picture.targeted else "white",
            edgecolor=ORANGE if hidden else INK,
            linestyle=(0, (3, 2)) if hidden else "solid",
            linewidth=0.9,
            zorder=3,
        )
        axes.add_artist(box)
        text = plain(_label(name))
        axes.add_artist(
            _Label(centre[0], centre[1], text, color=INK, ha="center", va="center", zorder=4)
        )


class _Label(Text):
    """Text whose size is fixed in the units of the data, as that of its node is."""

    def draw(self, renderer: RendererBase) -> None:
        origin, unit = self.get_transform().transform([(0, 0), (1, 0)])
        self.set_fontsize(FONT_POINTS * (unit - origin)[0] / renderer.points_to_pixels(72))
        super().draw(renderer)

    def get_in_layout(self) -> bool:
        return False


def _label(name: str) -> str:
    return fill(name, LINE_LETTERS, max_lines=MAX_LINES, placeholder="\N{HORIZONTAL ELLIPSIS}")


def _size(label: str) -> Floats:
    lines = label.split("\n")
    height = NODE_HEIGHT + LINE_HEIGHT * (len(lines) - 1)
    width = max(map(text_width, lines)) + 2 * PADDING * height / NODE_HEIGHT
    return np.array([max(height, width), height])


def _outline(size: Floats) -> Floats:
    """A box with round ends."""
    turn = np.linspace(-np.pi / 2, np.pi / 2, 24)
    right = size[1] / 2 * np.column_stack([np.cos(turn), np.sin(turn)])
    right[:, 0] += (size[0] - size[1]) / 2
    return np.vstack([right, -right])


def _draw_link(axes: Axes, link: Link, course: Floats) -> None:
    colour = COLOURS.get(link.style, ORANGE if link.bidirected else INK)
    for mark in (link.marks[0], link.marks[-1]):
        course = _draw_mark(axes, mark, course, colour)[::-1]
    dashes = (0, (4, 2)) if link.bidirected else (0, (1, 1.6)) if link.style == "missed" else "-"
    width = 1.1 if link.weight is None else 0.55 + 1.15 * min(1, abs(link.weight))
    axes.plot(*course.T, color=colour, linestyle=dashes, linewidth=width, solid_capstyle="butt")


def _draw_mark(axes: Axes, mark: str, course: Floats, colour: str) -> Floats:
    """Draw the mark at the start of the course, and return the part that it leaves free."""
    if mark == "-":
        return course
    tip, reach = course[0], 2 * RING if mark == "o" else 0.8 * HEAD_LENGTH
    rest = course[np.argmax(np.hypot(*(course - tip).T) >= reach) :]
    along = (rest[0] - tip) / np.hypot(*(rest[0] - tip))
    if mark == "o":
        ring = Circle(tuple(tip + RING * along), RING, fc="white", ec=colour, lw=0.9, zorder=2.5)
        axes.add_artist(ring)
    else:
        base, across = tip + HEAD_LENGTH * along, HEAD_WIDTH / 2 * np.array([-along[1], along[0]])
        corners = [tip, base + across, tip + reach * along, base - across]
        axes.add_artist(Polygon(corners, color=colour, linewidth=0.3, zorder=2.5))
    return np.vstack([tip + reach * along, rest])
