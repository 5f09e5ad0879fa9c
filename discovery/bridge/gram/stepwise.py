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

# Gram matrices are summed in single precision. This share of each column's variance, added to the
# diagonal, outweighs the rounding, so that no combination of columns has a negative variance.
RIDGE = 3e-6
# A column with less than this share of its variance left is a copy of the others, and a response
# is never taken to be fitted better.
COLLINEAR = 2e-5
NOTHING = 1e-3  # the same for a column that never varies; a row's terms are of order 1
PROGRESS = 1e-6  # a smaller gain in score is rounding
TERM_COST = 2.0  # nats for each further term of a block: twice what Akaike's criterion asks
ROWS_PER_TERM = 10  # no block may have more terms than the rows can support


@compiled
def block_costs(entry: Floats, starts: Ints, responses: int, rows: float) -> Floats:
    """`[block, size]`: the block's cost of entry, and then a price for each coefficient."""
    widest = 1
    for block in range(len(entry)):
        widest = max(widest, starts[block + 1] - starts[block])
    costs = np.zeros((len(entry), widest + 1))
    for block in range(len(entry)):
        for size in range(1, widest + 1):
            supported = size == 1 or size * ROWS_PER_TERM <= rows
            terms = TERM_COST * (size * responses - 1) if supported else np.inf
            costs[block, size] = entry[block] + terms
    return costs


class Selection:
    """A model under construction. It starts with no blocks."""

    __slots__ = ("costs", "floors", "matrix", "rows", "score", "sizes", "starts")

    def __init__(self, gram: Floats, starts: Ints, costs: Floats, rows: float) -> None:
        self.matrix, self.starts, self.costs, self.rows = gram.copy(), starts, costs, rows
        self.floors = steady(self.matrix)
        self.sizes = np.zeros(len(costs), dtype=np.int64)
        self.score = -np.inf

    def climb(self) -> Self:
        """Resize one block at a time while that raises the score."""
        self.score = climb(self.matrix, self.floors, self.starts, self.sizes, self.costs, self.rows)
        return self

    def best_score(self, blocks: Ints) -> float:
        """The score that a climb from no blocks reaches with only these."""
        return _best_score(self.matrix, self.floors, self.starts, self.costs, self.rows, blocks)

    def priced(self, costs: Floats) -> Self:
        """The best model near this one under other costs, which may rule blocks out."""
        other = object.__new__(type(self))
        other.matrix, other.sizes, other.costs = self.matrix.copy(), self.sizes.copy(), costs
        other.floors, other.starts, other.rows = self.floors, self.starts, self.rows
        return other.climb()

    def without(self, blocks: list[int]) -> Self:
        costs = self.costs.copy()
        for block in blocks:
            costs[block, 1:] = np.inf
        return self.priced(costs)

    def margins(self) -> Floats:
        """The log-likelihood that each block adds at its best size, after paying for its terms."""
        return _margins(self.matrix, self.floors, self.starts, self.sizes, self.costs, self.rows)

    def columns(self) -> Ints:
        return columns(self.starts, self.sizes)

    def coefficients(self) -> Floats:
        """`[response, column]`, with 0 for the columns left out."""
        edge, taken = self.starts[-1], self.columns()
        coefficients = np.zeros((len(self.matrix) - edge, edge))
        coefficients[:, taken] = self.matrix[edge:, taken]
        return coefficients

    def noise(self) -> Floats:
        """The residual variance of each response."""
        edge = self.starts[-1]
        return (np.maximum(self.matrix.diagonal()[edge:], 0) + self.floors[edge:]) / self.rows


@compiled
def steady(gram: Floats) -> Floats:
    """Add the ridge, and give the least variance that counts for each column."""
    floors = np.empty(len(gram))
    for column in range(len(gram)):
        floors[column] = COLLINEAR * abs(gram[column, column]) + NOTHING
        gram[column, column] += RIDGE * abs(gram[column, column])
    return floors


@compiled
def columns(starts: Ints, sizes: Ints) -> Ints:
    taken, count = np.empty(starts[-1], dtype=np.int64), 0
    for block in range(len(sizes)):
        for column in range(starts[block], starts[block] + sizes[block]):
            taken[count] = column
            count += 1
    return taken[:count]


