"""Small random graphs."""

from itertools import combinations

import numpy as np

from kdc.core.graph.mixed import MixedGraph


def random_dag(seed, size, density):
    return random_latent_dag(seed, size, density, 0)[0]


def random_latent_dag(seed, size, density, latents, selections=0):
    """Also gives the added nodes: the parents of two variables, then the children of two."""
    rng = np.random.default_rng(seed)
    names = [f"v{number}" for number in range(size)]
    arrows = [
        pair for pair in combinations(rng.permutation(names).tolist(), 2) if rng.random() < density
    ]
    added = [f"u{number}" for number in range(latents + selections)]
    for number, node in enumerate(added):
        for name in rng.choice(names, 2, replace=False).tolist():
            arrows.append((node, name) if number < latents else (name, node))
    return MixedGraph.of(names + added, arrows), added
