"""Inputs that users of other tools have reported to break them."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def base():
    """500 rows of a = u1, b = a + u2, c = b + u3, with each u uniform on (-1, 1)."""
    noise = np.random.default_rng(0).uniform(-1, 1, (500, 3))
    return pd.DataFrame(noise.cumsum(axis=1), columns=list("abc"))


@pytest.fixture(params=["bridge", "pc", "fci", "lingam"])
def method(request):
    """One method of each family."""
    return request.param
