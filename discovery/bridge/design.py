"""The regressors that compete to explain one variable."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.basis import Rows
from kdc.discovery.bridge.sample import Sample
from kdc.discovery.bridge.scatter import Scatter, regime_sums

# To keep complete rows, an input's blanks are filled in once fewer than this share would be left.
FEWEST_COMPLETE = 0.15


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


@dataclass(frozen=True, eq=False)
class Block:
    role: Role
    inputs: tuple[int, ...]
    terms: Rows
    missing: Bools | None = None


def usable_rows(sample: Sample, variable: int, blocks: list[Block], hit: Bools) -> Bools:
    """The rows that obey the variable's usual mechanism, and have all that the blocks need."""
    used: Bools = ~(sample.missing[variable] | sample.by_row(hit))
    gaps = [block.missing for block in blocks if block.missing is not None]
    fewest = FEWEST_COMPLETE * np.count_nonzero(used)
    for gap in sorted(gaps, key=np.count_nonzero):
        if np.count_nonzero(used & ~gap) >= fewest:
            used &= ~gap
    return used


class Design:
    """Blocks of regressors and then the responses, each row weighted by the square of `roots`."""

    def __init__(self, sample: Sample, blocks: list[Block], responses: Rows, roots: Rows) -> None:
        self.sample, self.blocks, self.responses, self.roots = sample, blocks, responses, roots
        self.starts = np.cumsum([0, *(len(block.terms) for block in blocks)])
        self.matrix: Rows = np.concatenate([*(block.terms for block in blocks), responses])
        self.matrix *= roots
        self.rows = max(float(np.count_nonzero(roots)), 1.0)
        self.scatter = Scatter.of(self.matrix, sample.bounds, roots)

    def span(self, block: int) -> slice:
        return slice(self.starts[block], self.starts[block + 1])

    def find(self, roles: tuple[Role, ...], of: int | None = None) -> list[int]:
        """The blocks with one of these roles, and with this input if one is given."""
        return [
            number
            for number, block in enumerate(self.blocks)
            if block.role in roles and (of is None or of in block.inputs)
        ]

    def centred(self, values: Rows) -> Rows:
        """About the weighted mean."""
        weights = self.roots * self.roots
        return values - (values @ weights / max(weights.sum(), 1))[..., None]

    def scatter_for(self, response: Rows) -> Scatter:
        """The same regressors, with another response in the place of the only one."""
        weighted, scatter = response * self.roots, self.scatter
        sums = regime_sums(weighted[None], self.sample.bounds, self.roots)[:, 0]
        means, within = scatter.means.copy(), scatter.within.copy()
        means[:, -1] = sums / np.where(scatter.counts > 0, scatter.counts, 1)
        cross = np.append(self.matrix[:-1] @ weighted, weighted @ weighted)
        within[-1] = within[:, -1] = cross - sums @ means
        return Scatter(within, means, scatter.counts)
