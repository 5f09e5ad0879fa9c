"""Doing without as many variables as possible."""

from collections.abc import Callable, Sequence

from kdc.core.graph.mixed import Nodes


def shrink(nodes: Sequence[str], suffices: Callable[[Nodes], bool]) -> Nodes:
    """A part of `nodes` that still suffices. Earlier ones go first, by halves where they can.

    The part is minimal if every superset of a sufficient set suffices.

    >>> sorted(shrink("abcdefgh", lambda kept: "c" in kept and not kept.isdisjoint("eg")))
    ['c', 'g']
    """
    kept, pending = Nodes(nodes), [nodes]
    while pending:
        batch = pending.pop()
        if suffices(fewer := kept.difference(batch)):
            kept = fewer
        elif middle := len(batch) // 2:
            pending += batch[middle:], batch[:middle]
    return kept
