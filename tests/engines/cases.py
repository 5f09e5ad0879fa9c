"""Data with known charts. `nudge` shifts X by 1."""

import numpy as np
import pandas as pd

NUDGE = {"nudge": ["X"]}


def two_regimes(mechanism, rows, seed=0, hidden=0.0):
    """X = hidden * L + noise, and Y = mechanism(X, L, generator)."""
    rng = np.random.default_rng(seed)
    shift, latent = np.repeat([0, 1], rows), rng.normal(size=2 * rows)
    x = hidden * latent + rng.normal(size=2 * rows) + shift
    regime = np.array(["obs", "nudge"])[shift]
    return pd.DataFrame({"X": x, "Y": mechanism(x, latent, rng), "regime": regime})


def fork(rows, seed=0):
    return two_regimes(lambda x, latent, rng: latent + rng.normal(size=len(x)), rows, seed, 1.0)


def two_peaked(x, latent, rng):
    peaks = rng.choice([-1, 1], len(x)) + 0.4 * rng.normal(size=len(x))
    return np.sin(x) + np.exp(np.tanh(x) / 2) * peaks
