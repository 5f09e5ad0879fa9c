"""The two Kan extensions, and intervening and conditioning, which are made of them.

"Kan extension" means only the universal properties stated at `lan` and `ran`.
"""

from collections.abc import Sequence

from kdc.core.errors import InputError
from kdc.core.model.diagrams import (
    Box,
    Builder,
    Diagram,
    Inverse,
    Kernel,
    Recipe,
    check_fit,
    project,
    single,
    written,
)
from kdc.core.model.expressions import Expression
from kdc.core.model.spaces import Wires


def lan(kernel: Diagram, state: Diagram) -> Diagram:
    """The pushforward: the one state on B with E[g] = E_state[kernel g] for every g."""
    _check_state(kernel, state)
    return written(state >> kernel, "lan", kernel, state)


def ran(kernel: Diagram, state: Diagram) -> Diagram:
    """The disintegration B -> A.

    It is the one kernel, almost surely, that gives from `lan(kernel, state)` the joint law of
    (A, B) that the kernel gives from the state.
    """
    _check_state(kernel, state)
    return single(Inverse(kernel, state), Recipe("ran", (kernel, state)))


def _check_state(kernel: Diagram, state: Diagram) -> None:
    if state.domain:
        raise InputError(f"A state has no inputs, but this has type {state.signature}.")
    check_fit(state.codomain, kernel.domain)


def do(state: Diagram, position: int, box: Box) -> Diagram:
    """Replace the box at a position: `lan` of all that follows it, along the new state so far."""
    past = Builder()
    for earlier in (*state.boxes[:position], box):
        past.add(earlier.operation, earlier.inputs)
    so_far = past.finish(range(len(past.wires)))
    downstream = Diagram(so_far.codomain, state.boxes[position + 1 :], state.outputs)
    return lan(downstream, so_far)


def condition(state: Diagram, given: Sequence[int]) -> Diagram:
    """The kernel from these outputs of a state to all of them: `ran` along their projection."""
    return ran(project(state.codomain, given), state)


def point(wires: Wires, values: Sequence[Expression]) -> Diagram:
    """The state that is sure of these values."""
    builder = Builder()
    kernels = (Kernel("point", (), (), *each) for each in zip(wires, values, strict=True))
    return builder.finish([builder.add(kernel, ())[0] for kernel in kernels])


def posterior(state: Diagram, values: Sequence[Expression]) -> Diagram:
    """The state on the first outputs of a state, given that its last ones have these values."""
    if not values:
        return state
    split = len(state.outputs) - len(values)
    given = condition(state, range(split, len(state.outputs)))
    return lan(given >> project(state.codomain, range(split)), point(given.domain, values))
