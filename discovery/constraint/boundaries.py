"""Markov boundaries: for each variable, the least set that screens it from all the others."""

from itertools import combinations

from kdc.discovery.constraint.search import Finding, Search

STEP = "Finding Markov boundaries"
FALSE_MEMBERS = 0.1  # expected in a boundary among many variables; each doubles its search
LENIENCY = 3  # times alpha. A test given all the rest is the weakest, and members are tested again


def find_boundaries(search: Search) -> list[set[int]]:
    """Also starts the skeleton, with the pairs inside a boundary that nothing has separated."""
    count = len(search.variables)
    level = max(FALSE_MEMBERS, 1 / count) / count
    search.thrifty = search.test.affords(search.variables)
    if search.thrifty:
        boundaries = _from_precision(search, min(level, LENIENCY * search.alpha))
    else:
        boundaries = _grow_and_shrink(search, min(level, search.alpha))
    for a, b in combinations(search.variables, 2):
        if b in boundaries[a] or a in boundaries[b] or search.required[a, b]:
            boundaries[a].add(b)
            boundaries[b].add(a)
            if search.possible[a, b] and (a, b) not in search.separators:
                search.join([(a, b)])
        elif (a, b) in search.weakest and (a, b) not in search.separators:
            search.separators[a, b] = search.weakest[a, b]
    return boundaries


def _from_precision(search: Search, level: float) -> list[set[int]]:
    pairs = list(combinations(search.variables, 2))
    outcomes = search.test.given_the_rest(search.variables)
    boundaries: list[set[int]] = [set() for _ in search.variables]
    for (a, b), outcome in zip(pairs, outcomes, strict=True):
        if outcome.p_value <= level:
            boundaries[a].add(b)
            boundaries[b].add(a)
    members = [tuple(sorted(boundary)) for boundary in boundaries]
    for (a, b), outcome in zip(pairs, outcomes, strict=True):
        search.record((a, b), Finding(min(members[a], members[b], key=len), outcome, True), level)
    return boundaries


def _grow_and_shrink(search: Search, level: float) -> list[set[int]]:
    """If the rows give out, whatever was dependent at the last look stays in."""
    boundaries = []
    for node in search.variables:
        boundary, unsettled = _grow(search, node, level)
        for member in sorted(boundary):
            (outcome,) = search.weigh([(node, member, tuple(boundary - {member}))], STEP)
            if outcome.p_value > level:
                boundary.remove(member)
        boundaries.append(boundary | unsettled)
    return boundaries


def _grow(search: Search, node: int, level: float) -> tuple[set[int], set[int]]:
    """Add the variable that depends most given those so far. Also give those that went untested.

    One that looks independent is not asked about again until all the others have been dealt with.
    """
    boundary, dependent, found = set[int](), set[int](), list[int]()
    while not search.budget.exhausted:
        everyone = not found
        asked = found or [n for n in search.variables if n != node and n not in boundary]
        outcomes = search.weigh([(node, other, tuple(boundary)) for other in asked], STEP)
        answered = {other: o for other, o in zip(asked, outcomes, strict=True) if o.testable}
        found = [other for other, outcome in answered.items() if outcome.p_value <= level]
        dependent = (dependent - answered.keys()).union(found)
        if found:
            found.sort(key=lambda other: (-answered[other].p_value, answered[other].strength))
            boundary.add(found.pop())
        elif everyone:
            break
    return boundary, dependent - boundary
