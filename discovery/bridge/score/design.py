"""The regressors that compete to explain one variable."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

import numpy as np

from kdc.core.arrays import Bools, Floats
from kdc.discovery.bridge.gram.extent import Extent
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.scatter import WEIGHTLESS, add_between, scatter_of
from kdc.discovery.bridge.gram.sums import Rows, regime_sums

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
        self.scatter = scatter_of(self.matrix, weights, self.bounds)
        self.rows = max(sum(self.scatter.counts.tolist()), 1.0)

    def find(self, roles: tuple[Role, ...], of: int | None = None) -> list[int]:
        """The blocks with one of these roles, and with this input if one is given."""
        return [
            number
            for number, block in enumerate(self.blocks)
            if block.role in roles and (of is None or of in block.inputs)
        ]

    def gram(self, drift: float) -> Floats:
        gram = self.scatter.within.copy()
        add_between(gram, self.scatter, drift)
        return gram

    def gram_for(self, response: Rows) -> Floats:
        """Within regimes, with another response in the place of the only one."""
        gram, weighted = self.scatter.within.copy(), response * self.weights
        sums = regime_sums(response, self.weights, self.bounds)
        gram[-1] = gram[:, -1] = self.matrix @ weighted - sums @ self.scatter.means
        gram[-1, -1] = response @ weighted - sums @ (sums / (self.scatter.counts + WEIGHTLESS))
        return gram
