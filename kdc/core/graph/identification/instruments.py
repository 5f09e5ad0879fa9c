"""Variables that move the treatment, and reach the outcome in no other way.

>>> graph = MixedGraph.of("WZXY", directed=["WZ", "WY", "ZX", "XY"], bidirected=["XY"])
>>> instruments(graph, "X", "Y")
(Instrument(variable='Z', covariates=('W',)),)
"""

from dataclasses import dataclass

from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.separation import separated, separator


@dataclass(frozen=True)
class Instrument:
    """The variable is an instrument within each stratum of the covariates."""

    variable: str
    covariates: tuple[str, ...] = ()


def instruments(graph: MixedGraph, treatment: str, outcome: str) -> tuple[Instrument, ...]:
    """The instruments for the total effect: the latest with the fewest covariates first.

    Covariates are sought among the ancestors of the instrument and the outcome, closest to the
    outcome, where they leave the instrument the most to say about the treatment.
    """
    without_effect = graph.cut_out_of(treatment)
    unaffected = frozenset(graph.nodes) - graph.descendants({treatment, outcome})
    found = []
    for variable in reversed(graph.ordered(unaffected)):
        covariates = separator(without_effect, variable, outcome, among=unaffected)
        if covariates is not None and not separated(graph, variable, treatment, covariates):
            found.append(Instrument(variable, graph.ordered(covariates)))
    return tuple(sorted(found, key=lambda instrument: len(instrument.covariates)))
