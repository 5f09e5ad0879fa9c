"""Rewriting one mechanism: its mean, and what an intervention makes of it."""

from kdc.core.errors import InputError
from kdc.core.model.diagrams import Kernel
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import (
    Apply,
    Call,
    Draw,
    Expression,
    Match,
    Name,
    call,
    is_random,
    substitute,
    walk,
)
from kdc.core.model.regimes import Intervention


def intervened(mechanism: Expression | None, intervention: Intervention) -> Expression | None:
    """The new mechanism. An open one stays open when it is shifted or scaled."""
    if intervention.kind == "do":
        return intervention.value
    if mechanism is None:
        return None
    if intervention.kind == "shift":
        return _shifted(inlined(mechanism), intervention.value)
    return _scaled(inlined(mechanism), intervention)


def _shifted(mechanism: Expression, amount: Expression) -> Expression:
    match mechanism:
        case Draw(family, (*shape, location, scale)) if FAMILIES[family].location_scale:
            return Draw(family, (*shape, location + amount, scale))
        case Match(subject, branches):
            return Match(subject, tuple(_shifted(branch, amount) for branch in branches))
    return mechanism + amount


def _scaled(mechanism: Expression, scaling: Intervention) -> Expression:
    match mechanism:
        case _ if not is_random(mechanism):
            return mechanism
        case Draw(family, (*shape, location, scale)) if FAMILIES[family].location_scale:
            return Draw(family, (*shape, _scaled(location, scaling), scale * scaling.value))
        case Match(subject, branches) if not is_random(subject):
            return Match(subject, tuple(_scaled(branch, scaling) for branch in branches))
        case Call("+" | "-" | "neg", _):
            return mechanism.map(lambda term: _scaled(term, scaling))
    return scaled_about(mechanism, mechanism, scaling)


def scaled_about(mechanism: Expression, value: Expression, scaling: Intervention) -> Expression:
    """A value of the mechanism, moved away from the mechanism's mean by the factor."""
    centre = mean(mechanism)
    if centre is None:
        raise InputError(
            f"Cannot scale {scaling.target}: its mean given its parents has no closed form. "
            "Write the new mechanism with `do`."
        )
    return centre + (value - centre) * scaling.value


def mean(mechanism: Expression) -> Expression | None:
    """The mean given the variables that it reads, where linearity and independence give it."""
    match mechanism:
        case _ if not is_random(mechanism):
            return mechanism
        case Draw(family, arguments):
            return mean(FAMILIES[family].mean(*arguments))
        case Match(Draw("Bernoulli", (chance,)), (otherwise, then)):
            return mean(
                Match(Draw("Categorical", (call("-", 1, chance), chance)), (otherwise, then))
            )
        case Match(Draw("Categorical", weights), branches):
            return mean(call("+", 0, *(w * b for w, b in zip(weights, branches, strict=True))))
        case Call("/", (_, fixed)) | Match(fixed, _) if not is_random(fixed):
            pass
        case Call("+" | "-" | "*" | "neg", _):
            pass
        case _:
            return None
    means = {child: mean(child) for child in mechanism.children}
    known = {child: value for child, value in means.items() if value is not None}
    return mechanism.map(known.__getitem__) if len(known) == len(means) else None


def inlined(mechanism: Expression) -> Expression:
    """The mechanism with the bodies of the kernels that it applies written out.

    An `Apply` stays where that would repeat a draw, and where a box is open or is a `ran`.
    """
    node = mechanism.map(inlined)
    if not isinstance(node, Apply):
        return node
    values = list(node.arguments)
    spent: set[int] = set()
    for box in node.diagram.boxes:
        kernel = box.operation
        if not isinstance(kernel, Kernel) or kernel.body is None:
            return node
        body = inlined(kernel.body)
        wires = dict(zip(kernel.inputs, box.inputs, strict=True))
        for read in (wires[leaf.name] for leaf in walk(body) if isinstance(leaf, Name)):
            if read in spent:
                return node
            if is_random(values[read]):
                spent.add(read)
        values.append(substitute(body, {name: values[wire] for name, wire in wires.items()}))
    return values[node.diagram.outputs[0]]
