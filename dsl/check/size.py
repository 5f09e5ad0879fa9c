"""How large an expression or a diagram is once every kernel in it is written out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kdc.core.model.diagrams import Diagram, Inverse
from kdc.core.model.expressions import Apply, Expression, Name
from kdc.dsl import limits
from kdc.dsl.check.scope import Scope
from kdc.dsl.source import Span
from kdc.dsl.syntax.errors import too_deep


class Size(NamedTuple):
    nodes: int = 1
    depth: int = 1


LEAF = Size()


@dataclass
class Measure:
    """Refuses what is past the limits. Work that the text does not show is charged to the scope."""

    scope: Scope
    span: Span

    def expression(self, node: Expression, inputs: Mapping[str, Size] = {}, level: int = 0) -> Size:
        if level > limits.NESTING:
            raise too_deep(self.span)
        if inputs:
            self.scope.spend(1, self.span)
        if isinstance(node, Name):
            return inputs.get(node.name, LEAF)
        if not node.children and not isinstance(node, Apply):
            return LEAF
        parts = [self.expression(child, inputs, level + 1) for child in node.children]
        if isinstance(node, Apply):
            size = self._applied(node.diagram, parts, level + 1)
        else:
            size = Size(
                1 + sum(part.nodes for part in parts), 1 + max(part.depth for part in parts)
            )
        if size.depth > limits.NESTING:
            raise too_deep(self.span)
        if size.nodes > limits.EXPANSION:
            self.scope.spend(size.nodes, self.span)
        return size

    def diagram(self, diagram: Diagram, level: int = 0) -> None:
        """Its boxes side by side, with the diagrams inside each `ran`."""
        if level > limits.NESTING:
            raise too_deep(self.span)
        self.scope.spend(len(diagram.wires) + len(diagram.outputs), self.span)
        for box in diagram.boxes:
            if isinstance(box.operation, Inverse):
                self.diagram(box.operation.kernel, level + 2)
                self.diagram(box.operation.prior, level + 2)

    def _applied(self, diagram: Diagram, arguments: Sequence[Size], level: int) -> Size:
        self.diagram(diagram, level)
        wires = list(arguments)
        for box in diagram.boxes:
            kernel = box.operation
            if isinstance(kernel, Inverse) or kernel.body is None:
                wires += [LEAF] * len(kernel.codomain)
            else:
                inputs = {
                    name: wires[at] for name, at in zip(kernel.inputs, box.inputs, strict=True)
                }
                wires.append(self.expression(kernel.body, inputs, level))
        return wires[diagram.outputs[0]]
