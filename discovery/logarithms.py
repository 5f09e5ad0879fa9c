"""The scale on which skewed, nonnegative measurements are modelled."""

import numpy as np

from kdc.core.arrays import Floats


def logarithms(values: Floats) -> Floats:
    """Where there are zeros, the smallest positive value is added first, as 1 is to counts."""
    offset = values[values > 0].min() if (values == 0).any() else 0.0
    return np.asarray(np.log(values + offset))
