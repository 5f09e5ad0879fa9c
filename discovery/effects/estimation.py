"""From a question to its estimates: by an experiment if there is one, and else by the graph."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from kdc.core.graph.identification.routes import Case, Route, cases, grouped
from kdc.core.graph.implications import closures
from kdc.core.graph.readings import OpenGraph
from kdc.core.table import Table
from kdc.discovery.completeness import complete_rows
from kdc.discovery.effects.attempts import Attempt, Attempts
from kdc.discovery.effects.curve import bent, landmarks
from kdc.discovery.effects.nuisance import with_thresholds
from kdc.discovery.effects.question import Question
from kdc.discovery.effects.result import Estimate, Gap
from kdc.discovery.effects.sample import (
    FOLDS,
    LEAST_ROWS,
    Sample,
    Unsuitable,
    design_of,
    regime_design,
)
from kdc.geometry.estimated.comparison import closure_test
from kdc.geometry.estimated.invariance import Untestable

Answer = Estimate | Gap

CONTRADICTED = 0.01  # the p-value of a closure below which an experiment overrules the graph
ROUNDING = 1e-6  # relative
PIECES = 3  # of a curve: enough to show an S as well as a U
MISSING = "whether a cell is missing does not depend on its own value, given the other variables"


@dataclass(eq=False)
class Study:
    """One treatment and outcome in one table. `notes` grow as questions are answered."""

    table: Table
    graph: OpenGraph
    treatment: str
    outcome: str
    kinds: Mapping[str, str]
    """How some regimes change the treatment: "do", "shift", "scale" or "policy"."""
    learned: bool
    """The graph came from data, so what it says is a finding to check and not a premise."""
    route: Route | None = None
    level: float = 0.95
    seed: int = 0
    notes: dict[str, None] = field(default_factory=dict)
    _known: dict[tuple[Question, Attempt], Estimate | str] = field(default_factory=dict)

    def answers(self, question: Question) -> list[Answer]:
        failures = []
        for attempt in self._experiments(question):
            if isinstance(outcome := self._try(question, attempt), Estimate):
                return [outcome]
            failures.append(outcome)
        if self.route is Route.EXPERIMENT:
            alone = f"no regime targets {self.treatment} and spares other causes of {self.outcome}"
            identified = bool(failures) or all(case.plans for case in self._cases)
            return [Gap(failures[-1] if failures else alone, identified)]
        self._note(*failures[-1:])
        answers = self._by_cases(question, self._cases)
        if self.graph.open and not _any_estimate(answers):
            # An instrument that fits every reading but not the rows has cut the readings short.
            finer = self._by_cases(question, cases(self.graph, self.treatment, self.outcome, False))
            return finer if _any_estimate(finer) else answers
        return answers

    def _by_cases(self, question: Question, found: list[Case]) -> list[Answer]:
        answers = grouped([(case, self._observed(question, case)) for case in found])
        return [replace(answer, when=when) for answer, when in answers.items()]

    @cached_property
    def _attempts(self) -> Attempts:
        return Attempts(self.table, self.graph.possible, self.kinds, self.treatment, self.outcome)

    @cached_property
    def _cases(self) -> list[Case]:
        return cases(self.graph, self.treatment, self.outcome)

    def _experiments(self, question: Question) -> Iterator[Attempt]:
        """Those that speak for the whole population come before those that speak for the moved."""
        if self.route in (None, Route.EXPERIMENT):
            yield from self._attempts.randomised()
            if question.contrast:
                yield from self._pooled
            yield from self._attempts.against_control()

    @cached_property
    def _pooled(self) -> list[Attempt]:
        if self.learned:
            return []
        attempts = [each for plan in self._cases[0].plans for each in self._attempts.pooled(plan)]
        return attempts if attempts and self._upheld(attempts[0]) else []

    def _upheld(self, attempt: Attempt) -> bool:
        """Whether the experiments leave alone the conditionals that the graph says they do."""
        used = {self.outcome, *attempt.plan.covariates, *attempt.plan.through}
        claims = [
            claim
            for label in attempt.regimes
            for claim in closures(self.graph.certain, label, self.treatment)
            if claim.variable in used
        ]
        for claim in claims:
            try:
                found = closure_test(self.table, claim.regime, claim.variable, claim.given)
            except Untestable:
                continue
            if found.p_value * len(claims) < CONTRADICTED:
                self._note(f"the data refute {claim}, so the graph is not relied on")
                return False
        return True

    def _observed(self, question: Question, case: Case) -> Answer:
        if not case.plans:
            return Gap(case.reason, identified=False)
        plans = [plan for plan in case.plans if self.route in (None, plan.route)]
        if self.learned:
            plans.sort(key=lambda plan: plan.route is Route.NO_PATH)
        failures: dict[Route, str] = {}
        for plan in plans:
            if plan.route is Route.NO_PATH:
                return self._zero(question)
            outcome = self._try(question, self._attempts.observational(plan))
            if isinstance(outcome, Estimate):
                self._note(*failures.values())
                return outcome
            if plan.route is not Route.FORMULA or len(plans) == 1:
                failures.setdefault(plan.route, outcome)
        routes = ", ".join(dict.fromkeys(plan.route for plan in case.plans))
        refusal = f"the route {self.route} is not open; the graph allows: {routes}"
        return Gap("; ".join(failures.values()) or refusal, identified=True)

    def _zero(self, question: Question) -> Estimate:
        premise = f"no directed path leads from {self.treatment} to {self.outcome}"
        method = "the graph alone, with no use of the data"
        assumptions = (self._graph_premise, premise)
        return Estimate(str(question), 0.0, 0.0, (0.0, 0.0), Route.NO_PATH, method, 0, assumptions)

    @property
    def _graph_premise(self) -> str:
        doubt = ", though it was learned: the interval leaves that doubt out" * self.learned
        return f"the graph is right{doubt}"

    def _try(self, question: Question, attempt: Attempt) -> Estimate | str:
        """The estimate, or why these rows give none."""
        if (question, attempt) not in self._known:
            try:
                sample = self._sample(question, attempt)
                estimate = self._estimate(question, attempt, sample)
                if question.contrast is None and bent(sample, sample.covariates):
                    estimate = self._in_pieces(estimate, question, attempt, sample)
                self._known[question, attempt] = estimate
            except Unsuitable as cause:
                self._known[question, attempt] = f"{attempt.method} cannot give {question}: {cause}"
        return self._known[question, attempt]

    def _in_pieces(
        self, slope: Estimate, question: Question, attempt: Attempt, sample: Sample
    ) -> Estimate:
        """One slope says little of a curve: that of a U is 0. Add steps, if they depart from it."""
        pieces, departs = [], False
        for before, after in pairwise(landmarks(sample.treatment, PIECES + 1)):
            with suppress(Unsuitable):
                piece = self._estimate(replace(question, contrast=(before, after)), attempt, sample)
                low, high = np.array(piece.interval) / (after - before)
                departs |= max(low - slope.value, slope.value - high) > ROUNDING * abs(slope.value)
                pieces.append(piece)
        return replace(slope, pieces=tuple(pieces)) if departs else slope

    def _estimate(self, question: Question, attempt: Attempt, sample: Sample) -> Estimate:
        found = attempt.estimator(sample, question.contrast, self.level)
        rows, plan = len(sample.outcome), attempt.plan
        premise = self._graph_premise * (plan.route is not Route.EXPERIMENT)
        assumptions = [*filter(None, (premise, *attempt.assumptions, found.assumption))]
        if lost := int(attempt.rows(self.table).sum()) - rows:
            self._note(f"{lost:,} rows lack a cell; the others are weighted to stand in for them")
            assumptions.append(MISSING)
        if found.caution:
            self._note(found.caution)
        return Estimate(
            estimand=f"{question}{'' if found.assumption else self._population(question, attempt)}",
            value=found.value,
            stderr=found.stderr,
            interval=(found.low, found.high),
            route=Route.EXPERIMENT if attempt.regimes else plan.route,
            method=attempt.method,
            rows=rows,
            assumptions=tuple(assumptions),
            covariates=plan.covariates,
            through=plan.through,
            regimes=attempt.regimes,
        )

    def _population(self, question: Question, attempt: Attempt) -> str:
        if attempt.local:
            return f", where {self.treatment} was moved"
        return "" if question.contrast else ", averaged over its values in these rows"

    def _sample(self, question: Question, attempt: Attempt) -> Sample:
        """The complete rows, sorted so that the folds do not depend on the order of the file."""
        if attempt.control and self.table.control is None:
            raise Unsuitable("no regime is observational; name one with --control")
        if attempt.local and not question.ordered:
            raise Unsuitable(f"the values of {self.treatment} have no order")
        plan, table = attempt.plan, self.table.take(attempt.rows(self.table))
        names = (self.treatment, self.outcome, *plan.covariates, *plan.through)
        complete, weights = complete_rows(table, names)
        if (rows := len(weights)) < LEAST_ROWS:
            raise Unsuitable(f"it needs {LEAST_ROWS} complete rows, and has {rows}")
        table = table.select(names).take(complete)
        order = np.lexsort([table.regime, *table.values.T])
        table = table.take(order)
        treatment, outcome = question.treatments(table), question.outcomes(table)
        for name, values in ((self.treatment, treatment), (self.outcome, outcome)):
            if np.ptp(values) == 0:
                raise Unsuitable(f"{name} does not vary in its rows")
        covariates = design_of(table, plan.covariates)
        return Sample(
            treatment,
            outcome,
            discrete=bool(question.treatment.levels),
            covariates=covariates if plan.formula else with_thresholds(treatment, covariates),
            through=design_of(table, plan.through) if plan.through else regime_design(table),
            weights=weights[order],
            folds=np.random.default_rng(self.seed).permutation(rows) % FOLDS,
            seed=self.seed,
        )

    def _note(self, *clauses: str) -> None:
        self.notes |= dict.fromkeys(f"{each[0].upper()}{each[1:]}." for each in clauses)


def _any_estimate(answers: list[Answer]) -> bool:
    return any(isinstance(each, Estimate) for each in answers)
