"""Interactions, offered to a regression only where its residual asks for them.

A factor is an arrow's or a noise term's first function, squashed. Factors are numbered from 0,
with the arrows first.
"""

from functools import cache
from itertools import combinations, product

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.basis import BEND
from kdc.discovery.bridge.gram.sums import ZERO, Rows
from kdc.discovery.bridge.score.contest import Contest
from kdc.discovery.bridge.score.design import MAIN, Block, Role

Group = tuple[int, ...]

# The power of each factor, less one, in the terms of a block, from smooth to rough.
POWERS = {
    2: np.array([(a, degree - a) for degree in range(4) for a in range(degree + 1)]),
    3: np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]),
}
PROMISING = 9.0  # nats in a pair's first three products; chance gives that to one pair in 2,000
FAINTEST = 0.065  # the same as a partial correlation, for many rows
STRONG = 2.0  # times as promising: such a pair brings in its neighbours, and gets all its terms
FEW_TERMS = 3
COPY = 0.9  # the squared correlation from which one input is a near copy of another
MOST_PAIRS = 15  # all the pairs of six parents
MOST_TRIPLES = 10
MOST_BLENDS = 4
UNIT = np.float32(2.5)  # scales z / h to about unit variance


def products(contest: Contest, residual: Rows, weights: Rows) -> list[Block]:
    """Blocks of products of the design's arrows and noise terms."""
    design, numbers = contest.design, _eligible(contest)
    if len(numbers) < 2:
        return []
    promise = _promise(*_factors(design.matrix, design.starts[numbers]), residual * weights)
    promise /= max(PROMISING, design.rows * FAINTEST**2 / 2)
    if promise.max() <= 1 and not set(contest.inputs((Role.NOISE,))) & set(
        contest.inputs((Role.ARROW,))
    ):
        return []
    factors = [design.blocks[number] for number in numbers]
    powers = cache(lambda place: _powers(factors[place].terms))

    def block(group: Group, terms: int | None) -> Block:
        exponents = POWERS[len(group)][:terms].T
        values = powers(group[0])[exponents[0]]
        for exponent, place in zip(exponents[1:], group[1:], strict=True):
            values *= powers(place)[exponent]
        noises = [place for place in group if factors[place].role is Role.NOISE]
        owners = tuple(factors[place].inputs[0] for place in noises or group)
        return Block(Role.BLEND if noises else Role.JOINT, owners, values)

    chosen = {place for place, number in enumerate(numbers) if number in contest.taken}
    return [block(*each) for each in _groups(factors, chosen, promise).items()]


def _groups(factors: list[Block], chosen: set[int], promise: Floats) -> dict[Group, int | None]:
    """The groups of factors to multiply, each with its number of terms, or None for all."""
    arrows = {place for place, each in enumerate(factors) if each.role is Role.ARROW}
    noise_of = {each.inputs: place for place, each in enumerate(factors) if place not in arrows}
    partner = {
        place: own for place in arrows if (own := noise_of.get(factors[place].inputs)) in chosen
    }
    causes = chosen & arrows
    # A parent's noise term can mimic its product with another parent, and so hide it.
    masked = [(a, b) for a, b in combinations(sorted(causes), 2) if a in partner or b in partner]
    promising = [(a, b) for a, b in np.argwhere(promise > 1).tolist()]
    promising.sort(key=lambda pair: -promise[pair])

    def borrowed(place: int, other: int) -> bool:
        """Whether a partner's arrow only shows what its noise term does."""
        own = partner.get(place, place)
        return (
            place not in causes
            and promise[min(own, other), max(own, other)]
            > promise[min(place, other), max(place, other)]
        )

    joint = [
        (a, b) for a, b in promising if b in arrows and not borrowed(a, b) and not borrowed(b, a)
    ]
    blends = [
        (a, b)
        for a, b in promising
        if b not in arrows
        and (a in causes or a not in arrows)
        and factors[a].inputs != factors[b].inputs
    ]
    # Parents that act together in some pairs tend to in others, and in threes.
    active = {each for pair in joint if promise[pair] > STRONG for each in pair}
    near = [pair for pair in combinations(sorted(causes | active), 2) if active.intersection(pair)]
    near.sort(key=lambda pair: -promise[pair])
    triples = sorted(
        combinations(sorted(active), 3),
        key=lambda triple: -sorted(promise[pair] for pair in combinations(triple, 2))[1],
    )
    groups: dict[Group, int | None] = dict.fromkeys(masked, FEW_TERMS)
    groups |= dict.fromkeys(list(dict.fromkeys(joint + near))[:MOST_PAIRS])
    # A product of two arrows must not win merely because that of their noise terms is absent.
    for (a, b), terms in list(groups.items()):
        for mirror in product((a, partner.get(a, a)), (b, partner.get(b, b))):
            groups[tuple(sorted(mirror))] = terms
    for pair in blends[:MOST_BLENDS]:
        groups[pair] = None if promise[pair] > STRONG else groups.get(pair, FEW_TERMS)
    return groups | dict.fromkeys(triples[:MOST_TRIPLES])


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


def _powers(terms: Rows) -> Rows:
    """The first four of a factor, on all the rows of the sample."""
    (first,), (second,) = _factors(terms, np.zeros(1, dtype=np.int64))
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
