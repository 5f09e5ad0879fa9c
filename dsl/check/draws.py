"""Calls of distributions."""

from fractions import Fraction
from typing import TYPE_CHECKING

from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import Call, Draw, Expression, Number, State, call, draw, mixture
from kdc.core.model.spaces import Finite
from kdc.dsl import limits
from kdc.dsl.check import indices
from kdc.dsl.check.constants import joined
from kdc.dsl.check.matches import literal_of
from kdc.dsl.check.spaces import finite, state_names
from kdc.dsl.check.typed import Term, finite_part, named_states
from kdc.dsl.diagnostics import Mistake, mismatch, wrong_arity
from kdc.dsl.syntax import tree

if TYPE_CHECKING:
    from kdc.dsl.check.terms import Terms

PARAMETERS = {
    **{name: tuple(family.parameters) for name, family in FAMILIES.items()},
    "Binomial": ("trials", "probability"),
    "Cauchy": ("location", "scale"),
    "HalfNormal": ("scale",),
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
HINTS = {
    **dict.fromkeys(("N", "Gaussian", "dnorm"), "Write Normal(mean, standard deviation)."),
    **dict.fromkeys(("U", "Unif"), "Write Uniform(low, high)."),
    "Exp": "Write Exponential(rate) for the distribution, or exp(x) for the function.",
}


def check(terms: "Terms", node: tree.Call, expected: Finite | None) -> Term:
    name = node.name.text
    if name == "Categorical":
        return _categorical(terms, node, expected)
    if name == "Mixture":
        return _mixture(terms, node, expected)
    written = _ordered(node)
    if name == "Binomial":
        return Term(_binomial(terms, *written))
    arguments = tuple(map(terms.number, written))
    if name == "Cauchy":
        return Term(draw("StudentT", 1, *arguments))
    if name == "HalfNormal":
        return Term(call("abs", draw("Normal", 0, *arguments)))
    family = FAMILIES[name]
    omitted = family.defaults[len(family.defaults) - (len(family.parameters) - len(arguments)) :]
    return Term(draw(name, *arguments, *omitted), finite_part(family.space))


def _ordered(node: tree.Call) -> list[tree.Node]:
    """The arguments in the order of the parameters, without their keywords."""
    name = node.name.text
    parameters = PARAMETERS[name]
    usage = f"Write {name}({', '.join(parameters)})."
    optional = len(FAMILIES[name].defaults) if name in FAMILIES else 0
    if not len(parameters) - optional <= len(node.arguments) <= len(parameters):
        raise wrong_arity(name, node.span, len(parameters), len(node.arguments), usage)
    places = {
        word: at for at, each in enumerate(parameters) for word in KEYWORDS.get(each, (each,))
    }
    ordered = {}
    for at, argument in enumerate(node.arguments):
        keyword, value = tree.binary(argument, "=") or (None, argument)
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


def _binomial(terms: "Terms", trials: tree.Node, probability: tree.Node) -> Expression:
    count, chance = terms.number(trials), terms.number(probability)
    if not (isinstance(count, Number) and count.value in range(1, limits.EXPONENT + 1)):
        message = f"The trials of Binomial are a fixed whole number from 1 to {limits.EXPONENT:,}."
        raise Mistake("out-of-range", trials.span, message)
    terms.reuse(chance, int(count.value) - 1, probability.span)
    draws: list[Expression] = [draw("Bernoulli", chance) for _ in range(int(count.value))]
    return joined("+", draws, trials.span)


def _categorical(terms: "Terms", node: tree.Call, space: Finite | None) -> Term:
    labelled = [each for each in node.arguments if isinstance(each, tree.Labelled)]
    if labelled and len(labelled) == len(node.arguments):
        space = space or finite(terms, None, state_names(terms, [arm.label for arm in labelled]))
        chances: dict[Expression, Expression] = {}
        for arm in labelled:
            if (state := literal_of(terms, arm.label, space)) in chances:
                raise Mistake("duplicate-state", arm.label.span, "This state is given twice.")
            chances[state] = terms.number(arm.value)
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
    for arm in indices.spread(terms, _weighted(node)):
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


def _weighted(node: tree.Call) -> list[tree.Node]:
    """Also reads `Mixture([w, v], [A, B])` and `Mixture(w, A, v, B)`."""
    match node.arguments:
        case [tree.Group(_, "[", weights), tree.Group(_, "[", parts)]:
            pass
        case flat:
            weights, parts = flat[::2], flat[1::2]
    if len(weights) != len(parts) or any(isinstance(at, tree.Labelled) for at in weights + parts):
        return node.arguments
    pairs = zip(weights, parts, strict=True)
    return [tree.Labelled(weight.span.to(part.span), weight, part) for weight, part in pairs]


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
