"""The value of a formula under a discrete law."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdc.core.graph.identification.formula import Conditional, Factor, Formula
from kdc.core.graph.mixed import Nodes


def evaluate(formula: Formula, names: Sequence[str], joint: NDArray[Any]) -> NDArray[Any]:
    """The formula at every value of its free variables. It is exact if `joint` holds fractions.

    Both arrays have an axis for each name. In the result only those of free variables are long.
    """

    def summed(table: NDArray[Any], variables: Nodes) -> NDArray[Any]:
        return np.asarray(table.sum(axis=tuple(map(names.index, variables)), keepdims=True))

    def value(factor: Factor) -> NDArray[Any]:
        if not isinstance(factor, Conditional):
            return summed(evaluate(factor.body, names, joint), factor.bound)
        marginal = summed(joint, Nodes(names) - factor.free)
        return np.asarray(marginal / summed(marginal, Nodes([factor.variable])))

    result = np.ones([1] * len(names), dtype=joint.dtype)
    for factor, power in formula.powers:
        result = result * value(factor) ** power
    return result
