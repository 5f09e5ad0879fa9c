"""The normal form of a diagram in the free Markov category on its kernels.

The hypergraph already obeys the comonoid laws. Two more are applied here: a box whose outputs are
all discarded goes (discard is natural), and deterministic boxes that do the same to the same wires
merge (copy is natural for them). Boxes are then put in the order in which the outputs need them.

>>> from kdc.core.model.diagrams import copy, discard
>>> from kdc.core.model.spaces import REAL
>>> real = (REAL,)
>>> f = Kernel("f", ("x",), real, REAL, None).diagram
>>> normal_form(f >> discard(real)) == discard(real)
True
>>> normal_form(f >> copy(real)) == normal_form(copy(real) >> f @ f)
False
"""

from kdc.core.model.diagrams import Builder, Diagram, Inverse, Kernel, Operation
from kdc.core.model.expressions import Name, substitute


def normal_form(diagram: Diagram) -> Diagram:
    source = {wire: (box, written) for box, written in diagram.steps() for wire in written}
    builder = Builder(diagram.domain)
    renamed = {wire: wire for wire in builder.inputs}
    computed: dict[tuple[Operation, tuple[int, ...]], tuple[int, ...]] = {}
    pending = list(reversed(diagram.outputs))
    while pending:
        if pending[-1] in renamed:
            pending.pop()
            continue
        box, written = source[pending[-1]]
        if missing := [wire for wire in box.inputs if wire not in renamed]:
            pending += reversed(missing)
            continue
        step = (_anonymous(box.operation), tuple(renamed[wire] for wire in box.inputs))
        if not box.operation.deterministic or step not in computed:
            computed[step] = builder.add(*step)
        renamed.update(zip(written, computed[step], strict=True))
    return builder.finish([renamed[wire] for wire in diagram.outputs])


def _anonymous(operation: Operation) -> Operation:
    """A kernel with a body is known by that body, and an open one by its name."""
    if isinstance(operation, Inverse):
        return Inverse(normal_form(operation.kernel), normal_form(operation.prior))
    if operation.body is None:
        return operation
    inputs = {name: Name(str(position)) for position, name in enumerate(operation.inputs)}
    body = substitute(operation.body, inputs)
    names = tuple(each.name for each in inputs.values())
    return Kernel("", names, operation.domain, operation.output, body)
