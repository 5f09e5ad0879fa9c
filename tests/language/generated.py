"""Hypothesis strategies for the text of sound specs, with every kind of statement."""

from hypothesis import strategies as st

NAMES = ["X", "E", "I", "lambda", "`a b`", "`if`", "`<5`", "`a``b`", "âge", "`scale`", "W[2]", "pi"]
NUMBERS = st.sampled_from(["0", "1", "2", "0.25", "(1/3)", "(-2)", "1e-7", "12.5", "a", "s"])
PRELUDE = """
space Level = {low, `very high`, 3}
param a: Real = -1/2
param s: Positive = sqrt(2)
kernel unit() -> Real ~ Normal(0, 1)
kernel f(x: Real) -> Real = a * x
kernel g(x: Real) -> Real ~ Laplace(x, s)
kernel open(x: Real) -> Real
kernel add(x: Real, y: Real) -> Real = x + y
"""


def filled(templates, **parts):
    """Each `{x}` and `{y}` is drawn from the part `x`, and so on."""
    return st.builds(str.format, st.sampled_from(templates), **parts)


def numbers(leaves):
    return st.recursive(
        leaves,
        lambda inner: filled(
            [
                *("{x} + {y}", "{x} - {y}", "{x} * {y}", "({x}) * ({y})", "{x} - ({y})", "-({x})"),
                *("{x} / 3", "({x}) / s / 2", "({x})^2", "-({x})^3", "s^-2 * {x}", "tanh({x})"),
                *("max({x}, {y}, 1)", "f({x})", "add({x}, {y})", "round({x})", "abs({x})"),
                *("(if {x} < {y} then {y} else 1)", "({x} >= 0 and not {y} == 1)"),
            ],
            x=inner,
            y=inner,
        ),
        max_leaves=5,
    )


MECHANISMS = {
    "Real": [
        *("~ Normal({x}, s)", "= {x} + Logistic(0, 1)", "~ g({x})", "~ StudentT(3)", "= {x}"),
        "~ Mixture(1/4: Normal({x}, 1), 3/4: Uniform(0, 2))",
        "~ if {x} > 0 then Weibull(2, s) else Cauchy({y}, 1)",
    ],
    "Positive": ["~ LogNormal({x}, 1)", "~ Gamma(2, s)"],
    "Count": ["~ Poisson(abs({x}))", "~ Binomial(3, 1/2)"],
    "Bool": ["~ Bernoulli(1/3)", "= {x} > {y} or Bernoulli(0.1)"],
    "Level": ["~ Categorical(0.2, 0.3, 0.5)", "= if {x} < 0 then low else `very high`"],
}
READINGS = {"Level": "(match {} {{ low: 1, _: 2 }})"}
CLAIMS = [
    *("E({x}) == a", "Var({x} | do {v} = 1) != 2", "P({x} > 0 | {y} <= 1) < 1", "not closes(r)"),
    *("E({x} | do r) >= 0", "E({v}[do r] - {v}) == 0", "residual(r, {v}) == 1/6", "SD({x}) > 0"),
]
DIAGRAMS = st.recursive(
    st.sampled_from(["f", "g", "open", "id[Real]", "(discard[Real] >> unit)", "ran(g, unit)"]),
    lambda inner: filled(
        [
            "{x} >> {y}",
            "({x}) >> ({y})",
            "(copy[Real] >> ({x}) @ ({y}) >> swap[Real, Real] >> add)",
        ],
        x=inner,
        y=inner,
    ),
    max_leaves=4,
)


@st.composite
def specs(draw):
    lines, leaves = ["latent L: Real", "V: Real ~ Normal(L, 1)"], [st.just("V"), NUMBERS]
    for name in draw(st.lists(st.sampled_from(NAMES), unique=True, max_size=4)):
        space, number = draw(st.sampled_from(list(MECHANISMS))), numbers(st.one_of(leaves))
        lines.append(f"{name}: {space} {draw(filled(MECHANISMS[space], x=number, y=number))}")
        leaves.append(st.just(READINGS.get(space, "{}").format(name)))
    change = draw(st.sampled_from(["do V = a", "shift V by 1, scale V by s", "do V ~ g(0)"]))
    number = numbers(st.one_of(leaves))
    claim = draw(filled(CLAIMS, x=number, y=number, v=st.just("V")))
    body = "\n".join([*lines, f"regime r = {change}", f"assert {claim}"])
    first, second = draw(DIAGRAMS), draw(DIAGRAMS)
    return f"{PRELUDE}diagram d = {first}\nassert d == {second}\nmodel M {{\n{body}\n}}\n"
