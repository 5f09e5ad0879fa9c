"""Small random graphs, and samples from them."""

from itertools import combinations

import numpy as np
import pandas as pd

from kdc.core.graph.equivalence.partial import canonical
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


def sample(dag, seed=0, rows=2000, shifted=()):
    """Each variable is 0.8 times the sum of its parents, plus normal noise."""
    rng, values = np.random.default_rng(seed), {}
    for node in sorted(dag.nodes):
        values[node] = rng.normal(1.5 * (node in shifted), size=rows)
    for node in dag.order:
        values[node] += 0.8 * sum(values[parent] for parent in sorted(dag.parents(node)))
    return pd.DataFrame(values)


def marked(result, aliases=None):
    """The edges as text, in one spelling."""
    name = (aliases or {node: node for node in result.nodes}).get
    return {" ".join(canonical(name(e.source), m, name(e.target))) for e, m in result.edges()}
