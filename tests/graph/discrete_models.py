"""Random graphs, and binary models on them whose laws are exact fractions."""

from fractions import Fraction
from itertools import chain, combinations

import numpy as np

from kdc.core.graph.mixed import MixedGraph


def subsets(items):
    return map(frozenset, chain(*(combinations(items, size) for size in range(len(items) + 1))))


def random_graph(rng, size, arrows=0.5, confounding=0.25):
    """Neither the alphabet nor the order of `nodes` is a causal order."""
    order = rng.permutation(list("ABCDEFGHIJKL"[:size])).tolist()
    pairs = list(combinations(order, 2))
    return MixedGraph.of(
        sorted(order),
        [pair for pair in pairs if rng.random() < arrows],
        [pair for pair in pairs if rng.random() < confounding],
    )


class BinaryModel:
    """A latent for each bidirected edge. Tables have an axis for each node, then each latent."""

    def __init__(self, graph, rng):
        self.nodes = graph.nodes
        latents = sorted(map(graph.ordered, graph.bidirected))
        self.axes = [*graph.nodes, *latents]
        self.kernels = {latent: self._kernel(latent, [], rng) for latent in latents}
        for node in graph.nodes:
            parents = [*graph.parents(node), *(pair for pair in latents if node in pair)]
            self.kernels[node] = self._kernel(node, parents, rng)

    def _kernel(self, variable, parents, rng):
        """Chances in hundredths, so that the products stay whole numbers."""
        low = rng.integers(1, 100, [2 if axis in parents else 1 for axis in self.axes])
        return np.concatenate([low, 100 - low], axis=self.axes.index(variable)).astype(object)

    def law(self, do=()):
        """The truncated factorisation: P(the other nodes | do these), an axis for each node."""
        table, scale = np.ones([2] * len(self.axes), dtype=object), Fraction(1)
        for variable, kernel in self.kernels.items():
            if variable not in set(do):
                table, scale = table * kernel, scale / 100
        return table.sum(axis=tuple(range(len(self.nodes), len(self.axes)))) * scale

    def probability(self, outcomes, given=(), do=()):
        law = self.law(do)
        return self.marginal(law, {*outcomes, *given, *do}) / self.marginal(law, {*given, *do})

    def marginal(self, table, kept):
        dropped = tuple(axis for axis, node in enumerate(self.nodes) if node not in kept)
        return table.sum(axis=dropped, keepdims=True)
