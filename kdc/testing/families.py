"""Families of simulated experiments with a known graph, for scoring discovery methods.

Each variable is standardised as it is made, and the columns are then rescaled and shuffled, so
that neither variances nor positions give the causal order away.

>>> case = simulate(FAMILIES["ten-node"], seed=0)
>>> case.data.shape, len(case.truth.directed)
((3000, 11), 15)
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.graph.mixed import MixedGraph

Curve = Callable[[Floats], Floats]
Noise = Callable[[np.random.Generator, int], Floats]

CURVES: dict[str, tuple[Curve, ...]] = {
    "straight": (np.positive,),
    "smooth": (
        np.positive,
        lambda x: np.tanh(3 * x / 2),
        lambda x: np.sin(1.3 * x),
        lambda x: np.hypot(1, np.sqrt(2) * x),
        lambda x: np.logaddexp(2 * x, 0),
        lambda x: 0.7 * np.sin(2 * x) + x,
    ),
    "sharp": (
        np.abs,
        np.cbrt,
        lambda x: np.maximum(x, 0),
        lambda x: np.exp(-(x**2)),
        lambda x: x * np.sqrt(np.abs(x)),
        lambda x: np.tanh(4 * x - 2),
    ),
}

# Each has mean 0 and variance 1.
NOISES: dict[str, Noise] = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "uniform": lambda rng, rows: np.sqrt(12) * (rng.random(rows) - 1 / 2),
    "laplace": lambda rng, rows: rng.laplace(size=rows) / np.sqrt(2),
    "exponential": lambda rng, rows: rng.exponential(size=rows) - 1,
    "student": lambda rng, rows: rng.standard_t(3, rows) / np.sqrt(3),
    "two-peaked": lambda rng, rows: rng.normal(rng.choice([-0.92, 0.92], rows), 0.392),
}


@dataclass(frozen=True)
class Family:
    variables: int = 20
    arrows: int = 30
    latents: int = 4
    """Each is a hidden parent of two or three variables."""
    hubs: bool = False
    """A few variables send most of the arrows."""
    mediated: bool = False
    """Each latent has a visible parent."""
    curves: str = "smooth"
    interaction: Literal["none", "network", "product"] = "none"
    noises: tuple[str, ...] = ("normal",)
    multiplicative: bool = False
    """The spread of the noise depends on the parents."""
    intervention: Literal["hard", "soft", "point", "activity", "mixed"] = "hard"
    """An intervention on activity shifts what the children feel, and leaves the reading alone."""
    coverage: float = 1.0
    """The share of the variables that some regime targets."""
    targets_per_regime: int = 1
    declared: float = 1.0
    """The share of the regimes whose targets are given."""
    misdeclared: float = 0.0
    """The share of the regimes that are given a wrong target."""
    batch_shift: float = 0.0
    """The standard deviation of an offset in the reading of every variable in every regime."""
    skewed: bool = False
    """What is read is the exponential of each variable."""
    missing: float = 0.0
    control_rows: int = 1000
    regime_rows: int = 200


_NON_NORMAL = ("uniform", "laplace", "exponential")
FAMILIES = {
    "ten-node": Family(variables=10, arrows=15, latents=0),
    "sufficient": Family(latents=0),
    "sufficient-neural": Family(latents=0, interaction="network"),
    "linear": Family(curves="straight"),
    "additive": Family(),
    "neural": Family(interaction="network"),
    "soft": Family(intervention="soft", noises=_NON_NORMAL),
    "half": Family(coverage=0.5),
    "unknown": Family(declared=0.0),
    "observational": Family(
        10, 12, 2, curves="straight", noises=_NON_NORMAL, coverage=0.0, control_rows=2000
    ),
    "wide": Family(100, 150, 20),
    "screen": Family(1000, 1500, 100, curves="straight", control_rows=5000, regime_rows=100),
    "hubs": Family(hubs=True),
    "dense": Family(variables=15, arrows=45, latents=2),
    "sharp": Family(curves="sharp"),
    "products": Family(interaction="product"),
    "heavy-tailed": Family(noises=("student",)),
    "two-peaked": Family(noises=("two-peaked",), multiplicative=True),
    "skewed": Family(skewed=True),
    "point": Family(intervention="point"),
    "activity": Family(intervention="activity"),
    "mixed": Family(intervention="mixed"),
    "pairs": Family(targets_per_regime=2),
    "misdeclared": Family(declared=0.7, misdeclared=0.2),
    "no-control": Family(control_rows=0),
    "mediated": Family(mediated=True),
    "batches": Family(batch_shift=0.3),
    "missing": Family(missing=0.1),
    "tiny": Family(control_rows=150, regime_rows=30),
    "long": Family(10, 15, 2, control_rows=10_000, regime_rows=10_000),
}

PILOT_ROWS = 1000  # rows made to standardise by where the family has fewer control rows


@dataclass(frozen=True, eq=False)
class Case:
    data: pd.DataFrame
    targets: dict[str, list[str]]
    """What the experimenter declares, which may be incomplete or wrong."""
    truth: MixedGraph
    true_targets: dict[str, list[str]]


def simulate(family: Family, seed: int) -> Case:
    """One random graph of the family, and its data with a `regime` column."""
    rng = np.random.default_rng(seed)
    count = family.variables
    arrows = _arrows(family, rng)
    broods = [np.sort(rng.choice(count, rng.integers(2, 4), False)) for _ in range(family.latents)]
    feeders = [int(rng.integers(b[0])) if family.mediated and b[0] else None for b in broods]
    hit = _regimes(family, rng)
    pilot = max(family.control_rows, PILOT_ROWS)
    regime = np.repeat(np.arange(len(hit)), [pilot] + [family.regime_rows] * (len(hit) - 1))

    maker = _Maker(family, rng, pilot, len(regime))
    (values, felt), hidden = np.empty((2, count, len(regime))), dict[int, Floats]()
    for child in range(count):
        inputs = [felt[parent] for parent in np.flatnonzero(arrows[:, child])]
        for latent, (brood, feeder) in enumerate(zip(broods, feeders, strict=True)):
            if child == brood[0]:
                hidden[latent] = maker.latent(None if feeder is None else values[feeder])
            if child in brood:
                inputs.append(hidden[latent])
        values[child], felt[child] = maker.variable(inputs, regime, hit[:, child])
    for brood, feeder in zip(broods, feeders, strict=True):
        if feeder is not None:
            arrows[feeder, brood] = True

    names = np.array([f"v{number}" for number in rng.permutation(count)], dtype=object)
    columns = [f"v{number}" for number in range(count)]
    labels = np.array(["obs", *(f"e{number}" for number in range(len(hit) - 1))], dtype=object)
    kept = slice(pilot - family.control_rows, None)
    data = pd.DataFrame(maker.readings(values.T, regime)[kept], columns=names)[columns]
    true_targets = {labels[each]: list(names[hit[each]]) for each in range(1, len(hit))}
    confounded = [pair for brood in broods for pair in combinations(names[brood], 2)]
    return Case(
        data=pd.concat([data, pd.Series(labels[regime[kept]], name="regime")], axis=1),
        targets=_declare(family, true_targets, columns, rng),
        truth=MixedGraph.of(columns, names[np.argwhere(arrows)], confounded),
        true_targets=true_targets,
    )


def _arrows(family: Family, rng: np.random.Generator) -> Bools:
    """`[cause, effect]`, with the variables in causal order."""
    causes, effects = np.triu_indices(family.variables, 1)
    weights = 1 / (1 + causes) ** 1.5 if family.hubs else np.ones(len(causes))
    chosen = rng.choice(len(causes), family.arrows, replace=False, p=weights / weights.sum())
    arrows = np.zeros((family.variables, family.variables), dtype=np.bool_)
    arrows[causes[chosen], effects[chosen]] = True
    return arrows


def _regimes(family: Family, rng: np.random.Generator) -> Bools:
    """`[regime, variable]`, with the control first."""
    targets = rng.permutation(family.variables)[: round(family.coverage * family.variables)]
    hit = np.zeros((len(targets) + 1, family.variables), dtype=np.bool_)
    for step in range(family.targets_per_regime):
        hit[np.arange(1, len(hit)), np.roll(targets, step)] = True
    return hit


def _declare(
    family: Family, targets: dict[str, list[str]], names: list[str], rng: np.random.Generator
) -> dict[str, list[str]]:
    labels = list(targets)[: round(family.declared * len(targets))]
    wrong = labels[: round(family.misdeclared * len(targets))]
    return {
        label: [str(rng.choice(names))] if label in wrong else targets[label] for label in labels
    }


@dataclass(frozen=True)
class _Maker:
    """Draws random mechanisms and runs them. The first `pilot` rows are observational."""

    family: Family
    rng: np.random.Generator
    pilot: int
    rows: int

    def standard(self, values: Floats) -> Floats:
        reference = values[: self.pilot]
        return np.asarray((values - reference.mean()) / reference.std())

    def signed(self, low: float, high: float) -> float:
        return float(self.rng.choice([-1, 1]) * self.rng.uniform(low, high))

    def noise(self) -> Floats:
        return NOISES[self.rng.choice(self.family.noises)](self.rng, self.rows)

    def latent(self, parent: Floats | None) -> Floats:
        return self.noise() if parent is None else self.standard(parent + self.noise())

    def signal(self, inputs: list[Floats]) -> Floats:
        curves, total = CURVES[self.family.curves], np.zeros(self.rows)
        for values in inputs:
            curve = curves[self.rng.integers(len(curves))]
            total += self.signed(0.5, 1.2) * self.standard(curve(values))
        if self.family.interaction == "network" and inputs:
            weights = self.rng.normal(size=(len(inputs) + 2, 6))
            layer = np.tanh(np.transpose(inputs) @ weights[2:] + weights[0])
            return 0.6 * total + self.standard(layer @ weights[1])
        if self.family.interaction == "product" and len(inputs) > 1:
            return 0.6 * total + self.standard(inputs[0] * np.tanh(inputs[1]))
        return total

    def variable(self, inputs: list[Floats], regime: Ints, hit: Bools) -> tuple[Floats, Floats]:
        """What is read, and what the children feel."""
        signal, noise = self.signal(inputs), self.rng.uniform(0.5, 1) * self.noise()
        if self.family.multiplicative and inputs:
            noise *= np.exp(0.7 * np.tanh(self.signal(inputs)))
        imposed, unread = [], np.zeros(self.rows)
        for each in np.flatnonzero(hit):
            rows, level, kind = regime == each, self.signed(1, 2), str(self.family.intervention)
            if kind == "mixed":
                kind = self.rng.choice(["hard", "soft", "point"])
            if kind == "soft":
                noise[rows] = level + self.rng.uniform(1.2, 2) * noise[rows]
            elif kind == "activity":
                unread[rows] = level
            else:
                spread = self.rng.uniform(0.5, 1) if kind == "hard" else 0
                imposed.append((rows, self.rng.normal(level, spread, rows.sum())))
        values = self.standard(signal + noise)
        for rows, levels in imposed:
            values[rows] = levels
        return values, values + unread

    def readings(self, values: Floats, regime: Ints) -> Floats:
        """What the instruments show, a column for each variable."""
        family, rng, count = self.family, self.rng, values.shape[1]
        if family.batch_shift:
            values = values + rng.normal(0, family.batch_shift, (regime[-1] + 1, count))[regime]
        values = np.exp(values) if family.skewed else values + rng.normal(0, 2, count)
        values *= rng.lognormal(size=count)
        if family.missing:
            values[rng.random(values.shape) < family.missing] = np.nan
        return values
