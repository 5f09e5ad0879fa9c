"""Conditional flow matching, with early stopping on held-out rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import cos, inf, isfinite, pi

import torch
from torch import Tensor

from kdc.core.errors import InputError
from kdc.geometry.estimated.atlas import Progress
from kdc.geometry.estimated.flow.mixture import Mixture
from kdc.geometry.estimated.flow.network import Examples, Network, Weights

MOMENTUM, MEMORY = 0.9, 0.98  # Adam's two rates of forgetting
AVERAGING = 0.97  # the weights that count are a moving average, with less of the batches' noise
WARM_UP = 10
SHARED_FIRST = 0.3  # the share of the steps in which a regime differs at its targets only
CHECKS = 10  # of the held-out rows, in a full run
PATIENCE = 3  # checks without a gain before training stops
LEAST_GAIN = 0.3  # nats a slot
CHECKED_ROWS = 2048
CHUNK = 2**15  # slots times rows evaluated at once, which keeps the layers in the cache
WORST_ROW = -20.0  # a row's log density counts for no less, so that one outlier decides nothing


class Diverged(InputError):
    """Training left the finite numbers. Nothing may be read from such a fit."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float = 0.01
    shared: bool = True
    """Whether the middle layer, which all slots share, is trained too."""
    by_likelihood: bool = False
    """In place of flow matching. It is for fits that are then compared by their likelihoods."""


@contextmanager
def one_thread() -> Iterator[None]:
    """The tensors are so small that threads gain little, and on a busy machine they lose much."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def choose_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, dtype=torch.double, device=device).item()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"torch cannot use the device {name!r}: {reason}.") from None
    return device


def laws(
    network: Network, examples: Examples, rows: int | None = None
) -> Iterator[tuple[Mixture, Tensor, Tensor]]:
    """Chunk by chunk: each slot's law, its response, and whether the row is not a repeat."""
    size = max(CHUNK // len(network.source), 64)
    for start in range(0, min(rows or len(examples), len(examples)), size):
        inputs, response, regime = examples.window(network.source, start, size)
        places = start + torch.arange(response.shape[1], device=response.device)
        yield network(inputs, regime), response, places < examples.counts[network.source, None]


@torch.no_grad()
def log_densities(network: Network, examples: Examples, rows: int | None = None) -> Tensor:
    """`[slot, row]`, and 0 at repeated rows."""
    chunks = [
        law.log_density(response).clamp(min=WORST_ROW) * new
        for law, response, new in laws(network, examples, rows)
    ]
    return torch.cat(chunks, dim=1)


def train(
    network: Network,
    examples: Examples,
    held_out: Examples | None,
    schedule: Schedule,
    generator: torch.Generator,
    progress: Progress,
    step_name: str,
) -> Network:
    """The averaged weights at their best on `held_out`, or at the end. `progress` may stop it."""
    adam = _Adam(network.weights, _prior(network, examples), schedule.shared)
    best, best_fit, stale = network, -inf, 0
    for step in range(1, schedule.steps + 1):
        early = step < SHARED_FIRST * schedule.steps
        now = (network.invariant() if early else network)._replace(weights=adam.weights)
        loss = _loss(now, examples, schedule, generator)
        decay = (1 + cos(pi * step / (schedule.steps + 1))) / 2
        adam.step(loss, schedule.rate * decay * min(step / WARM_UP, 1))
        if step % max(schedule.steps // CHECKS, 1) and step < schedule.steps:
            continue
        latest = network._replace(weights=adam.averaged())
        fit = (
            0.0 if held_out is None else float(log_densities(latest, held_out, CHECKED_ROWS).sum())
        )
        if not (isfinite(fit) and isfinite(loss.item()) and adam.is_finite()):
            raise Diverged(
                f"The flow diverged at step {step}. Look for extreme values in the data, "
                "try another --seed, or use the spline engine."
            )
        stale = 0 if fit > best_fit + LEAST_GAIN * len(network.source) else stale + 1
        best, best_fit = (latest, fit) if fit >= best_fit else (best, best_fit)
        if progress(step_name, step / schedule.steps) or (
            stale >= PATIENCE and held_out and not early
        ):
            break
    return best


def _loss(
    network: Network, examples: Examples, plan: Schedule, generator: torch.Generator
) -> Tensor:
    """On a random stretch of the rows, which are in random order. All slots share their noise."""
    start = int(torch.randint(1 - plan.batch, len(examples), (), generator=generator))
    size = min(plan.batch, len(examples))
    inputs, response, regime = examples.window(network.source, max(start, 0), size + min(start, 0))
    law = network(inputs, regime)
    if plan.by_likelihood:
        return -law.log_density(response).sum() / size
    noise = torch.randn(1, response.shape[1], generator=generator).to(response.device)
    time = torch.rand(1, response.shape[1], generator=generator).to(response.device).sqrt()
    return law.matching_loss(response, noise, time).sum() / size


def _prior(network: Network, examples: Examples) -> Weights:
    """The precision of a normal prior on each weight, per row of its slot."""
    first, curves, middle, bias, location, last, regimes = map(torch.ones_like, network.weights)
    lines = first.shape[2]
    curves[:, 0, :lines], curves[:, 1, :lines] = 0.1, 4
    curves[:, 0, lines:], curves[:, 1, lines:] = 30, 300
    location *= 4
    last[:, :2, :-1], last[:, 2:, :-1], last[:, :, -1] = 4, 10, 0.1
    regimes *= 4
    rows = examples.counts[network.source, None, None]
    own = [each / rows for each in (first, curves, bias, location, last, regimes)]
    return Weights._make([*own[:2], middle / rows.sum(), *own[2:]])


class _Adam:
    """On one flat vector. `torch.optim` would load torch's compiler, which takes over a second."""

    def __init__(self, weights: Weights, prior: Weights, shared: bool) -> None:
        self.shapes = [each.shape for each in weights]
        self.flat, self.prior = _flatten(weights), _flatten(prior)
        self.mean, self.square, self.average = torch.zeros(3, len(self.flat)).to(self.flat.device)
        self.weights = Weights(*(each.requires_grad_() for each in self._split(self.flat)))
        self.steps = 0
        rates = Weights(*map(torch.ones_like, weights))
        self.moving = _flatten(rates._replace(middle=rates.middle * shared))

    def _split(self, flat: Tensor) -> Weights:
        parts = flat.split([shape.numel() for shape in self.shapes])
        return Weights(
            *(p.view(shape).detach() for p, shape in zip(parts, self.shapes, strict=True))
        )

    def step(self, loss: Tensor, rate: float) -> None:
        slopes = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        gradient = _flatten(Weights(*slopes)).addcmul_(self.prior, self.flat).mul_(self.moving)
        self.steps += 1
        self.mean.lerp_(gradient, 1 - MOMENTUM)
        self.square.lerp_(gradient.square_(), 1 - MEMORY)
        rate *= (1 - MEMORY**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        self.flat.addcdiv_(self.mean, self.square.add(1e-10).sqrt_(), value=-rate)
        self.average.lerp_(self.flat, max(1 - AVERAGING, 4 / (self.steps + 3)))

    def averaged(self) -> Weights:
        return self._split(self.average.clone())

    def is_finite(self) -> bool:
        return bool(self.average.isfinite().all())


def _flatten(weights: Weights) -> Tensor:
    return torch.cat([each.reshape(-1) for each in weights])
