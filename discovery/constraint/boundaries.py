"""Markov boundaries: for each variable, the least set that screens it from all the others."""

from itertools import combinations

from kdc.discovery.constraint.search import Finding, Search

FALSE_MEMBERS = 0.1  # expected in each boundary at most; every one doubles the search inside it


def find_boundaries(search: Search) -> list[set[int]]:
    """Also starts the skeleton, with the pairs inside a boundary that nothing has separated."""
    level = min(search.alpha, FALSE_MEMBERS / len(search.variables))
    in_one_step = search.test.affords(search.variables)
    boundaries = (_from_precision if in_one_step else _grow_and_shrink)(search, level)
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
        search.record((a, b), Finding(min(members[a], members[b], key=len), outcome, True))
    return boundaries


def _grow_and_shrink(search: Search, level: float) -> list[set[int]]:
    """Add the variable that depends most given those so far; then drop what has become idle.

    If the rows give out first, whatever was dependent at the last look stays in.
    """
    step = "Finding Markov boundaries"
    boundaries: list[set[int]] = [set() for _ in search.variables]
    for node, boundary in enumerate(boundaries):
        dependent: set[int] = set()
        while not search.budget.exhausted:
            outside = [
                other for other in search.variables if other != node and other not in boundary
            ]
            outcomes = search.weigh([(node, other, tuple(boundary)) for other in outside], step)
            answered = {other: o for other, o in zip(outside, outcomes, strict=True) if o.testable}
            found = [other for other, outcome in answered.items() if outcome.p_value <= level]
            dependent = (dependent - answered.keys()).union(found)
            if not found:
                break
            boundary.add(min(found, key=lambda n: (answered[n].p_value, -answered[n].strength)))
        for member in sorted(boundary):
            (outcome,) = search.weigh([(node, member, tuple(boundary - {member}))], step)
            if outcome.p_value > level:
                boundary.remove(member)
                dependent.remove(member)
        boundary |= dependent
    return boundaries
