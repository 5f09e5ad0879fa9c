"""Bow-free linear models, by a differentiable constraint (Morinishi and Shimizu 2025).

The parameters are the arrows' weights W and the noise covariance C. With D and B holding the
squares of W and of the off-diagonal of C, the graph has no cycle, and no pair has both an arrow
and a hidden cause, exactly when tr(exp D) - d + sum(D * B) = 0. A penalised likelihood with
non-normal noise is maximised under that constraint, by an augmented Lagrangian.

The likelihood has many peaks. The ascent starts from the equations that the default method's
search finds, and keeps to the pairs that they join. The constraint takes one edge from each bow.
"""

import numpy as np
from scipy.linalg import expm
from scipy.optimize import minimize

from kdc.core.arrays import Bools, Floats
from kdc.discovery.functional.additive import Additive
from kdc.discovery.functional.discrete import settle_discrete
from kdc.discovery.functional.findings import Findings
from kdc.discovery.functional.lingam import causal_order
from kdc.discovery.functional.observational.equations import shape_weight
from kdc.discovery.functional.observational.search import with_hidden_causes
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import Ancestry, likeliest, related
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

ROUNDS = 8
STEPS = 60  # of the quasi-Newton method, in a round
STIFFENING = 10.0  # of the constraint, from round to round
SATISFIED = 1e-7
KNEE = 2.0  # standard errors at which a parameter pays half the price of an edge
BARRIER = 1e6  # the loss where the covariance is not positive definite
# Negentropy is about ODD * E[u g(u)]^2 + EVEN * (E[g(u)] - its normal value)^2, g = exp(-u^2 / 2).
ODD, EVEN = 36 / (8 * 3**0.5 - 9), 24 / (16 * 3**0.5 - 27)


def discover(problem: Problem) -> Result:
    data = settle_discrete(Observations(problem))
    lines = Additive(data, terms=1)
    joined, weights = related(lines), np.zeros((len(data),) * 2)
    start = with_hidden_causes(lines, joined, likeliest(lines, joined, causal_order(lines)))
    shared = np.eye(len(data), dtype=np.bool_)
    for effect, fit in start.items():
        causes, partners = list(fit.equation.inputs), list(fit.partners)
        weights[causes, effect] = [lines.slope(fit.equation, cause) for cause in causes]
        shared[partners, effect] = shared[effect, partners] = True
    spreads = np.array([np.nanstd(lines.noise(start[each].equation)) for each in range(len(data))])
    model = _Model(lines, shared | (weights != 0) | (weights != 0).T, spreads + 1e-6)
    weights, covariance = model.fit(weights, shared)
    findings = Findings(lines, lines, _parents(data, weights, covariance))
    spreads = np.sqrt(covariance.diagonal())
    large = np.abs(covariance) / np.outer(spreads, spreads) > _least(data)
    pairs = findings.unjoined(range(len(data)))
    findings.confound([pair for pair in pairs if large[pair]])
    return findings.result(hidden=True, constraint=model.constraint(weights, covariance)[0])


def _least(data: Observations) -> float:
    """The size below which the penalty holds a parameter near 0."""
    return KNEE / float(np.sqrt(data.rows))


def _parents(data: Observations, weights: Floats, covariance: Floats) -> dict[int, list[int]]:
    """Strongest first, so that whatever is left of a cycle or a bow loses its weakest edge."""
    spreads, ancestry = np.sqrt(covariance.diagonal()), Ancestry(data.known)
    sizes = np.abs(weights) * spreads[:, None] / spreads
    rivals = np.abs(covariance) / np.outer(spreads, spreads)
    kept = (np.abs(weights) / spreads > _least(data)) & (sizes > rivals)
    parents: dict[int, list[int]] = {each: [] for each in range(len(data))}
    for cause, effect in np.argwhere(kept)[np.argsort(-sizes[kept])].tolist():
        if ancestry.admits([cause], effect):
            ancestry.add([cause], effect)
            parents[effect].append(cause)
    return parents


