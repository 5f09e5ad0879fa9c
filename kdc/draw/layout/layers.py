"""Which row each node stands in, in which order, and how far along.

This is Sugiyama's scheme. Nodes are numbers. An edge that spans several rows is given a waypoint
in each row between its ends, which takes part in the ordering and keeps a gap open.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from random import Random
from statistics import fmean

import numpy as np
from scipy.optimize import linprog

from kdc.core.graph.mixed import reachable

Pair = tuple[int, int]
Rows = list[list[int]]

SWEEPS = 6
EFFORT = 4_000  # restarts times segments: many restarts for a small graph, one for a large one
MAX_RESTARTS = 24
SETTLING_ROUNDS = 60
ARC_WEIGHT = 0.3  # a long arc matters less than a long arrow
LIFT = 1e-4  # where nothing else decides, a node goes up


def levels(
    count: int, arrows: Sequence[Pair], loose: Sequence[Pair], arcs: Sequence[Pair]
) -> list[int]:
    """The rows that make the edges shortest, by a linear programme whose corners are whole.

    Arrows point down, unless that would close a cycle. Loose edges run down either way.
    """
    children: list[set[int]] = [set() for _ in range(count)]
    for upper, lower in [*arrows, *loose]:
        if upper in reachable([lower], children.__getitem__):
            upper, lower = lower, upper
        children[upper].add(lower)
    unit = np.eye(count + len(arcs))  # a row number for each node, then a span for each arc
    drops = [unit[lower] - unit[upper] for upper in range(count) for lower in children[upper]]
    spans = [
        unit[count + at] + sign * (unit[a] - unit[b])
        for at, (a, b) in enumerate(arcs)
        for sign in (1, -1)
    ]
    cost = sum(drops) + np.repeat([LIFT, ARC_WEIGHT], [count, len(arcs)])
    least = np.repeat([1, 0], [len(drops), len(spans)])
    level = linprog(cost, -np.array(drops + spans), -least).x[:count].round()
    return list(np.unique(level, return_inverse=True)[1].tolist())


def ordered(level: Sequence[int], segments: Sequence[Pair]) -> Rows:
    """The rows, each in the order with the fewest crossings that was found."""
    beside = _neighbours(len(level), segments)
    above = [[other for other in near if level[other] < level[n]] for n, near in enumerate(beside)]
    below = [[other for other in near if level[other] > level[n]] for n, near in enumerate(beside)]
    flat = [[other for other in near if level[other] == level[n]] for n, near in enumerate(beside)]
    rows = [[n for n, own in enumerate(level) if own == row] for row in range(max(level) + 1)]
    shuffler, best, least = Random(0), rows, float("inf")
    for _ in range(max(1, min(MAX_RESTARTS, EFFORT // (len(segments) + 1)))):
        place = {node: at for row in rows for at, node in enumerate(row)}
        for sweep in range(SWEEPS):
            towards = below if sweep % 2 else above
            for row in rows[:: -1 if sweep % 2 else 1]:
                row.sort(key=lambda n: fmean(place[m] for m in towards[n] + flat[n] or [n]))
                place.update((node, at) for at, node in enumerate(row))
            for row in rows:
                _swap_neighbours(row, place, (above, below), flat)
            if (cost := _crossings(rows, place, below, flat)) < least:
                best, least = [row.copy() for row in rows], cost
        if least == 0:
            break
        for row in rows:
            shuffler.shuffle(row)
    return best


def _neighbours(count: int, segments: Sequence[Pair]) -> Rows:
    beside: Rows = [[] for _ in range(count)]
    for first, second in segments:
        beside[first].append(second)
        beside[second].append(first)
    return beside


def _swap_neighbours(
    row: list[int], place: dict[int, int], sides: Sequence[Rows], flat: Rows
) -> None:
    def cost(left: int, right: int) -> int:
        crossed = sum(
            place[a] > place[b] for side in sides for a in side[left] for b in side[right]
        )
        end = max(place[left], place[right])
        stretched = sum(place[other] > end for other in flat[left])
        return crossed + stretched + sum(place[other] < end - 1 for other in flat[right])

    for at in [*range(len(row) - 1), *reversed(range(len(row) - 1))]:
        left, right = row[at : at + 2]
        if cost(right, left) < cost(left, right):
            row[at : at + 2] = right, left
            place[right], place[left] = at, at + 1


def _crossings(rows: Rows, place: dict[int, int], below: Rows, flat: Rows) -> float:
    """An arc within a row counts for each node that it jumps."""
    total = 0.0
    for row in rows:
        ends = [end for node in row for end in sorted(place[other] for other in below[node])]
        total += sum(earlier > end for at, end in enumerate(ends) for earlier in ends[:at])
        total += (
            sum(abs(place[node] - place[other]) - 1 for node in row for other in flat[node]) / 2
        )
    return total


def spread(rows: Rows, widths: Sequence[float], segments: Sequence[Pair]) -> list[float]:
    """Each node as near the mean of its neighbours as the order and the widths allow."""
    beside, x = _neighbours(len(widths), segments), [0.0] * len(widths)
    packed = [[0, *accumulate((widths[a] + widths[b]) / 2 for a, b in pairwise(r))] for r in rows]
    for sweep in range(SETTLING_ROUNDS):
        for row, offsets in list(zip(rows, packed, strict=True))[:: -1 if sweep % 2 else 1]:
            wishes = [fmean(x[other] for other in beside[n] or [n]) if sweep else 0 for n in row]
            shifts = _ascending([wish - at for wish, at in zip(wishes, offsets, strict=True)])
            for node, offset, shift in zip(row, offsets, shifts, strict=True):
                x[node] = offset + shift
    return x


def _ascending(values: Sequence[float]) -> list[float]:
    """The nearest sequence that never falls, by pooling adjacent violators."""
    pools: list[list[float]] = []
    for value in values:
        pool = [value]
        while pools and fmean(pools[-1]) > fmean(pool):
            pool = pools.pop() + pool
        pools.append(pool)
    return [fmean(pool) for pool in pools for _ in pool]
