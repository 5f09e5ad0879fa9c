"""Interactions, offered to a regression only where its residual asks for them."""

from itertools import combinations, product

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.basis import BEND
from kdc.discovery.bridge.contest import Contest
from kdc.discovery.bridge.design import MAIN, Block, Role
from kdc.discovery.bridge.sums import ZERO, Rows

# The power of each factor, less one, in the terms of a block, from smooth to rough.
POWERS = {
    2: np.array([(a, degree - a) for degree in range(4) for a in range(degree + 1)]),
    3: np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]),
}
PROMISING = 8.0  # nats in a pair's first three products; chance gives that to one pair in 1,000
FAINTEST = 0.055  # the same as a partial correlation, for many rows
COPY = 0.9  # the squared correlation from which one input is a near copy of another
MOST_PAIRS = 15  # all the pairs of six parents
MOST_TRIPLES = 10
MOST_BLENDS = 6
UNIT = np.float32(2.5)  # scales z / h to about unit variance


def products(contest: Contest, residual: Rows, weights: Rows) -> list[Block]:
    """Blocks of products of the design's arrows and noise terms. Its arrows come first."""
    design = contest.design
    numbers = _eligible(contest)
    if len(numbers) < 2:
        return []
    factors = [design.blocks[number] for number in numbers]
    first, second = _factors(design.matrix, design.starts[numbers])
    promise = _promise(first, second, residual * weights) / max(
        PROMISING, design.rows * FAINTEST**2 / 2
    )
    arrows = {place for place, factor in enumerate(factors) if factor.role is Role.ARROW}
    causes = {place for place in arrows if numbers[place] in contest.taken}
    partners = contest.inputs((Role.NOISE,))
    # A parent's noise term can mimic its product with another parent, and so hide it.
    for place in causes:
        if factors[place].inputs[0] in partners:
            for other in causes - {place}:
                promise[min(place, other), max(place, other)] += 1
    if promise.max() <= 1:
        return []
    ranked = sorted(combinations(range(len(factors)), 2), key=lambda pair: -promise[pair])
    blends = [
        (a, b)
        for a, b in ranked
        if promise[a, b] > 1
        and b not in arrows
        and (a in causes or a not in arrows)
        and factors[a].inputs != factors[b].inputs
    ][:MOST_BLENDS]
    # Parents that act together in some pairs tend to in others, and in threes.
    plain = [pair for pair in ranked if arrows.issuperset(pair) and promise[pair] > 1]
    active = {each for pair in plain for each in pair}
    likely = causes | active
    pairs = [pair for pair in ranked if likely.issuperset(pair) and active.intersection(pair)]
    triples = sorted(
        combinations(sorted(active), 3),
        key=lambda triple: -sorted(promise[pair] for pair in combinations(triple, 2))[1],
    )
    # A product of two arrows must not win merely because that of their noise terms is absent.
    noise_of = {factors[place].inputs[0]: place for place in range(len(arrows), len(factors))}
    readings = {
        place: [place, noise_of[own]] if (own := factors[place].inputs[0]) in partners else [place]
        for place in arrows
    }
    pairs = pairs[:MOST_PAIRS]
    mirrors = {tuple(sorted(each)) for a, b in pairs for each in product(readings[a], readings[b])}
    groups = [*pairs, *triples[:MOST_TRIPLES], *sorted(mirrors.union(blends).difference(pairs))]
    powers = {place: _powers(first[place], second[place]) for place in set().union(*groups)}

    def block(group: tuple[int, ...]) -> Block:
        exponents = POWERS[len(group)].T
        terms = powers[group[0]][exponents[0]]
        for exponent, place in zip(exponents[1:], group[1:], strict=True):
            terms *= powers[place][exponent]
        noises = [place for place in group if place not in arrows]
        owners = tuple(factors[place].inputs[0] for place in noises or group)
        return Block(Role.BLEND if noises else Role.JOINT, owners, terms)

    return [block(group) for group in groups]


def _eligible(contest: Contest) -> list[int]:
    """The main blocks, but for those barred, and near copies of a parent that lost to it."""
    design, gram = contest.design, contest.gram
    chosen = [design.starts[block] for block in contest.chosen((Role.ARROW,))]

    def redundant(block: int) -> bool:
        if block in contest.taken or design.blocks[block].role is Role.NOISE:
            return False
        own = design.starts[block]
        return any(gram[own, at] ** 2 > COPY * gram[own, own] * gram[at, at] for at in chosen)

    return [
        each for each in design.find(MAIN) if contest.entry[each] < np.inf and not redundant(each)
    ]


def _powers(first: Rows, second: Rows) -> Rows:
    fourth, live = second * second, first != 0
    fourth -= live * np.float32(fourth.sum() / max(np.count_nonzero(live), 1))
    return np.array([first, second, second * first, fourth])


@compiled
def _factors(terms: Rows, columns: Ints) -> tuple[Rows, Rows]:
    """z / h and its centred square. A masked noise term is exactly 0, and both stay so."""
    first = np.empty((len(columns), terms.shape[1]), dtype=np.float32)
    second = np.empty_like(first)
    for place in range(len(columns)):
        values, own, squares = terms[columns[place]], first[place], second[place]
        count = total = ZERO
        for row in range(len(values)):
            own[row] = values[row] * UNIT / np.sqrt(values[row] * values[row] + BEND * BEND)
            count += np.float32(own[row] != 0)
            total += own[row] * own[row]
        mean = total / max(count, np.float32(1))
        for row in range(len(values)):
            squares[row] = own[row] * own[row] - mean if own[row] != 0 else ZERO
    return first, second


@compiled
def _promise(first: Rows, second: Rows, residual: Rows) -> Floats:
    """Half the studentised squares of the residual's products with a b, a^2 b and a b^2."""
    promise = np.zeros((len(first), len(first)))
    for low in range(len(first)):
        for high in range(low + 1, len(first)):
            a, b, aa, bb = first[low], first[high], second[low], second[high]
            plain = left = right = ZERO
            plain_square = left_square = right_square = np.float32(1e-20)
            for row in range(len(residual)):
                scaled = b[row] * residual[row]
                x, y, z = a[row] * scaled, aa[row] * scaled, a[row] * residual[row] * bb[row]
                plain, left, right = plain + x, left + y, right + z
                plain_square += x * x
                left_square += y * y
                right_square += z * z
            squares = plain**2 / plain_square + left**2 / left_square + right**2 / right_square
            promise[low, high] = squares / 2
    return promise
