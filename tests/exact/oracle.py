"""The definitions by brute force, for generated models. It knows no districts and no closed forms.

It multiplies the densities of all variables on one grid over all latents, with SciPy's laws.
"""

import numpy as np
import sympy as sp
from scipy import special, stats

from kdc.core.exact.symbols import to_sympy
from kdc.core.sampling import sample

LAWS = {"Normal": stats.norm, "Logistic": stats.logistic, "StudentT": stats.t}
AXIS = np.linspace(-8, 8, 161)
STEP = 1e-4


def rows_of(model, regime, rows, seed=0):
    columns = sample(model.under(model.regime(regime)), rows, np.random.default_rng(seed))
    return np.transpose([columns[name] for name in model.visible])


class Oracle:
    def __init__(self, model, regime):
        self.model = model.under(model.regime(regime))
        self.latents = [axis.ravel() for axis in np.meshgrid(*[AXIS] * len(model.latents))]
        self.prior = np.prod([stats.norm.pdf(each) for each in self.latents], axis=0)
        symbols = {name: sp.Symbol(name) for name in (*model.visible, *model.latents)}
        self.mechanisms = [self.model.variable(name).mechanism for name in model.visible]
        self.arguments = [
            sp.lambdify(
                list(symbols.values()), [to_sympy(each, symbols) for each in draw.arguments]
            )
            for draw in self.mechanisms
        ]

    def _at(self, method, k, points):
        columns = points.T[:, :, None]
        law = LAWS[self.mechanisms[k].family]
        return getattr(law, method)(columns[k], *self.arguments[k](*columns, *self.latents))

    def _weights(self, count, points):
        weights = self.prior * np.ones((len(points), 1))
        for k in range(count):
            weights = weights * self._at("pdf", k, points)
        return weights

    def log_density(self, points):
        return np.log(self._weights(points.shape[1], points).sum(axis=1))

    def chart(self, k, points):
        weights = self._weights(k, points)
        below, above = (
            (weights * self._at(side, k, points)).sum(axis=1) / weights.sum(axis=1)
            for side in ("cdf", "sf")
        )
        return np.where(below < above, special.ndtri(below), -special.ndtri(above))


def squared_brackets(model, regime, k, points):
    """The integrand of R at each point, by finite differences."""
    control, changed = Oracle(model, "obs"), Oracle(model, regime)
    step = STEP * np.eye(points.shape[1])[k]
    z, moved = (
        np.array([o.chart(k, points + s) for s in (-step, step)]) for o in (control, changed)
    )
    v = z - moved
    slope = (v[1] - v[0]) / (z[1] - z[0])
    return slope**2 + (v.mean(axis=0) - z.mean(axis=0) * slope) ** 2
