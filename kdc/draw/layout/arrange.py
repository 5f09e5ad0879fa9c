"""From pictures to the places of their nodes and the routes of their edges, in inches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt

import numpy as np

from kdc.core.arrays import Floats
from kdc.draw.layout import layers
from kdc.draw.layout.routes import Router
from kdc.draw.picture import Link

NODE_GAP = 0.3
LANE = 0.18  # the width that an edge takes as it passes a row
ROW_GAP = 0.46
MAX_ROW_GAP = 1.5
MARGIN = 0.08


@dataclass(frozen=True, eq=False)
class Layout:
    centres: Mapping[str, Floats]
    sizes: Mapping[str, Floats]
    routes: Mapping[tuple[frozenset[str], bool], tuple[str, Floats]]
    """For each track, the node at which its points start, and the points."""
    width: float
    height: float

    def course(self, link: Link) -> Floats:
        """Points from the link's source to its target."""
        first, points = self.routes[link.track]
        return points if first == link.source else points[::-1]


def lay_out(sizes: Mapping[str, Floats], links: Sequence[Link]) -> Layout:
    """Nodes without edges stand in rows of their own at the bottom."""
    tracks = list({link.track: link for link in reversed(links)}.values())[::-1]
    linked = {name for link in tracks for name in (link.source, link.target)}
    names = sorted(sizes, key=lambda name: name not in linked)
    boxes = np.array([sizes[name] for name in names]).reshape(-1, 2)
    pairs = [(names.index(link.source), names.index(link.target)) for link in tracks]
    points, ways = _place(boxes[: len(linked)], pairs, tracks) if tracks else (boxes[:0], [])
    centres = np.vstack([points[: len(linked)], _shelve(boxes[len(linked) :], points, boxes)])
    router, routed = Router(centres, boxes), {}
    for at in sorted(range(len(ways)), key=lambda at: (tracks[at].bidirected, len(ways[at]))):
        way = ways[at]
        routed[at] = router.route(points[way], [way[0], way[-1]], tracks[at].marks)
    courses = [routed[at] for at in range(len(ways))]
    extent = np.vstack([centres - boxes / 2, centres + boxes / 2, *courses] if names else [[0, 0]])
    corner = extent.min(axis=0) - MARGIN
    routes = {
        link.track: (names[way[0]], course - corner)
        for link, way, course in zip(tracks, ways, courses, strict=True)
    }
    width, height = (extent.max(axis=0) + MARGIN - corner).tolist()
    return Layout(dict(zip(names, centres - corner, strict=True)), sizes, routes, width, height)


def _place(
    boxes: Floats, pairs: list[layers.Pair], tracks: list[Link]
) -> tuple[Floats, list[list[int]]]:
    """The positions of the nodes, then of the waypoints; and each edge's way down through them."""
    kinds: dict[str, list[layers.Pair]] = {"arrow": [], "loose": [], "arc": []}
    for pair, link in zip(pairs, tracks, strict=True):
        kind = "arc" if link.bidirected else "arrow" if link.marks[-1] == ">" else "loose"
        kinds[kind].append(pair)
    level, ways = layers.levels(len(boxes), *kinds.values()), []
    for pair in pairs:
        upper, lower = sorted(pair, key=level.__getitem__)
        between = range(level[upper] + 1, level[lower])
        ways.append([upper, *range(len(level), len(level) + len(between)), lower])
        level += between
    segments = [segment for way in ways for segment in pairwise(way)]
    widths = [*(boxes[:, 0] + NODE_GAP), *[LANE] * (len(level) - len(boxes))]
    x = np.array(layers.spread(layers.ordered(level, segments), widths, segments))
    gaps = np.full(max(level) + 1, ROW_GAP)
    for upper, lower in segments:  # a shallow edge is hard to follow, so wide spans get more room
        if level[upper] < level[lower]:
            wanted = min(MAX_ROW_GAP, abs(x[upper] - x[lower]) / 3)
            gaps[level[lower]] = max(gaps[level[lower]], wanted)
    y = -np.cumsum(gaps + boxes[:, 1].max())[level]
    return np.column_stack([x, y]), ways


def _shelve(boxes: Floats, above: Floats, every: Floats) -> Floats:
    if not len(boxes):
        return boxes
    pitch = np.array([boxes[:, 0].max(), every[:, 1].max()]) + NODE_GAP / 2
    low, high = (above.min(axis=0), above.max(axis=0)) if len(above) else np.zeros((2, 2))
    across = min(len(boxes), int(max((high[0] - low[0]) / pitch[0], sqrt(2 * len(boxes)))) + 1)
    row, column = np.divmod(np.arange(len(boxes)), across)
    x = (low[0] + high[0]) / 2 + (column - (across - 1) / 2) * pitch[0]
    return np.column_stack([x, low[1] - ROW_GAP - (row + 1) * pitch[1]])
