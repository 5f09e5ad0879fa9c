"""Tests that also take contexts: the regime, domain or time that a row comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kdc.core.arrays import Floats
from kdc.core.table import Kind, Table
from kdc.discovery.independence.interface import UNTESTABLE, IndependenceTest, Outcome, Question
from kdc.discovery.independence.products import UNORDERED, Mixed, Regression, association, whitened
from kdc.discovery.independence.rows import Rows

ROWS_PER_WAVE = 25  # the shortest half period that a change in time is looked for at
MOST_WAVES = 24
GLANCE_ROWS = 600
LEAST_GLANCE_STEP = 4  # with fewer rows than this many glances, a glance saves no time
BEYOND_DOUBT = 1e-7


@dataclass(frozen=True, eq=False)
class Change:
    """Whether a variable's level, spread or slopes change with a context, given other variables.

    The context is the last column of the regression's rows: labels, or times from 0 to 1.
    """

    regression: Mixed
    glance: "Change | None" = None
    """The same test on a few of the rows. Most changes are plain enough for it."""

    @classmethod
    def of(cls, table: Table, regression: Regression) -> Self:
        step, glance = len(table.values) // GLANCE_ROWS, None
        if step >= LEAST_GLANCE_STEP:
            spread_out = np.lexsort(table.values.T[[0, -1]])[::step]
            glance = cls(regression(Rows(table.take(spread_out))))
        return cls(regression(Rows(table)), glance)

    def __call__(self, variable: int, given: tuple[int, ...]) -> Outcome:
        if self.glance and (outcome := self.glance(variable, given)).p_value < BEYOND_DOUBT:
            return outcome
        regression = self.regression
        projection = regression.projection([variable], given)
        if not projection.strata:
            return UNTESTABLE
        level = projection.standard(regression.lines(variable))
        if not len(level):
            return UNTESTABLE
        parts = [level]
        if regression.rows.kinds[variable] not in UNORDERED:
            parts.append(whitened(projection.residuals(np.abs(level))))
        if given:
            lines = np.concatenate([regression.lines(each) for each in given])[:, projection.rows]
            slopes = (level[:, None] * lines).reshape(-1, level.shape[1])
            # Together the slopes weigh as much in the statistic's spread as the level does.
            parts.append(whitened(projection.residuals(slopes)) / len(lines) ** 0.25)
        context = projection.residuals(self._context[:, projection.rows])
        return association(np.concatenate(parts), context, projection)

    @cached_property
    def _context(self) -> Floats:
        """Indicators of the labels; or cosines of time, the slower ones weighing more."""
        rows = self.regression.rows
        if rows.kinds[-1] is Kind.CATEGORICAL:
            return self.regression.lines(len(rows.kinds) - 1)
        waves = np.arange(1, min(len(rows) // ROWS_PER_WAVE, MOST_WAVES) + 2)[:, None]
        return np.asarray(np.cos(np.pi * waves * rows.values[-1]) / waves**0.25)


class WithContexts(IndependenceTest):
    """The nodes after the first `variables` are contexts. `within` tests within all of them."""

    def __init__(self, within: IndependenceTest, variables: int, changes: Sequence[Change]) -> None:
        super().__init__()
        self.name, self.batch = within.name, min(within.batch, 8 * IndependenceTest.batch)
        self.handful = within.handful
        self._within, self._variables, self._changes = within, variables, changes

    def affords(self, variables: Sequence[int]) -> bool:
        return self._within.affords(variables)

    def given_the_rest(self, variables: Sequence[int]) -> list[Outcome]:
        return self._counted(self._within.given_the_rest(variables))

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        plain = iter(
            self._within._answer([each for each in questions if each[1] < self._variables])
        )
        return [
            next(plain) if b < self._variables else self._changes[b - self._variables](a, given)
            for a, b, given in questions
        ]
