"""From a question to its estimates: by an experiment if there is one, and else by the graph."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kdc.core.graph.identification.routes import Case, Plan, Route, cases
from kdc.core.graph.readings import OpenGraph
from kdc.core.table import Table
from kdc.discovery.effects.attempts import Attempt, experimental, observational
from kdc.discovery.effects.question import Question
from kdc.discovery.effects.result import Estimate, Gap
from kdc.discovery.effects.sample import FOLDS, LEAST_ROWS, Sample, Unsuitable, design_of
from kdc.geometry.estimated.splines.basis import Design

Answer = Estimate | Gap


@dataclass(eq=False)
class Study:
    """One treatment and outcome in one table. `notes` grow as questions are answered."""

    table: Table
    graph: OpenGraph
    treatment: str
    outcome: str
    kinds: Mapping[str, str]
    """How some regimes change the treatment: "do", "shift" or "scale"."""
    learned: bool
    """The graph came from data, so a missing path is a finding to check and not a premise."""
    route: Route | None = None
    level: float = 0.95
    seed: int = 0
    notes: dict[str, None] = field(default_factory=dict)
    _known: dict[tuple[Question, Plan], Estimate | str] = field(default_factory=dict)

    def answers(self, question: Question) -> list[Answer]:
        failures = []
        for outcome in (self._try(question, attempt) for attempt in self._experiments):
            if isinstance(outcome, Estimate):
                return [outcome]
            failures.append(outcome)
        if self.route is Route.EXPERIMENT:
            alone = f"no regime targets {self.treatment} and spares other causes of {self.outcome}"
            return [Gap(failures[-1] if failures else alone, identified=bool(failures))]
        self.notes |= dict.fromkeys(map(_sentence, failures[-1:]))
        readings: dict[Answer, list[str]] = {}
        for case in self._cases:
            when = ", ".join(map(str, case.readings))
            readings.setdefault(self._observed(question, case), []).append(when)
        if len(readings) == 1:
            return [*readings]
        return [replace(answer, when=tuple(when)) for answer, when in readings.items()]

    @cached_property
    def _experiments(self) -> list[Attempt]:
        if self.route not in (None, Route.EXPERIMENT):
            return []
        graph = self.graph.possible
        return [*experimental(self.table, graph, self.kinds, self.treatment, self.outcome)]

    @cached_property
    def _cases(self) -> list[Case]:
        return cases(self.graph, self.treatment, self.outcome)

    def _observed(self, question: Question, case: Case) -> Answer:
        if not case.plans:
            return Gap(case.reason, identified=False)
        plans = [plan for plan in case.plans if self.route in (None, plan.route)]
        if self.learned:
            plans.sort(key=lambda plan: plan.route is Route.NO_PATH)
        failures: list[str] = []
        for plan, outcome in self._outcomes(question, plans):
            if isinstance(outcome, Estimate):
                self.notes |= dict.fromkeys(map(_sentence, failures))
                return outcome
            if plan.route is not Route.FORMULA or plan is plans[0]:
                failures.append(outcome)
        routes = ", ".join(plan.route for plan in case.plans)
        refusal = f"the route {self.route} is not open; the graph allows: {routes}"
        return Gap("; ".join(failures) or refusal, identified=True)

    def _outcomes(
        self, question: Question, plans: Iterable[Plan]
    ) -> Iterator[tuple[Plan, Estimate | str]]:
        for plan in plans:
            if plan.route is Route.NO_PATH:
                yield plan, self._zero(question)
                continue
            if (question, plan) not in self._known:
                attempt = observational(plan, self.table, self.treatment, self.outcome, self.seed)
                self._known[question, plan] = self._try(question, attempt)
            yield plan, self._known[question, plan]

    def _zero(self, question: Question) -> Estimate:
        premise = f"no directed path leads from {self.treatment} to {self.outcome}"
        method = "the graph alone, with no use of the data"
        return Estimate(str(question), 0.0, 0.0, (0.0, 0.0), Route.NO_PATH, method, 0, (premise,))

    def _try(self, question: Question, attempt: Attempt) -> Estimate | str:
        """The estimate, or why these rows give none."""
        try:
            sample = self._sample(question, attempt)
            value, stderr, *interval, caution = attempt.estimator(
                sample, question.contrast, self.level
            )
        except Unsuitable as cause:
            return f"{attempt.method} cannot give {question}: {cause}"
        rows, plan = len(sample.outcome), attempt.plan
        if lost := int(attempt.rows.sum()) - rows:
            self.notes[f"{lost:,} rows with a missing cell were left out, as if at random."] = None
        if caution:
            self.notes[f"The estimate leans on extrapolation: {caution}."] = None
        return Estimate(
            estimand=f"{question}{self._population(question, attempt)}",
            value=value,
            stderr=stderr,
            interval=(interval[0], interval[1]),
            route=plan.route,
            method=attempt.method,
            rows=rows,
            assumptions=(*attempt.assumptions, *self._linearity(question, attempt)),
            covariates=plan.covariates,
            through=plan.through,
        )

    def _population(self, question: Question, attempt: Attempt) -> str:
        if attempt.local:
            return f", where {self.treatment} was moved"
        return "" if question.contrast else ", averaged over its values in these rows"

    def _linearity(self, question: Question, attempt: Attempt) -> tuple[str, ...]:
        needed = attempt.local and question.contrast and len(question.treatment.levels) != 2
        return (f"the effect is linear in {self.treatment}",) if needed else ()

    def _sample(self, question: Question, attempt: Attempt) -> Sample:
        """The complete rows, sorted so that the folds do not depend on the order of the file."""
        plan, experiment = attempt.plan, attempt.plan.route is Route.EXPERIMENT
        through = () if experiment else plan.through
        table = self.table.select((self.treatment, self.outcome, *plan.covariates, *through))
        table = table.take(attempt.rows & ~np.isnan(table.values).any(axis=1))
        table = table.take(np.lexsort([table.regime, *table.values.T]))
        if not experiment and table.control is None:
            raise Unsuitable("no regime is observational; name one with --control")
        if (rows := len(table.values)) < LEAST_ROWS:
            raise Unsuitable(f"only {rows} rows are complete")
        if attempt.local and not question.ordered:
            raise Unsuitable(f"the values of {self.treatment} have no order")
        treatment, outcome = question.treatments(table), question.outcomes(table)
        for name, values in ((self.treatment, treatment), (self.outcome, outcome)):
            if np.ptp(values) == 0:
                raise Unsuitable(f"{name} does not vary in its rows")
        regimes = Design.fit(table.regime[:, None].astype(np.float64), categorical=[0])
        return Sample(
            treatment,
            outcome,
            discrete=bool(question.treatment.levels),
            covariates=design_of(table, plan.covariates),
            through=regimes if experiment else design_of(table, through),
            folds=np.random.default_rng(self.seed).permutation(rows) % FOLDS,
        )


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
