"""The course of an edge: a simple curve that touches no other node, and few other edges."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product

import numpy as np

from kdc.core.arrays import Floats

CLEARANCE = 0.055  # inches between an edge and a node that it passes
STEP = 0.012  # inches between the points of a route
BENDS = (0.09, 0.16, 0.24, 0.34)  # the height of an arc, as a share of its chord
ARCH = 0.2  # an arch along a row is this high, times the root of its span in inches
CELL = 0.03  # edges in neighbouring squares of this side look as if they touch
DETOUR = 1 / 3  # an inch of detour is as bad as this many inches spent on top of other edges
TIP_GAP, TIP_COST = 0.09, 0.5  # ends closer than this hide each other's marks, at this cost
BEND_COST = 0.04  # in inches on top of other edges: what the next bend in the list must save


def distance(points: Floats, centres: Floats, sizes: Floats) -> Floats:
    """`[point, node]`: how far outside the node, a box with round ends, the point lies."""
    radius = sizes.min(axis=1) / 2
    beyond = np.maximum(np.abs(points[:, None] - centres) - (sizes / 2 - radius[:, None]), 0)
    return np.asarray(np.hypot(beyond[..., 0], beyond[..., 1]) - radius)


@dataclass
class Router:
    """Routes edges one by one, each aware of those before it."""

    centres: Floats
    sizes: Floats
    taken: set[complex] = field(default_factory=set)
    heads: list[Floats] = field(default_factory=list)

    def route(self, way: Floats, ends: list[int], marks: str) -> Floats:
        """Points from rim to rim. `way` runs from centre to centre, down through the rows."""
        curved = marks == "<->"
        rim = np.array([0, self.sizes[:, 1].max() / 2 + CLEARANCE])
        best, least = None, np.inf
        for rank, course in _curves(way, curved, rim):
            cost = BEND_COST * rank + DETOUR * np.hypot(*np.diff(course, axis=0).T).sum()
            if cost < least and self._is_clear(course, ends):
                course = self._outside(course, ends)
                cost += CELL * len(_squares(course) & self.taken) + TIP_COST * self._clashes(course)
                best, least = (course, cost) if cost < least else (best, least)
        if best is None:
            best = self._outside(_along_gaps(way, rim), ends)
        around = [complex(x, y) for x, y in product((-1, 0, 1), repeat=2)]
        self.taken.update(square + step for square in _squares(best) for step in around)
        self.heads += [best[0], best[-1]] if marks[0] != "-" else [best[-1]]
        return best

    def _clashes(self, course: Floats) -> float:
        """How far the ends of the course overlap the marks that are there."""
        offsets = np.reshape(self.heads, (-1, 1, 2)) - course[[0, -1]]
        return float((1 - np.linalg.norm(offsets, axis=-1) / TIP_GAP).clip(0).sum() * 2)

    def _is_clear(self, course: Floats, ends: list[int]) -> bool:
        reach = self.sizes / 2 + CLEARANCE
        near = (self.centres + reach > course.min(axis=0)) & (self.centres - reach < course.max(0))
        others = near.all(axis=1)
        others[ends] = False
        gaps = distance(course[::3], self.centres[others], self.sizes[others])
        return bool(gaps.min(initial=np.inf) > CLEARANCE)

    def _outside(self, course: Floats, ends: list[int]) -> Floats:
        outside = distance(course, self.centres[ends], self.sizes[ends]).min(axis=1) > STEP
        return np.asarray(course[outside])


def _squares(course: Floats) -> set[complex]:
    return set((np.round(course / CELL) @ [1, 1j]).tolist())


def _curves(way: Floats, curved: bool, rim: Floats) -> Iterator[tuple[float, Floats]]:
    """Each with its rank, from 0 for a straight line."""
    start, end = way[0], way[-1]
    chord = end - start
    normal, middle = np.array([-chord[1], chord[0]]), (start + end) / 2
    if not curved:
        yield 0, _bezier(start, end)
    for (rank, bend), side in product(list(enumerate(BENDS, 1))[curved:], (1, -1)):
        yield rank, _bezier(start, middle + 2 * side * bend * normal, end)
    if len(way) > 2:
        yield len(BENDS) / 2, _through(way)
        for side, push in product((1, -1), (1, 2)):
            aside = np.array([side * push * rim[1], 0])
            yield len(BENDS), _bezier(start, *(way[1:-1] + aside), end)
    elif chord[1] == 0:
        for side in (1, -1):
            lift = side * (rim + np.array([0, ARCH * np.sqrt(abs(chord[0]))])) * 4 / 3
            yield len(BENDS), _bezier(start, start + lift, end + lift, end)


def _along_gaps(way: Floats, rim: Floats) -> Floats:
    """Always clear, because it moves sideways only between the rows."""
    start, end = way[0], way[-1]
    if start[1] == end[1]:
        over = _bezier(start + rim, start + 2 * rim, end + 2 * rim, end + rim)
        return np.vstack([_bezier(start, start + rim), over, _bezier(end + rim, end)])
    corners = [start, *(p for a, b in pairwise(way) for p in (a - rim, b + rim)), end]
    halves = [np.array([0, (b[1] - a[1]) / 2]) for a, b in pairwise(corners)]
    pieces = zip(pairwise(corners), halves, strict=True)
    return np.vstack([_bezier(a, a + half, b - half, b) for (a, b), half in pieces])


def _bezier(*controls: Floats) -> Floats:
    length = sum(float(np.hypot(*(b - a))) for a, b in pairwise(controls))
    share = np.linspace(0, 1, int(length / STEP) + 2)[:, None]
    points = np.array(controls)[:, None]
    while len(points) > 1:
        points = (1 - share) * points[:-1] + share * points[1:]
    return np.asarray(points[0])


def _through(way: Floats) -> Floats:
    """A Catmull-Rom spline."""
    slopes = np.gradient(way, axis=0) / 3
    pieces = zip(pairwise(way), pairwise(slopes), strict=True)
    return np.vstack([_bezier(a, a + out, b - into, b) for (a, b), (out, into) in pieces])
