"""Interactions, offered to a regression only where its residual asks for them."""

from itertools import combinations

import numpy as np

from kdc.discovery.bridge.basis import Rows, squash
from kdc.discovery.bridge.design import Block, Role

# The power of each factor, less one, in the terms of a block, from smooth to rough.
POWERS = {
    2: np.array([(a, degree - a) for degree in range(4) for a in range(degree + 1)]),
    3: np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]),
}
PROMISING = 8.0  # nats in a pair's first three products; chance gives that to one pair in 1,000
MOST_PAIRS = 15  # all the pairs of six parents
MOST_TRIPLES = 10
MOST_BLENDS = 6
BLEND_TERMS = 6


def products(factors: list[Block], residual: Rows, forced: list[tuple[int, int]]) -> list[Block]:
    """Blocks of products of these arrows and noise terms.

    The residual is weighted. The `forced` pairs of inputs are offered whatever it shows.
    """
    if len(factors) < 2:
        return []
    first = squash(np.array([factor.terms[0] for factor in factors]))
    second = _centred(first * first, first)
    promise = _promise(first, second, residual)
    arrows = [place for place, factor in enumerate(factors) if factor.role is Role.ARROW]
    place_of = {factors[place].inputs[0]: place for place in arrows}
    for pair in forced:
        promise[tuple(sorted(place_of[each] for each in pair))] += PROMISING
    ranked = sorted(combinations(range(len(factors)), 2), key=lambda pair: -promise[pair])
    pairs = [pair for pair in ranked if pair[0] in arrows and pair[1] in arrows][:MOST_PAIRS]
    blends = [
        (a, b)
        for a, b in ranked
        if promise[a, b] > PROMISING
        and not (a in arrows and b in arrows)
        and factors[a].inputs != factors[b].inputs
    ][:MOST_BLENDS]
    # Parents that act together in pairs tend to in threes; the others are left out.
    active = sorted({each for pair in pairs if promise[pair] > PROMISING for each in pair})
    pairs = [pair for pair in pairs if pair[0] in active or pair[1] in active]
    triples = sorted(
        combinations(active, 3),
        key=lambda triple: -sorted(promise[pair] for pair in combinations(triple, 2))[1],
    )[:MOST_TRIPLES]
    if not pairs + blends:
        return []
    powers = np.array([first, second, second * first, _centred(second * second, first)])

    def block(role: Role, group: tuple[int, ...], most: int | None = None) -> Block:
        exponents = POWERS[len(group)][:most].T
        terms = powers[exponents[0], group[0]]
        for exponent, place in zip(exponents[1:], group[1:], strict=True):
            terms *= powers[exponent, place]
        return Block(role, tuple(factors[place].inputs[0] for place in group), terms)

    joint = [block(Role.JOINT, group) for group in (*pairs, *triples)]
    return joint + [block(Role.BLEND, pair, BLEND_TERMS) for pair in blends]


def _centred(values: Rows, factors: Rows) -> Rows:
    """A masked noise term is exactly 0, and its powers must stay so."""
    live = factors != 0
    counts = np.count_nonzero(live, axis=1, keepdims=True).clip(1).astype(np.float32)
    return np.asarray((values - (values * live).sum(axis=1, keepdims=True) / counts) * live)


def _promise(first: Rows, second: Rows, residual: Rows) -> Rows:
    """Half the studentised squares of the residual's products with a b, a^2 b and a b^2."""
    weighted = np.concatenate([first, second]) * residual
    cross = weighted @ first.T
    weighted *= weighted
    gains = cross**2 / (weighted @ (first * first).T).clip(np.finfo(np.float32).tiny) / 2
    plain, squared = gains[: len(first)], gains[len(first) :]
    return np.asarray(plain + squared + squared.T)
