r"""Formulas as a textbook writes them. A summed variable whose name is taken gets a prime.

>>> from kdc.core.graph.identification.algorithm import identify
>>> graph = MixedGraph.of("XMY", directed=["XM", "MY"], bidirected=["XY"])
>>> front_door = identify(graph, "Y", "X")
>>> print(TEXT.formula(front_door, graph))
sum_{M} P(M | X) sum_{X'} P(Y | X', M) P(X')
>>> print(LATEX.formula(front_door, graph))
\sum_{M} P(M \mid X) \sum_{X'} P(Y \mid X', M) P(X')
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from kdc.core.graph.identification.formula import Conditional, Factor, Formula, Sum
from kdc.core.graph.mixed import MixedGraph, Nodes
from kdc.core.latex import latex_name


@dataclass(frozen=True)
class Notation:
    """How to write a name, and templates for the rest."""

    name: Callable[[str], str]
    bar: str
    action: str
    total: str
    ratio: str
    bracket: str

    def query(
        self, outcomes: Sequence[str], treatments: Sequence[str], given: Sequence[str] = ()
    ) -> str:
        """
        >>> TEXT.query(["blood pressure"], ["salt"], ["age"])
        'P(`blood pressure` | do salt, age)'
        """
        actions = [self.action % self.name(each) for each in treatments]
        return self.probability(map(self.name, outcomes), [*actions, *map(self.name, given)])

    def probability(self, variables: Iterable[str], given: Sequence[str]) -> str:
        return f"P({', '.join(variables)}{self.bar if given else ''}{', '.join(given)})"

    def formula(self, formula: Formula, graph: MixedGraph, taken: Iterable[str] = ()) -> str:
        """Variables are listed in the graph's order. No sum reuses a `taken` name unprimed."""
        return _Writer(self, graph, Counter(formula.free.union(taken))).formula(formula)


def _text_name(name: str) -> str:
    return name if name.isidentifier() else f"`{name.replace('`', '``')}`"


TEXT = Notation(_text_name, " | ", "do %s", "sum_{%s} %s", "[%s] / [%s]", "[%s]")
LATEX = Notation(
    latex_name,
    r" \mid ",
    r"\mathrm{do}(%s)",
    r"\sum_{%s} %s",
    r"\frac{%s}{%s}",
    r"\left[%s\right]",
)


@dataclass(frozen=True)
class _Writer:
    notation: Notation
    graph: MixedGraph
    uses: Counter[str]
    """How many variables in scope have each name."""

    def names(self, variables: Nodes) -> list[str]:
        primes = {name: "'" * (self.uses[name] - 1) for name in self.graph.ordered(variables)}
        return [self.notation.name(name) + marks for name, marks in primes.items()]

    def formula(self, formula: Formula) -> str:
        above = [factor for factor, power in formula.powers for _ in range(power)]
        below = [factor for factor, power in formula.powers for _ in range(-power)]
        if below:
            return self.notation.ratio % (self.product(above), self.product(below))
        return self.product(above)

    def product(self, factors: Sequence[Factor]) -> str:
        """Effects before their causes, and sums last, since a sum reaches to the end."""
        sums = sorted(self.total(factor) for factor in factors if isinstance(factor, Sum))
        joints = self.joints([factor for factor in factors if isinstance(factor, Conditional)])
        written = [self.notation.probability(*map(self.names, joint)) for joint in joints]
        closed = sums if len(sums) == 1 else [self.notation.bracket % each for each in sums]
        return " ".join([*reversed(written), *closed]) or "1"

    def total(self, factor: Sum) -> str:
        inner = _Writer(self.notation, self.graph, self.uses + Counter(factor.bound))
        bound = ", ".join(inner.names(factor.bound))
        return self.notation.total % (bound, inner.formula(factor.body))

    def joints(self, conditionals: Sequence[Conditional]) -> list[tuple[Nodes, Nodes]]:
        """Undo the chain rule: P(a | c) P(b | a, c) is P(a, b | c)."""
        position = self.graph.ordered(self.graph.nodes).index
        joints: list[tuple[Nodes, Nodes]] = []
        for each in sorted(conditionals, key=lambda c: (position(c.variable), sorted(c.given))):
            variables, given = Nodes(), each.given
            if earlier := [joint for joint in joints if joint[0] | joint[1] == each.given]:
                variables, given = joints.pop(joints.index(earlier[0]))
            joints.append((variables | {each.variable}, given))
        return joints
