"""Choosing blocks of regressors from a Gram matrix, with the sweep operator.

Columns come in blocks, `starts[b]:starts[b + 1]`, ordered from smooth to rough; the responses
follow the last block. A model takes the first `sizes[b]` columns of each block, and its score is
its log-likelihood less its costs. Once a model's columns are swept, the matrix holds their
coefficients, minus their inverse Gram matrix, and the residual Gram matrix of all the others.
"""

from typing import Self

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.compiled import compiled

# A column with less than this share of its variance left is a copy of the others, to the single
# precision in which Gram matrices are summed. A response is never taken to be fitted better.
COLLINEAR = 1e-5
NOTHING = 1e-3  # the same for a column that never varies; a row's terms are of order 1
PROGRESS = 1e-6  # a smaller gain in score is rounding
TERM_COST = 2.0  # nats for each further term of a block: twice what Akaike's criterion asks
ROWS_PER_TERM = 10  # no block may have more terms than the rows can support


def block_costs(entry: Floats, starts: Ints, responses: int, rows: float) -> Floats:
    """`[block, size]`: the block's cost of entry, and then a price for each coefficient."""
    sizes = np.arange(np.diff(starts).max(initial=1) + 1)
    terms = np.where(sizes <= max(rows / ROWS_PER_TERM, 1), sizes * responses - 1.0, np.inf)
    costs = entry[:, None] + TERM_COST * terms
    costs[:, 0] = 0.0
    return costs


