"""Whether two diagrams denote the same kernel, for all inputs and all values of the parameters.

A proof is a common normal form, or else a proof that the two give the same state at each input.
A `ran` is only ever defined almost surely, so inputs at which it is undefined do not count.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from kdc.core.exact.limit import OutOfReach
from kdc.core.exact.states import EXACT, VACUOUS, same_state
from kdc.core.exact.verdict import PROVED, REFUTED, UNDECIDED, Verdict, every
from kdc.core.model.bayes import joints, simplified
from kdc.core.model.diagrams import Diagram
from kdc.core.model.expressions import Expression, Parameter, State, lift
from kdc.core.model.kan import lan, point
from kdc.core.model.normal_form import normal_form
from kdc.core.model.spaces import Finite, Wires, includes


def same_diagram(left: Diagram, right: Diagram) -> Verdict:
    """Raises `OutOfReach` or says undecided where it finds no answer. This sets no time limit."""
    if _meet(left.domain, right.domain) is None or _meet(left.codomain, right.codomain) is None:
        return Verdict(REFUTED, f"the types differ: {left.signature} and {right.signature}")
    if verdict := same_form(left, right):
        return verdict
    one, other = simplified(left), simplified(right)
    try:
        return same_meaning(one, other)
    except OutOfReach:
        with suppress(OutOfReach):
            if (states := joints(one, other)) and (verdict := same_meaning(*states)):
                return verdict
        raise


def same_form(left: Diagram, right: Diagram) -> Verdict:
    """By rewriting alone, so that a proof holds whatever the boxes mean."""

    def agree(one: Diagram, other: Diagram) -> bool:
        return (one.boxes, one.outputs) == (other.boxes, other.outputs)

    if agree(normal_form(left), normal_form(right)):
        return Verdict(PROVED, "the normal forms are the same")
    forms = simplified(left), simplified(right)
    if agree(*(joints(*forms) or forms)):
        return Verdict(PROVED, "by the universal property of `ran`")
    return Verdict(UNDECIDED, "the normal forms differ")


def same_meaning(left: Diagram, right: Diagram) -> Verdict:
    """By exact semantics alone."""
    domain = _meet(left.domain, right.domain) or ()
    outputs, defined = _numbered("output", len(left.outputs)), []

    def at(values: Sequence[Expression], place: str) -> Verdict:
        given = point(domain, values)
        verdict = same_state(lan(left, given), lan(right, given), outputs)
        defined.append(verdict != VACUOUS)
        return verdict.at(place)

    verdict = every((at(*case) for case in cases(domain, _numbered("input", len(domain)))), EXACT)
    return verdict if any(defined) else Verdict(UNDECIDED, "a `ran` is undefined at every input")


def _meet(one: Wires, other: Wires) -> Wires | None:
    pairs = list(zip(one, other, strict=False))
    if len(one) != len(other) or any(a != b and Finite in (type(a), type(b)) for a, b in pairs):
        return None
    return tuple(b if includes(a, b) else a for a, b in pairs)


def _numbered(word: str, number: int) -> list[str]:
    return [word] if number == 1 else [f"{word} {position + 1}" for position in range(number)]


def cases(wires: Wires, labels: Sequence[str]) -> Iterator[tuple[tuple[Expression, ...], str]]:
    """All values of the wires, with words for each: every state, and a symbol for any number."""
    choices = [
        [State(space, name) for name in space.states]
        if isinstance(space, Finite)
        else [Parameter(label, space, lift(1))]
        for space, label in zip(wires, labels, strict=True)
    ]
    for values in product(*choices):
        states = (
            f"{label} = {value.name}"
            for label, value in zip(labels, values, strict=True)
            if isinstance(value, State)
        )
        yield values, ", ".join(states)