class _Model:
    """Parameters are packed as the free weights, the free covariances, and the log variances."""

    def __init__(self, lines: Additive, joined: Bools, spreads: Floats) -> None:
        self.data = data = lines.data
        self.weight = shape_weight(data)
        self.values = lines.terms[lines.starts[:-1]]
        seen = (~data.missing).astype(np.float32)
        spectrum, axes = np.linalg.eigh(self.values @ self.values.T / np.maximum(seen @ seen.T, 1))
        floor = 1 / np.sqrt(data.rows) if data.incomplete.any() else 1e-9
        self.scatter = (axes * spectrum.clip(floor * (spectrum <= 0) + 1e-9)) @ axes.T
        self.arrows = np.nonzero(joined & data.known.allowed)
        self.arcs = np.nonzero(np.triu(joined & data.known.confoundable))
        self.penalised = len(self.arrows[0]) + len(self.arcs[0])
        self.free = np.append(data.known.required[self.arrows], np.zeros(len(self.arcs[0]), bool))
        # In these units every parameter has about the same standard error.
        self.units = np.append(
            spreads[self.arrows[1]], spreads[self.arcs[0]] * spreads[self.arcs[1]]
        )

    def fit(self, weights: Floats, shared: Bools) -> tuple[Floats, Floats]:
        unmixing = np.eye(len(weights)) - weights
        whole = unmixing.T @ self.scatter @ unmixing
        covariance = whole * shared
        while np.linalg.eigvalsh(covariance)[0] <= 0:
            covariance = (covariance + np.diag(whole.diagonal())) / 2
        start = np.append(weights[self.arrows], covariance[self.arcs]) / self.units
        point, multiplier, stiffness = np.append(start, np.log(whole.diagonal())), 1.0, STIFFENING
        for round_ in range(ROUNDS):
            if self.data.budget.spent("Fitting the model", round_ / ROUNDS):
                break
            options = {"maxiter": STEPS, "ftol": 0.01 / self.data.rows}
            point = minimize(
                self.loss, point, (multiplier, stiffness), "L-BFGS-B", jac=True, options=options
            ).x
            if (excess := self.constraint(*self._unpack(point))[0]) < SATISFIED:
                break
            multiplier, stiffness = (multiplier + stiffness * excess) * 2, stiffness * STIFFENING
        return self._unpack(point)

    def constraint(self, weights: Floats, covariance: Floats) -> tuple[float, Floats, Floats]:
        """Its value, and its gradients."""
        squares, shared = weights**2, covariance**2
        walks = expm(squares)
        value = float(walks.trace() - len(weights) + (squares * shared).sum())
        return value, 2 * weights * (walks.T + shared), covariance * (squares + squares.T)

    def _unpack(self, point: Floats) -> tuple[Floats, Floats]:
        entries, count = point[: self.penalised] * self.units, len(self.arrows[0])
        weights = np.zeros_like(self.scatter)
        covariance = np.diag(np.exp(point[self.penalised :].clip(-30, 30)))
        weights[self.arrows] = entries[:count]
        covariance[self.arcs] = covariance.T[self.arcs] = entries[count:]
        return weights, covariance

    def loss(self, point: Floats, multiplier: float, stiffness: float) -> tuple[float, Floats]:
        """For one row."""
        weights, covariance = self._unpack(point)
        spectrum = np.linalg.eigvalsh(covariance)
        if spectrum[0] <= 0 or np.abs(weights).max() > np.sqrt(30):
            return BARRIER, np.zeros_like(point)
        unmixing, precision = np.eye(len(weights)) - weights, np.linalg.inv(covariance)
        pull = self.scatter @ unmixing @ precision
        shape, shape_by_weight = self._shape(unmixing)
        excess, excess_by_weight, excess_by_covariance = self.constraint(weights, covariance)
        loss = (np.log(spectrum).sum() + (unmixing * pull).sum()) / 2 - self.weight * shape
        loss -= np.linalg.slogdet(unmixing)[1]  # 0 once there is no cycle
        loss += multiplier * excess + stiffness * excess**2 / 2
        tension = multiplier + stiffness * excess
        by_weight = (
            tension * excess_by_weight
            + np.linalg.pinv(unmixing).T
            - pull
            - self.weight * shape_by_weight
        )
        by_covariance = (precision - precision @ unmixing.T @ pull) / 2
        by_covariance += tension * excess_by_covariance
        by_entry = np.append(by_weight[self.arrows], 2 * by_covariance[self.arcs]) * self.units
        sizes, knee = point[: self.penalised], KNEE**2 / self.data.rows
        prices = np.where(self.free, 0, self.data.price / self.data.rows)
        loss += prices @ (sizes**2 / (sizes**2 + knee))
        by_entry += prices * 2 * sizes * knee / (sizes**2 + knee) ** 2
        return float(loss), np.append(by_entry, (by_covariance * covariance).diagonal())

    def _shape(self, unmixing: Floats) -> tuple[float, Floats]:
        """The negentropy of the noise terms (Hyvarinen 1998), and its gradient by the weights."""
        smooth = self.data.smooth
        noise = unmixing.T[smooth] @ self.values
        spreads = np.sqrt((noise * noise).mean(axis=1, keepdims=True)) + 1e-9
        noise /= spreads
        bell = np.exp(-noise * noise / 2)
        odd = (noise * bell).mean(axis=1, keepdims=True)
        even = bell.mean(axis=1, keepdims=True) - np.sqrt(1 / 2)
        by_noise = 2 * bell * (ODD * odd * (1 - noise * noise) - EVEN * even * noise)
        by_noise -= noise * (by_noise * noise).mean(axis=1, keepdims=True)
        by_weight = np.zeros_like(unmixing)
        by_weight[:, smooth] = -self.values @ (by_noise / spreads).T / self.data.rows
        return float((ODD * odd**2 + EVEN * even**2).sum()), by_weight
