"""An effect whose formula depends on how the open marks of a graph are read.

>>> print(undetermined(OpenGraph.of("XY", [("X", "---", "Y")], "CPDAG"), "X", "Y"))
If X -> Y:
  P(Y | X)
If Y -> X:
  P(Y)
"""

from dataclasses import dataclass

from kdc.core.graph.identification.formula import Conditional, Formula, Sum
from kdc.core.graph.identification.notation import LATEX, TEXT
from kdc.core.graph.identification.routes import Case, Route, cases, condition, grouped
from kdc.core.graph.mixed import MixedGraph, Nodes
from kdc.core.graph.readings import OpenGraph


@dataclass(frozen=True)
class Undetermined:
    graph: MixedGraph
    answers: tuple[tuple[Formula | str, tuple[str, ...]], ...]
    """Each formula, or reason why there is none, with the readings under which it holds."""

    def __str__(self) -> str:
        lines = []
        for answer, when in self.answers:
            lines += condition(when)
            text = answer if isinstance(answer, str) else TEXT.formula(answer, self.graph)
            lines.append(f"  {text}")
        return "\n".join(lines)

    def to_list(self) -> list[dict[str, object]]:
        return [
            {
                "when": list(when),
                "formula": None if isinstance(answer, str) else TEXT.formula(answer, self.graph),
                "latex": None if isinstance(answer, str) else LATEX.formula(answer, self.graph),
                "reason": answer if isinstance(answer, str) else None,
            }
            for answer, when in self.answers
        ]


def undetermined(graph: OpenGraph, treatment: str, outcome: str) -> Formula | Undetermined:
    """The formula alone, if it is the same under every reading."""
    found = cases(graph, treatment, outcome, local=False)
    answers = grouped(
        [(case, _formula(graph.possible, case, treatment, outcome)) for case in found]
    )
    only, *others = answers
    if isinstance(only, Formula) and not others:
        return only
    return Undetermined(graph.possible, tuple(answers.items()))


def _formula(graph: MixedGraph, case: Case, treatment: str, outcome: str) -> Formula | str:
    if not case.plans:
        return case.reason
    route = case.plans[0].route
    if route is Route.NO_PATH:
        return Formula.of(Conditional(outcome))
    if route is Route.ADJUSTMENT:
        strata = graph.ordered(min((p.covariates for p in case.plans if p.route is route), key=len))
        chain = (Conditional(each, Nodes(strata[:at])) for at, each in enumerate(strata))
        summand = Formula.of(Conditional(outcome, Nodes((treatment, *strata))), *chain)
        return Formula.of(Sum(Nodes(strata), summand)) if strata else summand
    return next(plan.formula for plan in case.plans if plan.formula)
