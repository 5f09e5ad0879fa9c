"""Removing a `ran` by its universal property, which needs no density and no closed form.

To draw an effect and then infer a cause for it is to draw a cause and then its effect:

>>> from kdc.core.model.diagrams import Kernel
>>> from kdc.core.model.kan import lan, ran
>>> from kdc.core.model.spaces import REAL
>>> prior = Kernel("prior", (), (), REAL, None).diagram
>>> f = Kernel("f", ("x",), (REAL,), REAL, None).diagram
>>> simplified(lan(f, prior) >> ran(f, prior)) == prior
True
"""

from dataclasses import replace

from kdc.core.model.diagrams import Box, Builder, Diagram, Inverse, copy, identity
from kdc.core.model.kan import lan
from kdc.core.model.normal_form import normal_form


def simplified(diagram: Diagram) -> Diagram:
    """The normal form, without any `ran` that is fed the pushforward which it undoes."""
    diagram = normal_form(diagram)
    for box, written in diagram.steps():
        if isinstance(box.operation, Inverse):
            upstream = _upstream(diagram, box)
            if _is_fed_its_pushforward(diagram, box, box.operation, upstream):
                return simplified(_forwards(diagram, box, box.operation, written, upstream))
    return diagram


def _upstream(diagram: Diagram, box: Box) -> set[int]:
    """The wires that the box's inputs are made from, with those inputs."""
    wires = set(box.inputs)
    for earlier, written in reversed(list(diagram.steps())):
        if not wires.isdisjoint(written):
            wires.update(earlier.inputs, written)
    return wires


def _is_fed_its_pushforward(
    diagram: Diagram, box: Box, inverse: Inverse, upstream: set[int]
) -> bool:
    """Nothing else may read how the inputs came about, for that would tell of the cause."""
    outside = (each for each, written in diagram.steps() if upstream.isdisjoint(written))
    read = {*diagram.outputs, *(wire for each in outside for wire in each.inputs)}
    if min(upstream, default=len(diagram.domain)) < len(diagram.domain):
        return False
    if not read & upstream <= set(box.inputs):
        return False
    unused = Builder(diagram.domain)
    expected = unused.finish(unused.include(lan(inverse.kernel, inverse.prior), ()))
    return simplified(replace(diagram, outputs=box.inputs)) == simplified(expected)


def _forwards(
    diagram: Diagram, box: Box, inverse: Inverse, causes: range, upstream: set[int]
) -> Diagram:
    builder = Builder(diagram.domain)
    renamed = {wire: wire for wire in builder.inputs}
    drawn = builder.include(inverse.prior, ())
    renamed.update(zip(causes, drawn, strict=True))
    renamed.update(zip(box.inputs, builder.include(inverse.kernel, drawn), strict=True))
    for other, written in diagram.steps():
        if written != causes and upstream.isdisjoint(written):
            made = builder.add(other.operation, [renamed[wire] for wire in other.inputs])
            renamed.update(zip(written, made, strict=True))
    return builder.finish([renamed[wire] for wire in diagram.outputs])


def joints(left: Diagram, right: Diagram) -> tuple[Diagram, Diagram] | None:
    """If one is a `ran`: the two states that are equal exactly if the kernels are, almost surely.

    Each is the law of an input, drawn from the pushforward, together with the output.
    """
    for side in (left, right):
        match side.boxes:
            case [Box(Inverse(kernel, prior), inputs)] if inputs == tuple(range(len(side.domain))):
                seen = lan(kernel, prior) >> copy(side.domain)
                kept = identity(side.domain)
                return simplified(seen >> kept @ left), simplified(seen >> kept @ right)
    return None
