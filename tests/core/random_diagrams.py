"""Random string diagrams on finite spaces, and their meaning as stochastic matrices."""

from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
from hypothesis import strategies as st

from kdc.core.model.diagrams import Kernel, copy, discard, identity, swap
from kdc.core.model.expressions import Match, Name, State, draw
from kdc.core.model.kan import lan, ran
from kdc.core.model.spaces import BOOL, Finite

THREE = Finite("Three", ("a", "b", "c"))
spaces = st.sampled_from([BOOL, THREE])
wires = st.lists(spaces, max_size=2).map(tuple)
WIDEST = 3


def size(spaces):
    return prod(len(space.states) for space in spaces)


def points(spaces):
    return list(product(*(range(len(space.states)) for space in spaces)))


class Arrow:
    """A diagram, and the matrix that the same operations give, with a row for each input."""

    def __init__(self, diagram, matrix):
        self.diagram, self.matrix = diagram, np.array(matrix, dtype=object)
        self.domain, self.codomain = diagram.domain, diagram.codomain

    def __rshift__(self, after):
        return Arrow(self.diagram >> after.diagram, self.matrix @ after.matrix)

    def __matmul__(self, beside):
        return Arrow(self.diagram @ beside.diagram, np.kron(self.matrix, beside.matrix))

    def lan(self, state):
        return Arrow(lan(self.diagram, state.diagram), state.matrix @ self.matrix)

    def ran(self, state):
        """Bayes's rule. Every output must be possible."""
        joint = (state.matrix.T * self.matrix).T
        return Arrow(ran(self.diagram, state.diagram), joint / joint.sum(axis=1, keepdims=True))

    def __repr__(self):
        return f"Arrow({self.diagram.signature}, {self.matrix.tolist()})"


def _wiring(diagram, function):
    targets = points(diagram.codomain)
    rows = [[int(function(x) == y) for y in targets] for x in points(diagram.domain)]
    return Arrow(diagram, rows)


def Id(spaces):
    return _wiring(identity(spaces), lambda x: x)


def Copy(spaces):
    return _wiring(copy(spaces), lambda x: x + x)


def Discard(spaces):
    return _wiring(discard(spaces), lambda x: ())


def Swap(left, right):
    return _wiring(swap(left, right), lambda x: x[len(left) :] + x[: len(left)])


@st.composite
def kernels(take, domain, deterministic=False):
    """A random one has every output possible, so it is never deterministic."""
    output = take(spaces)
    count, rows = len(output.states), []

    def table(depth):
        if depth < len(domain):
            return Match(Name(f"x{depth}"), tuple(table(depth + 1) for _ in domain[depth].states))
        if deterministic:
            chosen = take(st.integers(0, count - 1))
            rows.append([int(state == chosen) for state in range(count)])
            return State(output, output.states[chosen])
        weights = take(st.lists(st.integers(1, 4), min_size=count, max_size=count))
        rows.append([Fraction(weight, sum(weights)) for weight in weights])
        return draw("Categorical", *rows[-1])

    inputs = tuple(f"x{depth}" for depth in range(len(domain)))
    return Arrow(Kernel("k", inputs, domain, output, table(0)).diagram, rows)


@st.composite
def arrows(take, domain=None, deterministic=False):
    """A few layers, each with one generator between identities."""
    arrow = Id(take(wires) if domain is None else domain)
    for _ in range(take(st.integers(1, 4))):
        now = arrow.codomain
        start = take(st.integers(0, len(now)))
        used = now[start : start + take(st.integers(0, 2))]
        steps = [Discard(used), Swap(used[:1], used[1:]), Copy(used)]
        steps += [take(kernels(used, deterministic or take(st.booleans())))] * 3
        room = WIDEST - len(now) + len(used)
        step = take(st.sampled_from([each for each in steps[::-1] if len(each.codomain) <= room]))
        arrow = arrow >> Id(now[:start]) @ step @ Id(now[start + len(used) :])
    return arrow
