"""The skeleton by sets of neighbours, of growing size (Spirtes and Glymour).

The neighbours are fixed before each size begins (Colombo and Maathuis), and the data decide which
set is tried first. So the order of the variables changes nothing.
"""

from collections.abc import Iterator
from itertools import chain, combinations, count

from kdc.discovery.constraint.search import Given, Search, subsets


def find_adjacencies(search: Search) -> None:
    pairs = [pair for pair in combinations(search.variables, 2) if search.possible[pair]]
    search.weigh([(a, b, ()) for a, b in pairs if not search.required[a, b]], "Testing each pair")
    search.join(pair for pair in pairs if pair in search.weakest or search.required[pair])
    for size in count(1):
        candidates = {
            (a, b): _sets_of_size(search, a, b, pools, size)
            for a, b in search.open_edges()
            if max(len(search.neighbours[a]), len(search.neighbours[b])) > size
            and (pools := [pool for pool in separating_pools(search, a, b) if len(pool) >= size])
        }
        search.separate(candidates, f"Testing edges given sets of {size}")
        if not candidates or search.budget.exhausted:
            return


def attach_contexts(search: Search) -> None:
    """Join each context to the variables whose mechanism changes with it.

    A context has no causes, so if anything screens a variable from it, some of its parents do.
    """
    pairs = [(node, context) for context in search.contexts for node in search.variables]
    candidates = {
        (node, context): subsets(search.ranked(node, context, _possible_parents(search, node)))
        for node, context in pairs
        if not search.required[node, context]
    }
    separated = search.separate(candidates, "Testing which mechanisms change")
    search.join(
        pair
        for pair in pairs
        if search.required[pair] or (pair in search.weakest and pair not in separated)
    )


def separating_pools(search: Search, a: int, b: int) -> list[list[int]]:
    """The lists of neighbours in which to look for a set that separates the pair."""
    if search.hidden_causes:
        return [search.ranked(a, b, _variables_beside(search, node)) for node in (a, b)]
    return [
        search.ranked(a, b, _possible_parents(search, node))
        for node, other in ((a, b), (b, a))
        if not search.constraints.precedes[node, other]
    ]


def _variables_beside(search: Search, node: int) -> list[int]:
    return list(search.neighbours[node].difference(search.contexts))


def _possible_parents(search: Search, node: int) -> list[int]:
    allowed = search.constraints.allowed[:, node]
    return [other for other in _variables_beside(search, node) if allowed[other]]


def _sets_of_size(
    search: Search, a: int, b: int, pools: list[list[int]], size: int
) -> Iterator[Given]:
    pools.sort(key=lambda pool: -sum(search.promise(a, b, node) for node in pool[:size]))
    return chain.from_iterable(combinations(pool, size) for pool in pools)
