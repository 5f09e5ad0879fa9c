"""The regressors that compete to explain one variable."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

import numpy as np

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.extent import Extent
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.scatter import WEIGHTLESS, Scatter, add_between, scatter_of
from kdc.discovery.bridge.gram.sums import Rows, dot, regime_sums

# To keep complete rows, an input's blanks are filled in once fewer than this share would be left.
FEWEST_COMPLETE = 0.15
GAPING = 0.3  # or if it alone would leave less than this share


class Role(Enum):
    ARROW = auto()
    """Functions of a candidate parent."""
    JOINT = auto()
    """Products of two or three of those."""
    NOISE = auto()
    """Functions of an earlier variable's noise term, and 0 in the regimes that target it."""
    ECHO = auto()
    """That noise term in the regimes that change it but may leave its hidden causes at work."""
    BLEND = auto()
    """Products of a noise term with another, or with a candidate parent."""


CAUSAL = (Role.ARROW, Role.JOINT)
HIDDEN = (Role.NOISE, Role.ECHO, Role.BLEND)
MAIN = (Role.ARROW, Role.NOISE)


@dataclass(frozen=True, eq=False)
class Block:
    role: Role
    inputs: tuple[int, ...]
    """The candidate parents or, in a hidden role, the owners of the noise terms."""
    terms: Rows
    missing: Bools | None = None


def usable_rows(sample: Sample, variable: int, blocks: list[Block], hit: Bools) -> Rows:
    """1 in the rows that obey the variable's usual mechanism and have all that the blocks need."""
    used: Rows = sample.by_row((~hit).astype(np.float32))
    if sample.incomplete[variable]:
        used *= ~sample.missing[variable]
    if gaps := [block.missing for block in blocks if block.missing is not None]:
        fewest = FEWEST_COMPLETE * used.sum()
        for gap in sorted(gaps, key=np.count_nonzero):
            if used @ ~gap >= max(fewest, GAPING * used.sum()):
                used *= ~gap
    return used


class Design:
    """Blocks of regressors and then the responses, on the rows of an extent.

    `used` and `weights` have those rows. The next design of the sample overwrites `matrix`.
    """

    def __init__(
        self,
        sample: Sample,
        extent: Extent,
        blocks: list[Block],
        responses: Rows,
        used: Rows,
        weights: Rows,
    ) -> None:
        self.sample, self.extent, self.blocks, self.responses = sample, extent, blocks, responses
        self.used, self.weights, self.bounds = used, weights, extent.bounds
        parts = [*(block.terms for block in blocks), responses]
        *starts, width = accumulate(map(len, parts), initial=0)
        self.starts, self.matrix = np.array(starts), sample.scratch(width, len(used))
        for start, terms in zip(starts, parts, strict=True):
            extent.of(terms, self.matrix[start:])
        self._all = [(number, block.role) for number, block in enumerate(blocks)]
        self._with: dict[int, list[tuple[int, Role]]] = {}
        for entry, block in zip(self._all, blocks, strict=True):
            for each in block.inputs:
                self._with.setdefault(each, []).append(entry)
        self.scatter = scatter_of(self.matrix, weights, self.bounds)
        self.rows = max(sum(self.scatter.counts.tolist()), 1.0)

    def find(self, roles: tuple[Role, ...], of: int | None = None) -> list[int]:
        """The blocks with one of these roles, and with this input if one is given."""
        numbers = self._all if of is None else self._with.get(of, ())
        return [number for number, role in numbers if role in roles]

    def gram(self, drift: float) -> Floats:
        gram = self.scatter.within.copy()
        add_between(gram, self.scatter, drift)
        return gram

    def gram_for(self, response: Rows) -> Floats:
        """Within regimes, with another response in the place of the only one."""
        gram = self.scatter.within.copy()
        _respond(gram, self.scatter, self.matrix, response, self.weights, self.bounds)
        return gram


@compiled
def _respond(
    gram: Floats, scatter: Scatter, terms: Rows, response: Rows, weights: Rows, bounds: Ints
) -> None:
    sums, weighted = regime_sums(response, weights, bounds), np.empty_like(weights)
    for regime in range(len(sums)):
        mean = np.float32(sums[regime] / max(scatter.counts[regime], WEIGHTLESS))
        for row in range(np.uint64(bounds[regime]), np.uint64(bounds[regime + 1])):
            weighted[row] = (response[row] - mean) * weights[row]
    for column in range(len(terms) - 1):
        gram[-1, column] = gram[column, -1] = dot(terms[column], weighted)
    gram[-1, -1] = dot(response, weighted)
