"""pgmpy's answers to queries on a Bayesian network."""

from functools import cache

from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader


@cache
def network(path):
    return BIFReader(path).get_model()


def probability(path, outcome, state, done, seen):
    model = network(path).do(list(done)) if done else network(path)
    table = VariableElimination(model).query([outcome], {**done, **seen}, show_progress=False)
    return float(table.get_value(**{outcome: state}))
