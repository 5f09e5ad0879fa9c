"""Opening up the diagrams that serve as mechanisms, so that only equations are left."""

from collections.abc import Sequence
from dataclasses import replace

from kdc.core.errors import InputError
from kdc.core.model.diagrams import Diagram, Inverse, Kernel
from kdc.core.model.expressions import (
    Apply,
    Expression,
    Name,
    Number,
    Parameter,
    State,
    substitute,
    walk,
)
from kdc.core.model.mechanisms import inlined
from kdc.core.model.models import Model, Variable
from kdc.core.model.spaces import Space


class Unfolder:
    """Turns the wires of diagrams into latent variables, and collects those in causal order."""

    def __init__(self) -> None:
        self.variables: list[Variable] = []

    def diagram(self, diagram: Diagram, inputs: Sequence[Expression]) -> list[Expression]:
        """The outputs, in terms of the collected variables."""
        wires = [
            self.wire("input", space, value)
            for space, value in zip(diagram.domain, inputs, strict=True)
        ]
        for box in diagram.boxes:
            read = [wires[wire] for wire in box.inputs]
            if isinstance(box.operation, Inverse):
                wires += self.inverse(box.operation, read)
            else:
                wires.append(self.kernel(box.operation, read))
        return [wires[wire] for wire in diagram.outputs]

    def expression(self, expression: Expression) -> Expression:
        if not any(isinstance(node, Apply) for node in walk(expression)):
            return expression
        node = inlined(expression).map(self.expression)
        return self.diagram(node.diagram, node.arguments)[0] if isinstance(node, Apply) else node

    def kernel(self, kernel: Kernel, inputs: Sequence[Expression]) -> Expression:
        if kernel.body is None:
            parents = tuple(each.name for each in inputs if isinstance(each, Name))
            return self.declare(Variable(kernel.name, kernel.output, open_parents=parents))
        body = substitute(kernel.body, dict(zip(kernel.inputs, inputs, strict=True)))
        return self.wire(kernel.name, kernel.output, self.expression(body))

    def inverse(self, inverse: Inverse, inputs: Sequence[Expression]) -> list[Expression]:
        raise InputError("A mechanism made with `ran` has no equation. Write it as a kernel.")

    def wire(self, label: str, space: Space, value: Expression) -> Expression:
        """The value in a form that may be read twice without being drawn twice."""
        if isinstance(value, Name | Number | Parameter | State):
            return value
        return self.declare(Variable(label, space, value))

    def declare(self, variable: Variable) -> Name:
        name = f"{variable.name}`{len(self.variables)}"  # no name in a file holds a backquote
        self.variables.append(replace(variable, name=name, latent=True))
        return Name(name)


def label(name: str) -> str:
    """The name in the file of a variable that an `Unfolder` declared."""
    return name.partition("`")[0]


def unfolded(model: Model) -> Model:
    """The same model with no `Apply` in its mechanisms."""
    unfolder = Unfolder()
    for variable in model.variables:
        mechanism = variable.mechanism and unfolder.expression(variable.mechanism)
        unfolder.variables.append(replace(variable, mechanism=mechanism))
    return replace(model, variables=tuple(unfolder.variables))
