"""What every independence test offers. Variables are column positions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from kdc.core.arrays import Bools, Floats

Question = tuple[int, int, tuple[int, ...]]
"""Are the first two independent given the rest?"""

REMEMBERED = 2_000_000  # answers; about half a gigabyte, after which the cache starts afresh


class Outcome(NamedTuple):
    p_value: float
    """NaN if the rows are too few or too uniform to tell. So `p_value > alpha` is then false."""
    strength: float
    """From 0 to 1, like the size of a partial correlation."""

    @property
    def testable(self) -> bool:
        return not isnan(self.p_value)


UNTESTABLE = Outcome(nan, nan)


def outcomes_of(p_values: Floats, strengths: Floats, answered: Bools) -> list[Outcome]:
    found = zip(p_values.tolist(), strengths.tolist(), answered.tolist(), strict=True)
    return [Outcome(p_value, size) if known else UNTESTABLE for p_value, size, known in found]


def either(first: Floats | float, second: Floats | float, share: float) -> Floats:
    """One p-value from two, by Šidák's rule. The first gets this share of the level."""
    with np.errstate(divide="ignore"):
        kept = np.maximum(np.log1p(-first) / share, np.log1p(-second) / (1 - share))
    return np.asarray(-np.expm1(kept))


class IndependenceTest(ABC):
    """Answers each question once. Asking many at a time is faster than asking one by one."""

    name: str
    batch = 32
    """About as many questions as can be answered between two looks at the clock."""
    handful = 1
    """About as many questions as cost little more than one."""

    def __init__(self) -> None:
        self.count = 0
        """The questions that were worked out, as against looked up."""
        self.untestable = 0
        """Those among them that had no answer."""
        self.notes: tuple[str, ...] = ()
        """What the test did to the data."""
        self._answers: dict[Question, Outcome] = {}

    def __call__(self, first: int, second: int, given: Iterable[int] = ()) -> Outcome:
        return self.ask([(first, second, tuple(given))])[0]

    def ask(self, questions: Iterable[Question]) -> list[Outcome]:
        answers = self._answers
        if len(answers) > REMEMBERED:
            answers.clear()
        keys = [
            (a, b, tuple(sorted(given))) if a < b else (b, a, tuple(sorted(given)))
            for a, b, given in questions
        ]
        if new := [key for key in dict.fromkeys(keys) if key not in answers]:
            answers.update(zip(new, self._counted(self._answer(new)), strict=True))
        return [answers[key] for key in keys]

    def given_the_rest(self, variables: Sequence[int]) -> list[Outcome]:
        """Each pair, in the order of `combinations`, given all the other variables."""
        return self.ask(
            (a, b, tuple(other for other in variables if other not in (a, b)))
            for a, b in combinations(variables, 2)
        )

    def affords(self, variables: Sequence[int]) -> bool:
        """Whether conditioning on all of these at once leaves the test its power."""
        return False

    @abstractmethod
    def _answer(self, questions: Sequence[Question]) -> list[Outcome]: ...

    def _counted(self, outcomes: list[Outcome]) -> list[Outcome]:
        self.count += len(outcomes)
        self.untestable += outcomes.count(UNTESTABLE)
        return outcomes
