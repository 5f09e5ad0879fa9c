"""Random graphs, models and regimes.

Every decision is one call of `choose`, with the simplest option first. A seeded generator and
Hypothesis can both make those decisions, and Hypothesis shrinks a model by taking earlier options.

>>> model = random_model(Shape(variables=3, latents=1), seeded(0))
>>> model.visible, model.latents
(('X1', 'X2', 'X3'), ('L1',))
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Protocol, TypedDict, TypeVar

from kdc.core.errors import InputError, unknown
from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.projection import project
from kdc.core.model.expressions import Expression, Name, call, draw, lift
from kdc.core.model.models import Model, Variable
from kdc.core.model.regimes import Intervention, Regime
from kdc.core.model.spaces import REAL

Option = TypeVar("Option")
Count = int | tuple[int, int]
"""A number, or the least and the most."""

MOST_VARIABLES = 10_000

MECHANISMS = ("linear", "additive", "curved", "interacting", "heteroscedastic")
INTERVENTIONS = ("shift", "scale", "do", "point")


def _numbers(*decimals: str) -> tuple[Fraction, ...]:
    return tuple(map(Fraction, decimals))


# Every effect is clear of zero, and none is so large that deep graphs blow up.
WEIGHTS = _numbers("1", "-1", "0.8", "-0.8", "0.6", "-0.6", "1.1", "-1.1")
SPREADS = _numbers("1", "0.8", "0.6")
LEVELS = _numbers("1", "-1", "1.5", "-1.5")
FACTORS = _numbers("2", "1.5", "0.5")
PARENT_COUNTS = (0, 1, 1, 2, 2, 3)
BROOD_SIZES = (2, 2, 3)

CURVES: tuple[Callable[[Expression], Expression], ...] = (
    lambda x: call("tanh", x) * 2,
    lambda x: call("softplus", x * 2),
    lambda x: call("sin", x) + x / 2,
    lambda x: call("sqrt", x**2 * 2 + 1),
)
# Each takes a location and a spread, and has about that standard deviation.
NOISES: dict[str, Callable[[Expression, Expression], Expression]] = {
    "normal": lambda at, spread: draw("Normal", at, spread),
    "logistic": lambda at, spread: draw("Logistic", at, spread / 2),
    "laplace": lambda at, spread: draw("Laplace", at, spread * 3 / 4),
    "student": lambda at, spread: draw("StudentT", 8, at, spread),
}


class Choose(Protocol):
    def __call__(self, options: Sequence[Option], /) -> Option: ...


def seeded(seed: int) -> Choose:
    return Random(seed).choice


class ShapeOptions(TypedDict, total=False):
    variables: Count
    latents: Count
    mechanisms: Sequence[str]
    noises: Sequence[str]
    interventions: Sequence[str]
    regimes: Count | None


@dataclass(frozen=True)
class Shape:
    """What to generate. Each variable and regime takes one of the listed kinds."""

    variables: Count = (2, 5)
    latents: Count = (0, 2)
    mechanisms: Sequence[str] = ("linear", "additive")
    noises: Sequence[str] = ("normal",)
    interventions: Sequence[str] = ("shift", "scale", "do")
    regimes: Count | None = None
    """None gives a regime for each variable. Otherwise each has one or two random targets."""

    def __post_init__(self) -> None:
        kinds = {"mechanism": MECHANISMS, "noise": NOISES, "intervention": INTERVENTIONS}
        for what, choices in kinds.items():
            given = getattr(self, f"{what}s")
            object.__setattr__(self, f"{what}s", (given,) if isinstance(given, str) else given)
            for name in set(getattr(self, f"{what}s") or [""]).difference(choices):
                raise unknown(what, name, choices)
        for what, least in (("variables", 1), ("latents", 0), ("regimes", 0)):
            counts = _counts(getattr(self, what) or 0)
            if not counts or counts[0] < least or counts[-1] > MOST_VARIABLES:
                raise InputError(
                    f"The number of {what} must be from {least} to {MOST_VARIABLES:,}."
                )
        if _counts(self.latents)[0] and _counts(self.variables)[0] < 2:
            raise InputError("A latent needs two children, so ask for at least 2 variables.")


def _counts(count: Count) -> range:
    least, most = (count, count) if isinstance(count, int) else count
    return range(least, most + 1)


def _some(options: Sequence[Option], count: int, choose: Choose) -> list[Option]:
    """Different options, in their order."""
    left = list(range(len(options)))
    taken = [left.pop(choose(range(len(left)))) for _ in range(min(count, len(left)))]
    return [options[position] for position in sorted(taken)]


def random_parents(shape: Shape, choose: Choose) -> dict[str, list[str]]:
    """A graph with its latents, which come first and have no parents."""
    visible = [f"X{number + 1}" for number in range(choose(_counts(shape.variables)))]
    latents = choose(_counts(shape.latents)) if len(visible) > 1 else 0
    parents: dict[str, list[str]] = {f"L{number + 1}": [] for number in range(latents)}
    broods = {latent: _some(visible, choose(BROOD_SIZES), choose) for latent in parents}
    for position, name in enumerate(visible):
        hidden = [latent for latent, brood in broods.items() if name in brood]
        parents[name] = _some(visible[:position], choose(PARENT_COUNTS), choose) + hidden
    return parents


def random_graph(shape: Shape, choose: Choose) -> MixedGraph:
    parents = random_parents(shape, choose)
    arrows = [(parent, child) for child, each in parents.items() for parent in each]
    return project(MixedGraph.of(parents, arrows), filter(_is_latent, parents))


def _is_latent(name: str) -> bool:
    return name.startswith("L")


def random_model(shape: Shape, choose: Choose) -> Model:
    variables = tuple(
        Variable(name, REAL, draw("Normal", 0, 1), latent=True)
        if _is_latent(name)
        else Variable(name, REAL, _mechanism(parents, shape, choose))
        for name, parents in random_parents(shape, choose).items()
    )
    visible = [each.name for each in variables if not each.latent]
    if shape.regimes is None:
        regimes = [Regime(f"on_{n}", (_intervention(n, shape, choose),)) for n in visible]
    else:
        count = choose(_counts(shape.regimes))
        regimes = [random_regime(f"e{n + 1}", visible, shape, choose) for n in range(count)]
    return Model("Generated", variables, regimes=tuple(regimes))


def random_regime(name: str, visible: Sequence[str], shape: Shape, choose: Choose) -> Regime:
    targets = _some(visible, choose((1, 1, 2)), choose)
    return Regime(name, tuple(_intervention(target, shape, choose) for target in targets))


def _intervention(target: str, shape: Shape, choose: Choose) -> Intervention:
    match choose(shape.interventions):
        case "shift":
            return Intervention("shift", target, lift(choose(LEVELS)))
        case "scale":
            return Intervention("scale", target, lift(choose(FACTORS)))
        case "point":
            return Intervention("do", target, lift(choose(LEVELS)))
    return Intervention("do", target, draw("Normal", choose(LEVELS), choose(SPREADS)))


def _mechanism(parents: Sequence[str], shape: Shape, choose: Choose) -> Expression:
    kind, noise = choose(shape.mechanisms), NOISES[choose(shape.noises)]
    location, spread = None, lift(choose(SPREADS))
    for parent in parents:
        straight = kind == "linear" or (_is_latent(parent) and kind != "curved")
        location = _plus(
            location, Name(parent) if straight else choose(CURVES)(Name(parent)), choose
        )
    if kind == "interacting" and len(parents) > 1:
        first, second = map(Name, _some(parents, 2, choose))
        location = _plus(location, first * call("tanh", second), choose)
    if kind == "heteroscedastic" and parents:
        spread = _times(choose(SPREADS), call("exp", call("tanh", Name(choose(parents))) / 2))
    return noise(location or lift(0), spread)


def _plus(total: Expression | None, term: Expression, choose: Choose) -> Expression:
    weight = choose(WEIGHTS)
    if total is None:
        return _times(weight, term)
    return call("+" if weight > 0 else "-", total, _times(abs(weight), term))


def _times(weight: Fraction, term: Expression) -> Expression:
    return term if weight == 1 else call("*", weight, term)
