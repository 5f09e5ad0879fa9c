"""The state that every method shares: which pairs may still be adjacent, and the evidence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice
from typing import NamedTuple

from kdc.core.graph.equivalence.orientation import Pair
from kdc.core.knowledge import Constraints
from kdc.discovery.independence.interface import UNTESTABLE, IndependenceTest, Outcome, Question
from kdc.discovery.problem import Budget

Given = tuple[int, ...]

LOOK_AHEAD = 8  # a round asks a pair one set, and another for every this many that have failed
ROUND_SIZE = 20_000  # questions held at once


class Finding(NamedTuple):
    given: Given
    outcome: Outcome
    by_the_rest: bool = False
    """The test was given all other variables. `given` is then a Markov boundary among them."""


class Search:
    """Nodes are positions in `names`. The last `contexts` of them say where a row came from;
    tests condition on them unasked, so they join the skeleton only after the variables."""

    def __init__(
        self,
        names: Sequence[str],
        test: IndependenceTest,
        constraints: Constraints,
        alpha: float,
        hidden_causes: bool,
        budget: Budget | None = None,
        contexts: int = 0,
    ) -> None:
        self.names, self.test, self.alpha = tuple(names), test, alpha
        self.constraints, self.hidden_causes = constraints, hidden_causes
        self.budget = budget or Budget()
        self.variables = range(len(names) - contexts)
        self.contexts = range(len(names) - contexts, len(names))
        self.confoundable = constraints.confoundable & hidden_causes
        self.possible = constraints.allowed | constraints.allowed.T | self.confoundable
        self.required = constraints.required | constraints.required.T
        self.neighbours: list[set[int]] = [set() for _ in names]
        self.separators: dict[Pair, Finding] = {}
        """The first finding of independence for each pair that has one."""
        self.weakest: dict[Pair, Finding] = {}
        """For the other pairs, the finding that came closest."""
        self.thrifty = False
        """Each pair was tested given all the rest, which spares most colliders a second test."""
        self.notes: list[str] = []
        self._ties = [defaultdict[int, float](float) for _ in names]
        self._later = [set(row.nonzero()[0].tolist()) for row in constraints.precedes]

    def join(self, pairs: Iterable[Pair]) -> None:
        for a, b in pairs:
            self.neighbours[a].add(b)
            self.neighbours[b].add(a)

    def part(self, a: int, b: int) -> None:
        self.neighbours[a].discard(b)
        self.neighbours[b].discard(a)

    def edges(self) -> list[Pair]:
        return [(a, b) for a, near in enumerate(self.neighbours) for b in sorted(near) if a < b]

    def open_edges(self) -> list[Pair]:
        """The edges that a test could remove."""
        return [pair for pair in self.edges() if not self.required[pair]]

    def independent(self, outcome: Outcome) -> bool:
        return outcome.p_value > self.alpha

    def ask(self, questions: Sequence[Question], step: str) -> list[Outcome]:
        """Questions that there is no time for come back untestable."""
        outcomes: list[Outcome] = []
        for start in range(0, len(questions), self.test.batch):
            if self.budget.spent(step, start / len(questions)):
                break
            outcomes += self.test.ask(questions[start : start + self.test.batch])
        return outcomes + [UNTESTABLE] * (len(questions) - len(outcomes))

    def weigh(self, questions: Sequence[Question], step: str) -> list[Outcome]:
        """Ask, and part the pairs that are found independent."""
        outcomes = self.ask(questions, step)
        for (a, b, given), outcome in zip(questions, outcomes, strict=True):
            self.record((a, b) if a < b else (b, a), Finding(given, outcome))
        return outcomes

    def record(self, pair: Pair, finding: Finding, level: float = 0) -> None:
        """A `level` above alpha asks for a higher p-value to part the pair."""
        p_value = finding.outcome.p_value
        if pair in self.separators:
            return
        if p_value > self.alpha and p_value > level and not self.required[pair]:
            self.separators[pair] = finding
            self.part(*pair)
        elif pair in self.weakest:
            best = self.weakest[pair].outcome
            if (p_value, -finding.outcome.strength) > (best.p_value, -best.strength):
                self.weakest[pair] = finding
        elif finding.outcome.testable:
            self.weakest[pair], (a, b) = finding, pair
            self._ties[a][b] = self._ties[b][a] = finding.outcome.strength

    def separate(self, candidates: Mapping[Pair, Iterable[Given]], step: str) -> set[Pair]:
        """Try each pair's sets in turn until one separates it. Return the pairs where one did.

        All pairs advance together, so that the test gets its questions in batches.
        """
        waiting = {pair: iter(sets) for pair, sets in candidates.items()}
        separated: set[Pair] = set()
        failed = 0
        while waiting and not self.budget.exhausted:
            ahead = max(failed // LOOK_AHEAD, (self.test.handful - 1) // len(waiting))
            width = 1 + min(ahead, ROUND_SIZE // len(waiting))
            questions = [
                (a, b, given) for (a, b), sets in waiting.items() for given in islice(sets, width)
            ]
            for (a, b, _), outcome in zip(questions, self.weigh(questions, step), strict=True):
                if outcome.p_value > self.alpha:
                    separated.add((a, b))
            waiting = {(a, b): waiting[a, b] for a, b, _ in questions if (a, b) not in separated}
            failed += width
        return separated

    def ranked(self, a: int, b: int, pool: Iterable[int]) -> list[int]:
        """The nodes of the pool that could help to separate the pair, the likeliest first.

        Only ancestors of the two ever help, so what comes after both is left out.
        """
        useful = sorted(set(pool) - {a, b} - (self._later[a] & self._later[b]))
        first, second = self._ties[a], self._ties[b]
        return sorted(useful, key=lambda node: -first[node] * second[node])

    def promise(self, a: int, b: int, node: int) -> float:
        """How strongly the node is tied to both of the pair."""
        return self._ties[a][node] * self._ties[b][node]


def ordered(a: int, b: int) -> Pair:
    return (a, b) if a < b else (b, a)


def subsets(pool: Sequence[int], largest: int | None = None) -> Iterator[Given]:
    """Smallest first.

    >>> list(subsets([7, 3]))
    [(), (7,), (3,), (7, 3)]
    """
    sizes = range((len(pool) if largest is None else largest) + 1)
    return chain.from_iterable(combinations(pool, size) for size in sizes)
