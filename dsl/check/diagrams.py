"""Expressions whose value is a string diagram."""

import operator
from collections.abc import Callable, Sequence
from itertools import pairwise

from kdc.core.errors import InputError
from kdc.core.model import diagrams, kan
from kdc.core.model.diagrams import Diagram
from kdc.core.model.spaces import Wires, describe
from kdc.dsl import limits
from kdc.dsl.check import spaces
from kdc.dsl.check.size import Measure
from kdc.dsl.check.terms import Terms
from kdc.dsl.diagnostics import Mistake, mismatch, wrong_arity
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import too_deep

WIRINGS: dict[str, tuple[int, Callable[..., Diagram]]] = {
    "id": (1, diagrams.identity),
    "copy": (1, diagrams.copy),
    "discard": (1, diagrams.discard),
    "swap": (2, diagrams.swap),
}
"""Each with the number of spaces that it takes."""
EXTENSIONS = {"lan": kan.lan, "ran": kan.ran}


def is_diagram(terms: Terms, node: tree.Node) -> bool:
    match tree.bare(node):
        case tree.Chain(_, _, [first, *_]):
            return first in {">>", "@"}
        case tree.Call(_, name, _, _):
            return name.text in EXTENSIONS or _is_wiring(terms, name)
        case tree.Indexed(_, name, _):
            return name.text in WIRINGS and not terms.scope.find("value", name.text)
        case tree.Name(_, text):
            return bool(terms.scope.find("diagram", text)) and not terms.scope.find("value", text)
    return False


def _is_wiring(terms: Terms, name: tree.Name) -> bool:
    return name.text in WIRINGS and not terms.scope.find("diagram", name.text)


def check(terms: Terms, node: tree.Node, level: int = 0) -> Diagram:
    if level > limits.NESTING:
        raise too_deep(node.span)
    match node := tree.bare(node):
        case tree.Name(span, text) if text in WIRINGS and not terms.scope.find("diagram", text):
            example = f"{text}[{', '.join(['Real'] * WIRINGS[text][0])}]"
            raise Mistake("arity", span, f"{text} needs its space.", f"Write {example}.")
        case tree.Name(span, text) | tree.Call(_, tree.Name(span, text), [], []):
            diagram: Diagram = terms.scope.get("diagram", text, span, "kernel or diagram").value
        case tree.Indexed(span, name, arguments) | tree.Call(span, name, arguments, []) if (
            name.text in WIRINGS
        ):
            count, wiring = WIRINGS[name.text]
            if len(arguments) != count:
                raise wrong_arity(name.text, span, count, len(arguments))
            diagram = wiring(*(spaces.wires(terms, argument) for argument in arguments))
        case tree.Call(span, tree.Name(_, text), arguments, []) if text in EXTENSIONS:
            if len(arguments) != 2:
                raise wrong_arity(text, span, 2, len(arguments), f"Write {text}(kernel, state).")
            kernel, state = (check(terms, argument, level + 1) for argument in arguments)
            if state.domain:
                found = f"the type {state.signature}"
                raise mismatch("not-a-state", arguments[1].span, "a state, with no inputs", found)
            fit(state.codomain, kernel.domain, arguments[1].span)
            diagram = EXTENSIONS[text](kernel, state)
        case tree.Chain(_, operands, [">>" | "@" as joint, *_]):
            parts = [check(terms, operand, level + 1) for operand in operands]
            if joint == ">>":
                for (before, after), operand in zip(pairwise(parts), operands[1:], strict=True):
                    fit(before.codomain, after.domain, operand.span)
            diagram = composed(operator.rshift if joint == ">>" else operator.matmul, parts)
        case _:
            hint = "A diagram is made of kernels, id, copy, discard and swap, joined by >> and @."
            raise mismatch("type-mismatch", node.span, "a diagram", "a value", hint)
    Measure(terms.scope, node.span).diagram(diagram)
    return diagram


def fit(given: Wires, expected: Wires, span: Span) -> None:
    try:
        diagrams.check_fit(given, expected)
    except InputError:
        wanted, found = describe(expected), describe(given)
        message = f"The wires do not fit: {found} arrives where {wanted} is taken."
        hint = (
            "Use copy, discard or id to balance the wires." if len(given) != len(expected) else None
        )
        raise Mistake("wire-mismatch", span, message, hint, expected=wanted, found=found) from None


def composed(join: Callable[[Diagram, Diagram], Diagram], parts: Sequence[Diagram]) -> Diagram:
    """By halves, since each join copies both of its sides."""
    if len(parts) == 1:
        return parts[0]
    half = (len(parts) + 1) // 2
    return join(composed(join, parts[:half]), composed(join, parts[half:]))
