"""Models with clear latents, for the studies of SKFM."""

import numpy as np
import pandas as pd


def linear_latents(latents, seed, variables=12, arrows=12, rows=1000):
    """Linear and normal, with a hard regime on each variable, which its label names.

    Each latent has three or four children of its own, and half of the models with several latents
    have one more child that two of them share. Gives the data, the loadings and the latents.
    """
    rng = np.random.default_rng(seed)

    def signed(size):
        return rng.choice([-1, 1], size) * rng.uniform(0.6, 1.1, size)

    slopes, loadings = np.zeros((variables, variables)), np.zeros((variables, latents))
    pairs = np.transpose(np.triu_indices(variables, 1))
    slopes[tuple(rng.permutation(pairs)[:arrows].T)] = 0.8 * signed(arrows)
    free = rng.permutation(variables).tolist()
    for latent in range(latents):
        children = [free.pop() for _ in range(rng.integers(3, 5))]
        loadings[children, latent] = signed(len(children))
    if latents > 1 and free and rng.random() < 1 / 2:
        loadings[free.pop(), :2] = signed(2)

    target = np.repeat(np.arange(-1, variables), rows)
    hidden = rng.normal(size=(len(target), latents))
    values = hidden @ loadings.T + rng.normal(size=(len(target), variables))
    for at in range(variables):
        values[:, at] += values[:, :at] @ slopes[:at, at]
        unit = values[:rows, at].std()
        values[target == at, at] = unit * rng.normal(1.5 * signed(1), 0.75, rows)
    names = np.array([*(f"v{number}" for number in rng.permutation(variables)), "obs"])
    data = pd.DataFrame(values, columns=names[:-1]).sort_index(axis=1).assign(regime=names[target])
    return data, pd.DataFrame(loadings, index=names[:-1]), hidden
