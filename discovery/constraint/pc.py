"""PC: the CPDAG of a model without hidden common causes."""

from kdc.discovery.constraint.adjacency import find_adjacencies
from kdc.discovery.constraint.method import Method

PC = Method(find_adjacencies, hidden_causes=False)
discover = PC.discover
