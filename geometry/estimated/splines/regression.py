"""Penalised likelihood for models whose parameters are sums of spline terms.

A loss has one or more channels, such as a location and a log scale. Each channel is a sum of
terms. Least squares, logistic regression and charts differ only in their loss.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from kdc.core.arrays import Bools, Floats
from kdc.geometry.estimated.splines.basis import Design, Term

RIDGE = 0.25  # a prior deviation of 2 for each coefficient, on features of unit variance
SHAPE_RIDGE = 50.0  # for a shape that varies: where rows are few, its slopes would be wild
ROUNDING = 1e-10  # the share by which the information's diagonal grows, to stay invertible
SETTLED = 0.05  # a step that promises less log likelihood than this is far inside the noise
MOST_STEPS = 25
MOST_HALVINGS = 8
LEAST_VARIANCE = 1e-24  # of a residual: below this it is rounding error
MEAN = range(1)


class Local(NamedTuple):
    """A negative log likelihood near given predictors. Arrays are `[channel, row]`."""

    value: float
    score: Floats
    roots: tuple[Floats, ...]
    """A row's Fisher information is the sum of the outer squares of these."""


Loss = Callable[[Floats], Local]


class Effect(NamedTuple):
    channels: range
    term: Term

    def features(self, design: Design) -> Floats:
        return design.features(self.term, bounded=self.channels != MEAN)

    def size(self, design: Design) -> int:
        """The number of its coefficients."""
        return len(self.channels) * design.width(self.term)


def squares(response: Floats, weights: Floats | float = 1.0) -> Loss:
    """Normal noise of unknown variance, in proportion to 1 / weights^2."""

    def loss(predictors: Floats) -> Local:
        misfit = (response - predictors) * weights
        variance = float(np.mean(misfit * misfit)) + LEAST_VARIANCE
        root = np.broadcast_to(weights / np.sqrt(variance), misfit.shape)
        value = len(response) * np.log(variance) / 2
        return Local(value, misfit * weights / variance, (root,))

    return loss


def logistic(outcome: Bools) -> Loss:
    def loss(predictors: Floats) -> Local:
        chance = expit(predictors)
        value = np.logaddexp(0, np.where(outcome, -predictors, predictors)).sum()
        return Local(value, outcome - chance, (np.sqrt(chance * (1 - chance)),))

    return loss


def chain(design: Design, effects: Iterable[Effect], *slopes: Floats) -> list[Floats]:
    """Turn derivatives by `[channel, row]` into derivatives by `[coefficient, row]`."""
    blocks = [(effect.features(design), effect.channels) for effect in effects]
    total = sum(len(features) * len(channels) for features, channels in blocks)
    chained = [np.empty((total, design.rows)) for _ in slopes]
    start = 0
    for features, channels in blocks:
        for channel in channels:
            for slope, result in zip(slopes, chained, strict=True):
                np.multiply(features, slope[channel], out=result[start : start + len(features)])
            start += len(features)
    return chained


def information(roots: Iterable[Floats], prior: Floats | float = RIDGE) -> Floats:
    """Of the data and the prior together."""
    total: Floats = np.add.reduce([root @ root.T for root in roots])
    np.fill_diagonal(total, total.diagonal() * (1 + ROUNDING) + prior)
    return total


@dataclass(frozen=True, eq=False)
class Regression:
    """Effects, and their coefficients in the same order, each `[channel, feature]` flattened."""

    effects: tuple[Effect, ...]
    coefficients: Floats

    @classmethod
    def empty(cls) -> Self:
        return cls((), np.zeros(0))

    def terms(self, channels: range = MEAN) -> list[Term]:
        return [effect.term for effect in self.effects if effect.channels == channels]

    @property
    def inputs(self) -> list[int]:
        """Those that any effect depends on."""
        return sorted({column for effect in self.effects for column, _ in effect.term})

    def including(self, design: Design, effects: Iterable[Effect]) -> Self:
        """The same function, with coefficients of 0 for the effects that are new."""
        new = [effect for effect in dict.fromkeys(effects) if effect not in self.effects]
        zeros = np.zeros(sum(effect.size(design) for effect in new))
        return type(self)((*self.effects, *new), np.concatenate([self.coefficients, zeros]))

    def predict(self, design: Design, channels: int = 1) -> Floats:
        """`[channel, row]`, for at least so many channels."""
        count = max([channels, *(effect.channels.stop for effect in self.effects)])
        predictors, start = np.zeros((count, design.rows)), 0
        for effect in self.effects:
            group, features = effect.channels, effect.features(design)
            stop = start + len(group) * len(features)
            block = self.coefficients[start:stop].reshape(len(group), len(features))
            predictors[group.start : group.stop] += np.dot(block, features)
            start = stop
        return predictors

    def prior(self, design: Design) -> Floats:
        """The precision of each coefficient."""
        own = [
            SHAPE_RIDGE if each.term and len(each.channels) > 1 else RIDGE for each in self.effects
        ]
        return np.repeat(own, [effect.size(design) for effect in self.effects])

    def _penalised(self, local: Local, prior: Floats) -> float:
        return local.value + float(prior @ self.coefficients**2) / 2

    def score(self, design: Design, local: Local) -> Floats:
        """The gradient of the penalised log likelihood."""
        blocks = [
            (local.score[effect.channels] @ effect.features(design).T).ravel()
            for effect in self.effects
        ]
        return np.concatenate(blocks) - self.prior(design) * self.coefficients

    def refit(self, design: Design, loss: Loss) -> Self:
        """Fisher scoring from the present coefficients, with halved steps where one overshoots."""
        fit, local = self, loss(self.predict(design))
        curvature, prior = None, self.prior(design)
        for _ in range(MOST_STEPS):
            score = fit.score(design, local)
            if curvature is not None and score @ np.linalg.solve(curvature, score) < 2 * SETTLED:
                break
            curvature = information(chain(design, fit.effects, *local.roots), prior)
            step = np.linalg.solve(curvature, score)
            for halvings in range(MOST_HALVINGS):
                trial = replace(fit, coefficients=fit.coefficients + step / 2**halvings)
                with np.errstate(all="ignore"):
                    reached = loss(trial.predict(design))
                gain = fit._penalised(local, prior) - trial._penalised(reached, prior)
                if gain > 0:
                    fit, local = trial, reached
                    break
            if not gain > SETTLED:
                break
        return fit
