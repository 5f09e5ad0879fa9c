"""Concrete mechanisms in place of open ones. What fails for these does not hold for all."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from kdc.core.model.diagrams import Box, Diagram, Inverse, Operation
from kdc.core.model.expressions import Apply, Expression, Name, call, draw
from kdc.core.model.models import Model
from kdc.core.model.spaces import COUNT, POSITIVE, UNIT, Finite, Space

COEFFICIENTS = range(1, 10)  # enough of them that two paths seldom cancel


def model_instance(model: Model) -> Model:
    variables = (
        replace(each, mechanism=_filled(each.mechanism, each.name, each.parents, each.space))
        for each in model.variables
    )
    return replace(model, variables=tuple(variables))


def diagram_instance(diagram: Diagram) -> Diagram:
    boxes = (Box(_operation(box.operation), box.inputs) for box in diagram.boxes)
    return replace(diagram, boxes=tuple(boxes))


def _operation(operation: Operation) -> Operation:
    if isinstance(operation, Inverse):
        return Inverse(diagram_instance(operation.kernel), diagram_instance(operation.prior))
    body = _filled(operation.body, operation.name, operation.inputs, operation.output)
    return replace(operation, body=body)


def _filled(body: Expression | None, name: str, inputs: Sequence[str], space: Space) -> Expression:
    def within(node: Expression) -> Expression:
        node = node.map(within)
        return (
            Apply(diagram_instance(node.diagram), node.arguments)
            if isinstance(node, Apply)
            else node
        )

    return _mechanism(name, inputs, space) if body is None else within(body)


def _mechanism(name: str, inputs: Sequence[str], space: Space) -> Expression:
    """One that depends on every input. Its coefficients depend only on the name."""
    generator = Random(name)
    terms = (Name(each) * generator.choice(COEFFICIENTS) for each in inputs)
    signal = call("+", 0, generator.choice(COEFFICIENTS), *terms)
    if isinstance(space, Finite):
        weights = [signal**2 * state + 1 for state in range(len(space.states))]
        return draw("Categorical", *(weight / call("+", 0, *weights) for weight in weights))
    if space == UNIT:
        return draw("Beta", signal**2 + 1, 1)
    if space == POSITIVE:
        return draw("Gamma", signal**2 + 1, 1)
    return draw("Poisson", signal**2 + 1) if space == COUNT else draw("Normal", signal, 1)
