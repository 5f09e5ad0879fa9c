"""Calls of distributions."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import (
    Call,
    Draw,
    Expression,
    Number,
    State,
    call,
    draw,
    lift,
    mixture,
)
from kdc.core.model.spaces import BOOL, Finite
from kdc.dsl import limits
from kdc.dsl.check import indices
from kdc.dsl.check.constants import folded, joined
from kdc.dsl.check.matches import literal_of
from kdc.dsl.check.spaces import finite, state_names
from kdc.dsl.check.typed import Term, finite_part, named_states
from kdc.dsl.diagnostics import Mistake, mismatch, wrong_arity
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.hints import DECIMALS

if TYPE_CHECKING:
    from kdc.dsl.check.terms import Terms

PARAMETERS = {
    **{name: tuple(family.parameters) for name, family in FAMILIES.items()},
    "Binomial": ("trials", "probability"),
    "Cauchy": ("location", "scale"),
    "ChiSquared": ("degrees of freedom",),
    "HalfNormal": ("scale",),
    "Weibull": ("shape", "scale"),
}
DERIVED: dict[str, Callable[..., Expression]] = {
    "Cauchy": lambda location, scale: draw("StudentT", 1, location, scale),
    "ChiSquared": lambda freedom: draw("Gamma", freedom / 2, Fraction(1, 2)),
    "HalfNormal": lambda scale: call("abs", draw("Normal", 0, scale)),
    "Weibull": lambda shape, scale: scale * draw("Exponential", 1) ** (lift(1) / shape),
}
NAMES = frozenset({*PARAMETERS, "Mixture"})
KEYWORDS = {
    "mean": ("mean", "mu", "loc"),
    "standard deviation": ("sd", "sigma", "scale"),
    "mean of the logarithm": ("mu", "meanlog"),
    "standard deviation of the logarithm": ("sigma", "sdlog"),
    "location": ("location", "loc", "mu"),
    "scale": ("scale", "sigma"),
    "degrees of freedom": ("df", "nu"),
    "lower end": ("low",),
    "upper end": ("high",),
    "first shape": ("a", "alpha"),
    "second shape": ("b", "beta"),
    "probability": ("p",),
    "trials": ("n",),
}
"""What may stand before `=` in an argument. Any other parameter goes by its own name."""


def check(terms: "Terms", node: tree.Call, expected: Finite | None) -> Term:
    name = node.name.text
    if name == "Categorical":
        return _categorical(terms, node, expected)
    if name == "Mixture":
        return _mixture(terms, node, expected)
    if name == "Uniform" and expected and expected != BOOL:
        hint = f"Write Categorical({', '.join([f'1/{len(expected.states)}'] * 2)}, ...)."
        raise Mistake("type-mismatch", node.span, "Uniform draws a real number, not a state.", hint)
    written = _ordered(node, terms.scope.source[node.span])
    if name == "Binomial":
        return Term(_binomial(terms, *written))
    arguments = tuple(map(terms.number, written))
    if name in DERIVED:
        return Term(folded(DERIVED[name](*arguments), node.span))
    family = FAMILIES[name]
    omitted = family.defaults[len(family.defaults) - (len(family.parameters) - len(arguments)) :]
    return Term(draw(name, *arguments, *omitted), finite_part(family.space))


def _ordered(node: tree.Call, text: str) -> list[tree.Node]:
    """The arguments in the order of the parameters, without their keywords."""
    name = node.name.text
    parameters = PARAMETERS[name]
    usage = f"Write {name}({', '.join(parameters)})."
    optional = len(FAMILIES[name].defaults) if name in FAMILIES else 0
    if not len(parameters) - optional <= len(node.arguments) <= len(parameters):
        commas = len(node.arguments) > len(parameters) and re.search("[0-9],[0-9]", text)
        hint = f"{usage} {DECIMALS}" if commas else usage
        raise wrong_arity(name, node.span, len(parameters), len(node.arguments), hint)
    places = {
        word: at for at, each in enumerate(parameters) for word in KEYWORDS.get(each, (each,))
    }
    ordered = {}
    for at, argument in enumerate(node.arguments):
        keyword, value = _keyword(argument) or (None, argument)
        if isinstance(keyword, tree.Name):
            if keyword.text not in places:
                message = f"{name} has no argument '{keyword.text}'."
                raise Mistake("unknown-argument", keyword.span, message, usage)
            at = places[keyword.text]
        ordered[at] = value if isinstance(keyword, tree.Name) else argument
    for at in range(len(node.arguments)):
        if at not in ordered:
            raise Mistake("arity", node.span, f"The {parameters[at]} of {name} is missing.", usage)
    return [ordered[at] for at in range(len(ordered))]


def _keyword(argument: tree.Node) -> tuple[tree.Node, tree.Node] | None:
    """The two sides of `key = value` or `key: value`."""
    if isinstance(argument, tree.Labelled):
        return argument.label, argument.value
    return tree.binary(argument, "=")


def _binomial(terms: "Terms", trials: tree.Node, probability: tree.Node) -> Expression:
    count, chance = terms.number(trials), terms.number(probability)
    if not (isinstance(count, Number) and count.value in range(1, limits.EXPONENT + 1)):
        message = f"The trials of Binomial are a fixed whole number from 1 to {limits.EXPONENT:,}."
        raise Mistake("out-of-range", trials.span, message)
    terms.reuse(chance, int(count.value) - 1, probability.span)
    draws: list[Expression] = [draw("Bernoulli", chance) for _ in range(int(count.value))]
    return joined("+", draws, trials.span)


def _categorical(terms: "Terms", node: tree.Call, space: Finite | None) -> Term:
    labelled = [pair for each in node.arguments if (pair := _keyword(each))]
    if labelled and len(labelled) == len(node.arguments):
        space = space or finite(terms, None, state_names(terms, [label for label, _ in labelled]))
        chances: dict[Expression, Expression] = {}
        for label, value in labelled:
            if (state := literal_of(terms, label, space)) in chances:
                raise Mistake("duplicate-state", label.span, "This state is given twice.")
            chances[state] = terms.number(value)
        listed = [chances.get(State(space, name), Number(Fraction(0))) for name in space.states]
        return Term(Draw("Categorical", tuple(listed)), space)
    listed = [terms.convert(term, None, span) for term, span in terms.several(node.arguments)]
    if not listed or (space and len(listed) != len(space.states)):
        hint = f"Give one probability for each state of {space.name}." if space else None
        wanted = len(space.states) if space else "1 or more"
        raise wrong_arity("Categorical", node.span, wanted, len(listed), hint)
    space = space or finite(terms, None, [str(position) for position in range(len(listed))])
    return Term(Draw("Categorical", tuple(listed)), space)


def _mixture(terms: "Terms", node: tree.Call, expected: Finite | None) -> Term:
    weights, components = [], []
    for arm in indices.spread(terms, _weighted(node.arguments)):
        if not isinstance(arm, tree.Labelled):
            hint = "Write Mixture(3/10: Normal(0, 1), 7/10: Normal(3, 1))."
            raise mismatch("syntax", arm.span, "`weight: distribution`", "no weight", hint)
        weights.append(terms.number(arm.label))
        components.append((terms.term(arm.value, expected), arm.value.span))
        expected = expected or named_states(components[0][0].space)
    if not components:
        raise wrong_arity("Mixture", node.span, "1 or more", 0)
    values, space = terms.unify(components, expected)
    return Term(mixture(tuple(weights), tuple(values)), space)


def _weighted(arguments: list[tree.Node]) -> list[tree.Node]:
    """Also reads `w * A, v * B`, `(w, A), (v, B)`, `w, A, v, B` and `[w, v], [A, B]`."""
    if any(isinstance(each, tree.Labelled) for each in arguments):
        return arguments
    pairs = [_pair(each) for each in arguments]
    match arguments:
        case [tree.Group(_, "[", first), tree.Group(_, "[", second)] if len(first) == len(second):
            pairs = list(zip(first, second, strict=True))
        case _ if not any(pairs) and len(arguments) % 2 == 0:
            pairs = list(zip(arguments[::2], arguments[1::2], strict=True))
    arms: list[tree.Node] = []
    for pair in pairs:
        weight, part = sorted(pair, key=_is_distribution) if pair else (None, None)
        if not (weight and part) or _is_distribution(weight) or isinstance(part, tree.Repeated):
            return arguments
        arms.append(tree.Labelled(weight.span, weight, part))
    return arms


def _pair(node: tree.Node) -> tuple[tree.Node, tree.Node] | None:
    match node:
        case tree.Group(_, "(", [weight, part]):
            return weight, part
        case tree.Chain(span, [*factors, part], [*signs, "*"]) if _is_distribution(part):
            return tree.Chain(span, factors, signs) if signs else factors[0], part
    return None


def _is_distribution(node: tree.Node) -> bool:
    return isinstance(node, tree.Call) and node.name.text in NAMES


def looks_like_mixture(expression: Expression) -> bool:
    """Whether this is `0.3 * Normal(...) + 0.7 * Normal(...)`, which a textbook means as one."""
    if not (isinstance(expression, Call) and expression.function == "+"):
        return False
    total = Fraction(0)
    for term in expression.arguments:
        match term:
            case Call("*", (Number(weight), Draw())):
                total += weight
            case _:
                return False
    return total == 1
