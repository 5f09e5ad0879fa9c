"""Where the boxes and wires of a string diagram go, in inches, from left to right.

A wire keeps one lane until its last reader, and forks where a box reads it on the way.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, combinations

from kdc.core.model.diagrams import Diagram
from kdc.draw.layout import layers

Point = tuple[float, float]
LANE, BOX_HEIGHT, PORT_PITCH, BOX_GAP = 0.2, 0.32, 0.13, 0.18
STUB = 0.14  # the straight part between a column and the point where its wires fork
MIN_GAP, MAX_GAP, CROSSING = 0.36, 1.5, 0.15
NUDGE, SQUEEZE = 0.25, 0.04  # how far a wire may move, and close up, in order to run straight


@dataclass
class Stop:
    """A box, an end of the diagram, or a wire on its way through a column."""

    column: int
    reads: list[int]
    writes: list[int]
    size: Point = (0.0, 0.0)
    centre: Point = (0.0, 0.0)

    def port(self, side: int, at: int) -> Point:
        """The side is -1 for inputs and 1 for outputs."""
        count = len(self.reads if side < 0 else self.writes)
        pitch = self.size[1] / count
        x, y = self.centre
        return x + side * self.size[0] / 2, y + pitch * (at - (count - 1) / 2)


@dataclass
class Piece:
    """One wire between two columns: from a port to a fork, and from there to its readers."""

    wire: int
    start: Point
    fork: Point
    ends: list[Point] = field(default_factory=list)
    arrival: float = 0.0
    """Where the next column begins. From there each branch runs straight to its port."""


@dataclass
class Wiring:
    inputs: list[Stop]
    boxes: list[Stop]
    outputs: list[Stop]
    pieces: list[Piece]


def lay_out(diagram: Diagram, widths: Sequence[float], stub: float, ordered: bool) -> Wiring:
    """`widths` are those of the boxes. Unless `ordered`, ports and ends may change places."""
    inputs, boxes, outputs = _stops(diagram, widths)
    stops = [*inputs, *boxes, *outputs]
    stops += _lanes(stops)
    writer = {(stop.column, wire): at for at, stop in enumerate(stops) for wire in stop.writes}
    segments = [
        (writer[stop.column - 1, wire], at) for at, stop in enumerate(stops) for wire in stop.reads
    ]
    columns = layers.ordered([stop.column for stop in stops], segments)
    if ordered:
        columns = _pinned(columns, stops, writer)
    heights = [stop.size[1] + BOX_GAP if stop.size[1] else LANE for stop in stops]
    across = layers.spread(columns, heights, segments)
    _straighten(columns, heights, segments, across)
    gaps = [
        _gap([(across[a], across[b]) for a, b in segments if stops[a].column == column])
        for column in range(len(columns))
    ]
    spans = [max((stops[at].size[0] for at in column), default=0) for column in columns]
    stubs = [max(STUB, stub)] * len(columns)
    edges = [0, *accumulate(map(sum, zip(spans, stubs, gaps, strict=True)))]
    for stop, y in zip(stops, across, strict=True):
        stop.centre = edges[stop.column] + spans[stop.column] / 2, y
    pieces = {}
    for stop in stops:
        for at, wire in enumerate(stop.writes):
            start, fork = stop.port(1, at), edges[stop.column + 1] - gaps[stop.column]
            pieces[stop.column, wire] = Piece(
                wire, start, (fork, start[1]), [], edges[stop.column + 1]
            )
    for stop in stops:
        feeding = [pieces[stop.column - 1, wire] for wire in stop.reads]
        for at, piece in enumerate(
            feeding if ordered else sorted(feeding, key=lambda p: p.fork[1])
        ):
            piece.ends.append(stop.port(-1, at))
    return Wiring(inputs, boxes, outputs, list(pieces.values()))


def _straighten(
    columns: layers.Rows, heights: Sequence[float], segments: Sequence[layers.Pair], y: list[float]
) -> None:
    """What has one wire coming in lines up with it, where that takes only a small move."""
    feeders = Counter(right for _, right in segments)
    level = {right: left for left, right in segments if feeders[right] == 1}
    for column in columns:
        for rank in [*range(len(column)), *reversed(range(len(column)))]:
            at = column[rank]
            wish = y[level.get(at, at)]
            sides = [(other, 1) for other in column[:rank][-1:]]
            sides += [(other, -1) for other in column[rank + 1 :][:1]]
            if abs(wish - y[at]) < NUDGE and all(
                side * (wish - y[other]) >= (heights[at] + heights[other]) / 2 - SQUEEZE
                for other, side in sides
            ):
                y[at] = wish


def _gap(wires: Sequence[Point]) -> float:
    """Wires, given by their heights on both sides, need room if they are steep or cross."""
    steepest = max((abs(start - end) for start, end in wires), default=0)
    crossings = sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in combinations(wires, 2))
    return min(MAX_GAP, max(MIN_GAP, steepest / 2) + CROSSING * crossings**0.5)


def _stops(diagram: Diagram, widths: Sequence[float]) -> tuple[list[Stop], list[Stop], list[Stop]]:
    steps = list(diagram.steps())
    source = {wire: at for at, (_, wires) in enumerate(steps) for wire in wires}
    arrows = [
        (source[w], at) for at, (box, _) in enumerate(steps) for w in box.inputs if w in source
    ]
    levels = layers.levels(len(steps), arrows, [], []) if arrows else [0] * len(steps)
    first = int(bool(diagram.domain))
    boxes = []
    for (box, wires), level, width in zip(steps, levels, widths, strict=True):
        height = max(BOX_HEIGHT, PORT_PITCH * max(len(box.inputs), len(wires)))
        boxes.append(Stop(first + level, list(box.inputs), list(wires), (width, height)))
    last = first + max(levels, default=-1) + 1
    inputs = [Stop(0, [], [wire]) for wire in range(len(diagram.domain))]
    return inputs, boxes, [Stop(last, [wire], []) for wire in diagram.outputs]


def _lanes(stops: Sequence[Stop]) -> list[Stop]:
    last = Counter[int]()
    for stop in stops:
        last |= Counter(dict.fromkeys(stop.reads, stop.column))
    return [
        Stop(column, [wire], [wire])
        for stop in stops
        for wire in stop.writes
        for column in range(stop.column + 1, last[wire])
    ]


def _pinned(
    columns: layers.Rows, stops: list[Stop], writer: dict[tuple[int, int], int]
) -> layers.Rows:
    """The ends in their own order, with the rest upside down if that crosses fewer wires."""
    place = {at: rank for column in columns for rank, at in enumerate(column)}
    sequences = [[writer[stop.column - 1, wire] for wire in stop.reads] for stop in stops]
    ends = [
        column
        for column in (columns[0], columns[-1])
        if not any(stops[at].size[0] for at in column)
    ]
    pairs = [pair for each in [*sequences, *map(sorted, ends)] for pair in combinations(each, 2)]
    step = -1 if sum(place[a] > place[b] for a, b in pairs) > len(pairs) / 2 else 1
    return [sorted(column) if column in ends else column[::step] for column in columns]
