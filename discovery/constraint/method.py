"""The course that all the methods take. They differ in how they find the skeleton."""

from collections.abc import Callable
from dataclasses import dataclass

from kdc.discovery.constraint.adjacency import attach_contexts
from kdc.discovery.constraint.marks import Marking
from kdc.discovery.constraint.report import report
from kdc.discovery.constraint.search import Search
from kdc.discovery.constraint.study import Study
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result


@dataclass(frozen=True)
class Method:
    find_skeleton: Callable[[Search], None]
    hidden_causes: bool

    def mark(self, search: Search) -> Marking:
        self.find_skeleton(search)
        attach_contexts(search)
        marking = Marking(search)
        marking.spread()
        return marking

    def discover(self, problem: Problem) -> Result:
        study = Study.of(problem, self.hidden_causes)
        return report(study, self.mark(study.search).finish())