class Selection:
    """A model under construction. It starts with no blocks."""

    def __init__(self, gram: Floats, starts: Ints, costs: Floats, rows: float) -> None:
        self.matrix, self.starts, self.costs, self.rows = gram.copy(), starts, costs, rows
        self.floors = COLLINEAR * np.abs(gram.diagonal()) + NOTHING
        self.sizes = np.zeros(len(costs), dtype=np.int64)
        self.margins = np.zeros(len(costs))
        """The log-likelihood that each block adds at its best size, after paying for its terms."""
        self.score = -np.inf

    def climb(self) -> Self:
        """Resize one block at a time while that raises the score."""
        self.score = _climb(
            self.matrix, self.floors, self.starts, self.sizes, self.costs, self.rows, self.margins
        )
        return self

    def best_score(self, blocks: Ints) -> float:
        """The score that a climb from no blocks reaches with only these."""
        return _best_score(self.matrix, self.floors, self.starts, self.costs, self.rows, blocks)

    def priced(self, costs: Floats) -> Self:
        """The best model near this one under other costs, which may rule blocks out."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), costs=costs, margins=np.zeros(len(costs)))
        other.matrix, other.sizes = self.matrix.copy(), self.sizes.copy()
        return other.climb()

    def without(self, blocks: list[int]) -> Self:
        costs = self.costs.copy()
        costs[blocks, 1:] = np.inf
        return self.priced(costs)

    def columns(self) -> Ints:
        taken = zip(self.starts.tolist(), self.sizes.tolist(), strict=False)
        return np.array([start + at for start, size in taken for at in range(size)], dtype=np.int64)

    def coefficients(self) -> Floats:
        """`[response, column]`, with 0 for the columns left out."""
        edge, taken = self.starts[-1], self.columns()
        coefficients = np.zeros((len(self.matrix) - edge, edge))
        coefficients[:, taken] = self.matrix[edge:, taken]
        return coefficients

    def noise(self) -> Floats:
        """The residual variance of each response."""
        edge = self.starts[-1]
        return (self.matrix.diagonal()[edge:].clip(0) + self.floors[edge:]) / self.rows


@compiled
def _sweep(matrix: Floats, size: int, column: int) -> None:
    """Put a column into the regression, or take it out again, in the leading `size` rows."""
    pivot = matrix[column, column]
    own = matrix[column]
    own[column] = 0.0
    for row in range(size):
        if row != column:
            other = matrix[row]
            factor = other[column] / pivot
            for place in range(size):
                other[place] -= factor * own[place]
            other[column] = factor if pivot > 0 else -factor
    for place in range(size):
        own[place] /= abs(pivot)
    own[column] = -1 / pivot


@compiled
def _profile(
    matrix: Floats, floors: Floats, starts: Ints, block: int, held: int, work: Floats, fits: Floats
) -> None:
    """`fits[size]`: the log-likelihood of a row at each size of one block, the rest being fixed."""
    first, width = starts[block], starts[block + 1] - starts[block]
    skip = starts[-1] - width
    size = len(floors) - skip
    for row in range(size):
        source = matrix[row + (first if row < width else skip)]
        for place in range(size):
            work[row, place] = source[place + (first if place < width else skip)]
    for column in range(held):
        _sweep(work, size, column)
    for taken in range(width + 1):
        fits[taken] = 0.0
        for response in range(width, size):
            fits[taken] -= np.log(max(work[response, response], 0.0) + floors[response + skip]) / 2
        if taken == width or (taken >= held and work[taken, taken] <= floors[first + taken]):
            for larger in range(taken + 1, width + 1):
                fits[larger] = -np.inf
            return
        for row in range(taken + 1, size):
            factor = work[row, taken] / work[taken, taken]
            for place in range(taken + 1, row + 1):
                work[row, place] -= factor * work[place, taken]


@compiled
def _resize(matrix: Floats, starts: Ints, sizes: Ints, block: int, size: int) -> None:
    for column in range(min(size, sizes[block]), max(size, sizes[block])):
        _sweep(matrix, len(matrix), starts[block] + column)
    sizes[block] = size


@compiled
def _climb(
    matrix: Floats,
    floors: Floats,
    starts: Ints,
    sizes: Ints,
    costs: Floats,
    rows: float,
    margins: Floats,
) -> float:
    room = costs.shape[1] + len(floors) - starts[-1]
    work, fits = np.empty((room, room)), np.empty(room)
    for block in range(len(sizes)):
        if costs[block, 1] == np.inf:
            _resize(matrix, starts, sizes, block, np.int64(0))
    while True:
        best_gain, best_block, best_size = PROGRESS, np.int64(-1), np.int64(0)
        for block in range(len(sizes)):
            held = sizes[block]
            if costs[block, 1] == np.inf:
                continue
            _profile(matrix, floors, starts, block, held, work, fits)
            margins[block] = 0.0
            for size in range(starts[block + 1] - starts[block] + 1):
                gain = rows * (fits[size] - fits[held]) - costs[block, size] + costs[block, held]
                if gain > best_gain:
                    best_gain, best_block, best_size = gain, block, size
                margin = rows * (fits[size] - fits[0]) - costs[block, size] + costs[block, 1]
                if size > 0 and margin > margins[block]:
                    margins[block] = margin
        if best_block < 0:
            break
        _resize(matrix, starts, sizes, best_block, best_size)
    score = 0.0
    for response in range(starts[-1], len(floors)):
        score -= rows * np.log((max(matrix[response, response], 0.0) + floors[response]) / rows) / 2
    for block in range(len(sizes)):
        score -= costs[block, sizes[block]]
    return score


@compiled
def _best_score(
    gram: Floats, floors: Floats, starts: Ints, costs: Floats, rows: float, blocks: Ints
) -> float:
    columns, count = np.empty(len(gram), dtype=np.int64), 0
    own_starts = np.zeros(len(blocks) + 1, dtype=np.int64)
    own_costs = np.empty((len(blocks), costs.shape[1]))
    for number in range(len(blocks)):
        for column in range(starts[blocks[number]], starts[blocks[number] + 1]):
            columns[count] = column
            count += 1
        own_starts[number + 1] = count
        for size in range(costs.shape[1]):
            own_costs[number, size] = costs[blocks[number], size]
    for column in range(starts[-1], len(gram)):
        columns[count] = column
        count += 1
    matrix, own_floors = np.empty((count, count)), np.empty(count)
    for row in range(count):
        own_floors[row] = floors[columns[row]]
        for place in range(count):
            matrix[row, place] = gram[columns[row], columns[place]]
    sizes = np.zeros(len(blocks), dtype=np.int64)
    return _climb(matrix, own_floors, own_starts, sizes, own_costs, rows, np.empty(len(blocks)))
