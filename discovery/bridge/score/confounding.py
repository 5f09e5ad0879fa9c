"""Which noise terms depend on each other, and which hidden causes would explain that."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.compiled import compiled
from kdc.discovery.bridge.gram.sample import Sample
from kdc.discovery.bridge.gram.scatter import gram_of
from kdc.discovery.bridge.gram.sums import Rows, centre
from kdc.discovery.bridge.score.noise import usual_terms
from kdc.discovery.bridge.score.task import Mechanism

FAINTEST = 0.1  # a weaker correlation of noise terms may be misfit that both inherit
FAINTEST_BACKED = 0.06  # the same, where a regression points to the pair too
FAINTEST_COUSIN = 0.045  # and where both share a hidden cause with a third variable
# Interactions are fitted roughly, and two children of the same parents share what is missed. So a
# correlation must also reach this share of the strength of either one's interactions.
SHARED_MISFIT = 0.2
NOTABLE = 2.0  # a chi-squared statistic


@dataclass(frozen=True, eq=False)
class Dependence:
    """Symmetric matrices over the variables."""

    p_values: Floats
    strengths: Floats


def dependence(sample: Sample, mechanisms: list[Mechanism], hit: Bools) -> Dependence:
    """Correlate the noise terms, and their sizes, within the regimes that target neither.

    Sizes are left out where parents change them. Each product is studentised.
    """
    core = sample.core
    terms, ends = sample.scratch(2 * sample.coarse.outputs.sum(), sample.size), [0]
    for variable, each in enumerate(mechanisms):
        noise = core.of(each.standard_noise())
        count = (1 + (each.spread is None)) if sample.continuous[variable] else 1
        own = usual_terms(noise, core.bounds, hit[:, variable], count)
        terms[ends[-1] : ends[-1] + len(own)] = own
        ends.append(ends[-1] + len(own))
    terms, starts, widths = terms[: ends[-1]], ends[:-1], np.diff(ends)
    centre(terms, core.bounds)
    cross = gram_of(terms, core.ones)
    squares = _studentised(terms, cross)
    scale = cross.diagonal() + 1e-9

    def pooled(entries: Floats) -> Floats:
        return np.add.reduceat(np.add.reduceat(entries, starts, 0), starts, 1)

    def tail(degrees: Ints | int, statistics: Floats) -> Floats:
        """Most pairs are plainly independent, and their exact p-value is of no use."""
        return np.asarray(
            chdtrc(degrees, statistics, out=np.ones_like(statistics), where=statistics > NOTABLE)
        )

    linear = tail(1, squares.take(starts, 0).take(starts, 1))
    general = tail(np.outer(widths, widths), pooled(squares))
    strengths = np.sqrt(np.minimum(pooled(cross**2 / np.outer(scale, scale)), 1))
    return Dependence(np.minimum(2 * np.minimum(linear, general), 1), strengths)


@compiled
def _studentised(terms: Rows, cross: Floats) -> Floats:
    """The square of each sum of products, over its variance. Where that could matter, the variance
    is measured, since noise terms can be uncorrelated and yet grow together."""
    squares = np.zeros_like(cross)
    for first in range(len(terms)):
        for second in range(first):
            variance = cross[first, first] * cross[second, second] / terms.shape[1] + 1e-9
            if cross[first, second] ** 2 > NOTABLE * variance:
                left, right, variance = terms[first], terms[second], 1e-9
                for row in range(len(left)):
                    variance += (left[row] * right[row]) ** 2
            squares[first, second] = squares[second, first] = cross[first, second] ** 2 / variance
    return squares


def confounded(
    measured: Dependence, mechanisms: list[Mechanism], confoundable: Bools, alpha: float
) -> Bools:
    """Three families of tests share `alpha`. A quarter is for dependent noise terms, a quarter for
    wide brackets between parent and child, and half for either sign where it closes a triangle."""
    partners, plain = np.zeros((2, *confoundable.shape), dtype=np.bool_)
    for variable, mechanism in enumerate(mechanisms):
        for other in mechanism.partners:
            partners[other, variable] = partners[variable, other] = True
        for other in mechanism.parents.keys() - mechanism.partners.keys():
            plain[other, variable] = plain[variable, other] = True
    rough = SHARED_MISFIT * np.array([each.interplay for each in mechanisms])
    strengths, level = measured.strengths, alpha / 4
    clear = (strengths >= np.maximum.outer(rough, rough)) & (
        strengths >= np.where(partners, FAINTEST_BACKED, FAINTEST)
    )
    found = confoundable & ~plain & clear & (measured.p_values * confoundable.sum() / 2 <= level)
    cousins = (found.astype(np.float32) @ found > 0) & ~found & confoundable
    p_values = np.where(plain | (strengths < FAINTEST_COUSIN), 1, measured.p_values)
    arrows = sum(len(each.parents) for each in mechanisms)
    for variable, mechanism in enumerate(mechanisms):
        for parent, (p_value, wide) in mechanism.unclosed.items():
            p_values[parent, variable] = p_values[variable, parent] = min(
                p_value, p_values[parent, variable]
            )
            if wide and p_value * arrows <= level:
                found[parent, variable] = found[variable, parent] = confoundable[parent, variable]
    found |= cousins & (p_values * cousins.sum() / 2 <= 2 * level)
    return np.asarray(found)


def clique_cover(linked: Bools) -> list[list[int]]:
    """Groups that are linked throughout, and between them hold every link. Greedy, so maybe more
    than the fewest."""
    left, cliques = np.triu(linked), []
    for first, second in np.argwhere(left).tolist():
        if left[first, second]:
            clique, common = [first, second], linked[first] & linked[second]
            while common.any():
                clique.append(int(common.argmax()))
                common &= linked[clique[-1]]
            for each in clique:
                left[each, clique] = False
            cliques.append(sorted(clique))
    return cliques
