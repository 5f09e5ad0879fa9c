"""The default engine against the exact layer, and the residual against the gradient bracket."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy import stats

from benchmarks.publish import publish
from kdc.api.tables import as_table
from kdc.core.exact.limit import OutOfReach
from kdc.geometry.estimated.atlas import Estimate
from kdc.geometry.estimated.engines import fit_atlas
from kdc.geometry.exact import Residual, bracket
from kdc.testing import Example, generate
from kdc.testing.generator import MECHANISMS, NOISES

SEEDS = range(2000, 2210)
ROWS = (500, 2000, 8000)
NULL_ROWS = 2000
LEVEL = 0.05
PRECISE = 0.03  # an exact value serves as the truth if its own error is below this share of it
BRACKET_POINTS = 20
ROUNDING = 1e-12


def example(seed: int) -> Example:
    """Each kind of mechanism has a fifth of the models, and each mix of noises a third."""
    noises = (["normal"], ["normal", "logistic"], list(NOISES))[seed % 3]
    latents = (0, 1, 1, 1, 1, 2, 2)[seed % 7]
    size = (3, 3, 3, 4)[seed % 4]
    return generate(seed, variables=size, latents=latents, mechanisms=kind(seed), noises=noises)


def kind(seed: int) -> str:
    return MECHANISMS[seed % len(MECHANISMS)]


@dataclass(frozen=True)
class Trial:
    seed: int
    rows: int
    exact: Residual
    estimate: Estimate

    @property
    def miss(self) -> float:
        return abs(self.estimate.value - self.exact.value)

    @property
    def covered(self) -> bool:
        """An estimate that is missing covers nothing."""
        stderr = self.estimate.stderr
        return stderr is not None and self.miss <= stats.norm.isf(LEVEL / 2) * stderr


def is_precise(exact: Residual) -> bool:
    return exact.positive and exact.error < PRECISE * exact.value


def trials(seed: int, case: Example, exact: tuple[Residual, ...]) -> Iterator[Trial]:
    nonzero = list(filter(is_precise, exact))
    for rows in ROWS:
        if wanted := exact if rows == NULL_ROWS else nonzero:
            table = as_table(case.sample(rows, seed), targets=case.targets)
            atlas = fit_atlas(table, case.model.visible)
            for each in wanted:
                yield Trial(seed, rows, each, atlas.residual(each.regime, each.variable))


def pair_scores(case: Example, found: list[Trial]) -> Iterator[tuple[bool, float, float, float]]:
    """Whether a pair is confounded; its exact residual, its estimated one, its gradient bracket.

    A pair counts if all three exist. A regime that changes the family of a noise has no gradient.
    """
    geometry, visible = case.geometry, list(case.model.visible)
    trial = {(t.exact.regime, t.exact.variable): t for t in found if t.rows == NULL_ROWS}
    points = case.sample(BRACKET_POINTS)[visible].to_numpy()[:BRACKET_POINTS]
    gradient = cache(lambda name: geometry.gradient(f"on_{name}"))
    for first, second in combinations(visible, 2):
        with suppress(OutOfReach):
            twist = bracket(gradient(first), gradient(second)).compile()(points)
            residual, size = trial[f"on_{first}", second], np.nanmean(np.sum(twist**2, axis=1))
            if None not in (scores := (residual.exact.value, residual.estimate.value, size)):
                confounded = frozenset((first, second)) in case.truth.bidirected
                yield confounded, *(score if score > ROUNDING else 0.0 for score in scores)


def calibration(name: str, found: list[Trial]) -> list[str | float]:
    nulls = [t.estimate.p_value for t in found if t.exact.closes and t.estimate.p_value is not None]
    nonzero = [t for t in found if is_precise(t.exact)]
    by_rows = [[t for t in nonzero if t.rows == rows] for rows in ROWS]
    misses = [np.median([t.miss for t in each if t.estimate.value is not None]) for each in by_rows]
    return [
        name,
        len({t.seed for t in found}),
        len(nulls),
        f"{np.mean(np.array(nulls) < LEVEL):.1%}",
        len(by_rows[0]),
        " / ".join(f"{np.mean([t.covered for t in each]):.0%}" for each in by_rows),
        " / ".join(f"{miss:.2g}" for miss in misses),
        f"{np.polyfit(np.log(ROWS), np.log(misses), 1)[0]:.2f}",
    ]


def separation(name: str, pairs: list[tuple[bool, float, float, float]]) -> list[str | float]:
    confounded, *columns = np.transpose(pairs)
    hidden = confounded > 0
    areas = [
        stats.mannwhitneyu(scores[hidden], scores[~hidden]).statistic / hidden.sum() / sum(~hidden)
        for scores in columns
    ]
    return [name, len(pairs), int(hidden.sum()), *(f"{area:.3f}" for area in areas)]


def main() -> None:
    found, pairs = {}, {}
    for seed in SEEDS:
        case = example(seed)
        found[seed] = list(trials(seed, case, case.geometry.residuals()))
        pairs[seed] = list(pair_scores(case, found[seed]))
    groups = {name: [seed for seed in SEEDS if kind(seed) == name] for name in MECHANISMS}
    groups["**all**"] = list(SEEDS)
    sizes = " / ".join(f"{rows:,}" for rows in ROWS)
    publish(
        "generated-calibration",
        [
            *("Mechanisms", "Models", "True zeros", "Rejected at 5%", "Nonzero values"),
            *(f"Covered at {sizes} rows", "Median error", "Slope"),
        ],
        [calibration(n, [t for seed in seeds for t in found[seed]]) for n, seeds in groups.items()],
    )
    publish(
        "generated-auroc",
        [
            *("Mechanisms", "Pairs", "Confounded"),
            *("Residual, exact", "Residual, estimated", "Gradient bracket, exact"),
        ],
        [separation(n, [p for seed in seeds for p in pairs[seed]]) for n, seeds in groups.items()],
    )
