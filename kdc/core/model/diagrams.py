"""String diagrams in a Markov category, kept as hypergraphs.

A wire may be read any number of times, so copying, discarding and swapping are wiring and not
boxes. The laws of the category and of the comonoids therefore hold by construction:

>>> from kdc.core.model.spaces import REAL
>>> real = (REAL,)
>>> copy(real) >> swap(real, real) == copy(real)
True
>>> copy(real) >> identity(real) @ discard(real) == identity(real)
True
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from kdc.core.errors import InputError
from kdc.core.model.expressions import Expression, is_random
from kdc.core.model.spaces import Space, Wires, describe, fits


@dataclass(frozen=True)
class Kernel:
    """A generating morphism. Without a body it is open: it stands for any kernel of its type."""

    name: str
    inputs: tuple[str, ...]
    domain: Wires
    output: Space
    body: Expression | None

    @property
    def codomain(self) -> Wires:
        return (self.output,)

    @cached_property
    def deterministic(self) -> bool:
        return self.body is not None and not is_random(self.body)

    @cached_property
    def diagram(self) -> "Diagram":
        """The diagram of this one box."""
        return single(self, Recipe("kernel", (self,)))


@dataclass(frozen=True)
class Inverse:
    """The box that `ran` makes: the law of the kernel's input given its output, under the prior."""

    kernel: "Diagram"
    prior: "Diagram"
    name = "ran"
    deterministic = False

    @property
    def domain(self) -> Wires:
        return self.kernel.codomain

    @property
    def codomain(self) -> Wires:
        return self.kernel.domain


Operation = Kernel | Inverse


@dataclass(frozen=True)
class Box:
    operation: Operation
    inputs: tuple[int, ...]


@dataclass(frozen=True)
class Recipe:
    """How a diagram was written: kernel, id, copy, discard, swap, >>, @, lan or ran."""

    operator: str
    operands: "tuple[Kernel | Wires | Diagram, ...]"


@dataclass(frozen=True)
class Diagram:
    """Wires are numbered: first the domain's, then the outputs of each box in turn.

    `==` compares hypergraphs box by box. Whether two diagrams mean the same is for the prover.
    """

    domain: Wires
    boxes: tuple[Box, ...]
    outputs: tuple[int, ...]
    name: str | None = field(default=None, compare=False)
    recipe: Recipe | None = field(default=None, compare=False, repr=False)

    @cached_property
    def wires(self) -> Wires:
        """The space of each wire."""
        return (*self.domain, *(space for box in self.boxes for space in box.operation.codomain))

    @cached_property
    def codomain(self) -> Wires:
        return tuple(self.wires[wire] for wire in self.outputs)

    @cached_property
    def deterministic(self) -> bool:
        return all(box.operation.deterministic for box in self.boxes)

    @property
    def signature(self) -> str:
        return f"{describe(self.domain)} -> {describe(self.codomain)}"

    def steps(self) -> Iterator[tuple[Box, range]]:
        """Each box, with the wires that it writes."""
        start = len(self.domain)
        for box in self.boxes:
            written = range(start, start + len(box.operation.codomain))
            yield box, written
            start = written.stop

    def __rshift__(self, after: "Diagram") -> "Diagram":
        check_fit(self.codomain, after.domain)
        builder = Builder(self.domain)
        outputs = builder.include(after, builder.include(self, builder.inputs))
        return written(builder.finish(outputs), ">>", self, after)

    def __matmul__(self, beside: "Diagram") -> "Diagram":
        builder, split = Builder(self.domain + beside.domain), len(self.domain)
        outputs = builder.include(self, builder.inputs[:split])
        outputs += builder.include(beside, builder.inputs[split:])
        return written(builder.finish(outputs), "@", self, beside)


class Builder:
    """Builds a diagram as one writes a program: each step reads wires and gives new ones."""

    def __init__(self, domain: Wires = ()) -> None:
        self.domain = domain
        self.inputs = tuple(range(len(domain)))
        self.wires = list(domain)
        self.boxes: list[Box] = []

    def add(self, operation: Operation, inputs: Sequence[int]) -> tuple[int, ...]:
        start = len(self.wires)
        self.boxes.append(Box(operation, tuple(inputs)))
        self.wires += operation.codomain
        return tuple(range(start, len(self.wires)))

    def include(self, diagram: Diagram, inputs: Sequence[int]) -> tuple[int, ...]:
        renamed = list(inputs)
        for box in diagram.boxes:
            renamed += self.add(box.operation, [renamed[wire] for wire in box.inputs])
        return tuple(renamed[wire] for wire in diagram.outputs)

    def finish(self, outputs: Sequence[int]) -> Diagram:
        return Diagram(self.domain, tuple(self.boxes), tuple(outputs))


def written(diagram: Diagram, operator: str, *operands: Kernel | Wires | Diagram) -> Diagram:
    return replace(diagram, name=None, recipe=Recipe(operator, operands))


def check_fit(given: Wires, expected: Wires) -> None:
    if not fits(given, expected):
        raise InputError(f"Wires {describe(given)} do not fit where {describe(expected)} is taken.")


def single(operation: Operation, recipe: Recipe) -> Diagram:
    builder = Builder(operation.domain)
    return replace(builder.finish(builder.add(operation, builder.inputs)), recipe=recipe)


def project(wires: Wires, kept: Sequence[int]) -> Diagram:
    """Any wiring at all: the outputs are these inputs, which may repeat."""
    return Diagram(wires, (), tuple(kept))


def identity(wires: Wires) -> Diagram:
    return written(project(wires, range(len(wires))), "id", wires)


def copy(wires: Wires) -> Diagram:
    return written(project(wires, 2 * list(range(len(wires)))), "copy", wires)


def discard(wires: Wires) -> Diagram:
    return written(project(wires, ()), "discard", wires)


def swap(left: Wires, right: Wires) -> Diagram:
    order = list(range(len(left + right)))
    crossed = project(left + right, order[len(left) :] + order[: len(left)])
    return written(crossed, "swap", left, right)
