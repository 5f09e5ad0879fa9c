"""One-dimensional flows whose velocity is that of a mixture of normals.

Take the straight path (1 - t) noise + t data from a standard normal to a mixture. Its mean velocity
has a closed form, and a mixture can come close to any density. A flow on a line keeps the order of
points, so running it backwards gives Phi^-1(F(y)): the chart needs no differential equation.

>>> law = Mixture(*torch.tensor([[0.3, -0.9], [-1, 2], [-0.7, 0.1]], dtype=torch.double)[..., None])
>>> noise = torch.tensor([-1.5, 0.2, 2.0], dtype=torch.double)
>>> law.chart(law.transport(noise))[0].round(decimals=3).tolist()
[-1.5, 0.2, 2.0]
"""

from math import log, pi
from typing import NamedTuple

import torch
from torch import Tensor

COMPONENT = -2  # the axis of the components. Rows come after it, and anything may come before.
STEPS = 32  # of the Runge-Kutta method, which is then exact to about 1e-4
LOG_ROOT_TAU = log(2 * pi) / 2


class Mixture(NamedTuple):
    logits: Tensor
    means: Tensor
    log_scales: Tensor

    def _standard(self, values: Tensor) -> Tensor:
        return (values.unsqueeze(COMPONENT) - self.means) * torch.exp(-self.log_scales)

    def log_density(self, values: Tensor) -> Tensor:
        parts = self.logits.log_softmax(COMPONENT) - self.log_scales
        return (parts - self._standard(values).square() / 2).logsumexp(COMPONENT) - LOG_ROOT_TAU

    def chart(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Z, and the logarithm of dZ/dy. The smaller tail is summed, to keep its precision."""
        weights, standard = self.logits.softmax(COMPONENT), self._standard(values)
        below, above = (
            (weights * torch.erfc(side * standard / 2**0.5)).sum(COMPONENT) / 2 for side in (-1, 1)
        )
        tail = torch.special.ndtri(torch.minimum(below, above).clamp(torch.finfo(below.dtype).tiny))
        z = torch.where(below < above, tail, -tail)
        return z, self.log_density(values) + z.square() / 2 + LOG_ROOT_TAU

    def moments(self) -> tuple[Tensor, Tensor]:
        """The mean and the standard deviation, with an axis for the components."""
        weights = self.logits.softmax(COMPONENT)
        mean = (weights * self.means).sum(COMPONENT, keepdim=True)
        squares = (self.means - mean).square() + torch.exp(2 * self.log_scales)
        return mean, (weights * squares).sum(COMPONENT, keepdim=True).sqrt()

    def in_units(self, centre: Tensor, spread: Tensor) -> "Mixture":
        return Mixture(self.logits, (self.means - centre) / spread, self.log_scales - spread.log())

    def velocity(self, points: Tensor, time: Tensor | float) -> Tensor:
        """E[data - noise | the path is at these points]. Both arguments have a component axis."""
        grown = time * torch.exp(2 * self.log_scales)
        variance = (1 - time) ** 2 + time * grown
        gap = points - time * self.means
        pull = gap / variance
        posterior = (self.logits - (variance.log() + gap * pull) / 2).softmax(COMPONENT)
        velocities = self.means + (grown - (1 - time)) * pull
        return (posterior * velocities).sum(COMPONENT, keepdim=True)

    def transport(self, noise: Tensor) -> Tensor:
        """Follow the flow from standard normal points to the data."""
        centre, spread = self.moments()
        law, points, step = self.in_units(centre, spread), noise.unsqueeze(COMPONENT), 1 / STEPS
        for time in (each * step for each in range(STEPS)):
            first = law.velocity(points, time)
            second = law.velocity(points + step / 2 * first, time + step / 2)
            third = law.velocity(points + step / 2 * second, time + step / 2)
            fourth = law.velocity(points + step * third, time + step)
            points = points + step / 6 * (first + 2 * second + 2 * third + fourth)
        return (centre + spread * points).squeeze(COMPONENT)

    def matching_loss(self, values: Tensor, noise: Tensor, time: Tensor) -> Tensor:
        """The squared error of the velocity, along the paths from `noise` and from its opposite.

        Each row is measured in the units of its own law, so that rows of small spread count too.
        """
        with torch.no_grad():
            centre, spread = self.moments()
            data, time = (values.unsqueeze(COMPONENT) - centre) / spread, time.unsqueeze(COMPONENT)
            starts = torch.stack([noise, -noise]).unsqueeze(COMPONENT)
        velocity = self.in_units(centre, spread).velocity(torch.lerp(starts, data, time), time)
        return (velocity - (data - starts)).square().mean(0).squeeze(COMPONENT)


def average(laws: list[Mixture]) -> Mixture:
    """The mixture of these, in equal parts."""
    normalised = [law._replace(logits=law.logits.log_softmax(COMPONENT)) for law in laws]
    return Mixture(*(torch.cat(parts, COMPONENT) for parts in zip(*normalised, strict=True)))