@compiled
def climb(
    matrix: Floats, floors: Floats, starts: Ints, sizes: Ints, costs: Floats, rows: float
) -> float:
    room = costs.shape[1] + len(floors) - starts[-1]
    work, left, spare = np.empty((room, room)), np.empty(room), np.empty(len(matrix))
    while True:
        best_gain, best_block, best_size = PROGRESS, -1, 0
        for block in range(len(sizes)):
            held = sizes[block]
            if costs[block, 1] == np.inf:
                if held:
                    best_block, best_size = block, 0
                    break
                continue
            _profile(matrix, floors, starts, block, held, work, left)
            for size in range(starts[block + 1] - starts[block] + 1):
                ratio, price = left[held] / left[size], costs[block, size] - costs[block, held]
                # The logarithm is slow, and is never more than the ratio less 1.
                gain = rows * (ratio - 1) / 2 - price
                if gain > best_gain:
                    gain = rows * np.log(ratio) / 2 - price
                if gain > best_gain:
                    best_gain, best_block, best_size = gain, block, size
        if best_block < 0:
            break
        for place in range(min(best_size, sizes[best_block]), max(best_size, sizes[best_block])):
            _sweep(matrix, starts[best_block] + place, spare)
        sizes[best_block] = best_size
    score = 0.0
    for response in range(starts[-1], len(floors)):
        score -= rows * np.log((max(matrix[response, response], 0.0) + floors[response]) / rows) / 2
    for block in range(len(sizes)):
        score -= costs[block, sizes[block]]
    return score


@compiled
def _sweep(matrix: Floats, column: int, own: Floats) -> None:
    """Put a column into the regression, or take it out again. `own` is room for its row."""
    for place in range(len(own)):
        own[place] = matrix[column, place]
    inverse = 1 / own[column]
    for row in range(len(own)):
        factor = own[row] * inverse
        for place in range(len(own)):
            matrix[row, place] -= factor * own[place]
    for place in range(len(own)):
        matrix[column, place] = matrix[place, column] = own[place] * abs(inverse)
    matrix[column, column] = -inverse


@compiled
def _profile(
    matrix: Floats, floors: Floats, starts: Ints, block: int, held: int, work: Floats, left: Floats
) -> None:
    """`left[size]`: the product of the responses' residual sums, at each size of one block.

    One elimination takes the held terms out, roughest first, and another puts further ones in.
    """
    edge, boundary = starts[-1], starts[block] + held
    for step in range(-1, 2, 2):
        nearest = boundary - 1 if step < 0 else boundary
        count = held if step < 0 else starts[block + 1] - boundary
        size = count + len(floors) - edge
        for row in range(size):
            source = nearest + step * row if row < count else edge + row - count
            for place in range(min(row + 1, count)):
                work[row, place] = matrix[source, nearest + step * place]
            work[row, row] = matrix[source, source]
        collinear = False
        for taken in range(count + 1):
            product = np.inf if collinear else 1.0
            for row in range(count, size):
                product *= max(work[row, row], 0.0) + floors[edge + row - count]
            left[held + step * taken] = product
            if taken < count and not collinear:
                collinear = step > 0 and work[taken, taken] <= floors[nearest + taken]
                inverse = 1 / work[taken, taken]
                for row in range(taken + 1, size):
                    factor = work[row, taken] * inverse
                    for place in range(taken + 1, min(row, count)):
                        work[row, place] -= factor * work[place, taken]
                    work[row, row] -= factor * work[row, taken]


@compiled
def _margins(
    matrix: Floats, floors: Floats, starts: Ints, sizes: Ints, costs: Floats, rows: float
) -> Floats:
    room = costs.shape[1] + len(floors) - starts[-1]
    work, left, margins = np.empty((room, room)), np.empty(room), np.zeros(len(sizes))
    for block in range(len(sizes)):
        _profile(matrix, floors, starts, block, sizes[block], work, left)
        for size in range(1, starts[block + 1] - starts[block] + 1):
            margin = rows * np.log(left[0] / left[size]) / 2 - costs[block, size] + costs[block, 1]
            if margin > margins[block]:
                margins[block] = margin
    return margins


@compiled
def _best_score(
    gram: Floats, floors: Floats, starts: Ints, costs: Floats, rows: float, blocks: Ints
) -> float:
    kept, count = np.empty(len(gram), dtype=np.int64), 0
    own_starts = np.zeros(len(blocks) + 1, dtype=np.int64)
    own_costs = np.empty((len(blocks), costs.shape[1]))
    for number in range(len(blocks)):
        for column in range(starts[blocks[number]], starts[blocks[number] + 1]):
            kept[count] = column
            count += 1
        own_starts[number + 1] = count
        for size in range(costs.shape[1]):
            own_costs[number, size] = costs[blocks[number], size]
    for column in range(starts[-1], len(gram)):
        kept[count] = column
        count += 1
    matrix, own_floors = np.empty((count, count)), np.empty(count)
    for row in range(count):
        own_floors[row] = floors[kept[row]]
        for place in range(count):
            matrix[row, place] = gram[kept[row], kept[place]]
    sizes = np.zeros(len(blocks), dtype=np.int64)
    return climb(matrix, own_floors, own_starts, sizes, own_costs, rows)
