"""The ID algorithm of y0."""

from y0.algorithm.identify import identify_outcomes
from y0.dsl import Variable
from y0.graph import NxMixedGraph


def formula_length(nodes, directed, bidirected, treatment, outcome):
    """The number of probabilities in the formula, or None if there is no formula."""
    graph = NxMixedGraph.from_str_edges(nodes=nodes, directed=directed, undirected=bidirected)
    found = identify_outcomes(graph, Variable(treatment), Variable(outcome))
    return None if found is None else str(found).count("P(")
