"""The network that gives each conditional its flow, from its inputs and its regime.

A slot is one conditional. All slots run together as batched matrix products, and share the middle
layer. Beside the layers, a sum of one curve for each input goes straight to the location and the
scale, so that the layers are left with interactions and shapes. Tensors are laid out
`[slot, feature, row]`, and a slot's input 0 is the constant 1.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, silu

from kdc.core.arrays import Floats, Ints
from kdc.geometry.estimated.flow.mixture import Mixture

HIDDEN = 20
COMPONENTS = 4
GAP, BUMPS_END = 0.9, 5.0
KNOTS = GAP * torch.arange(-3, 4)  # the centres of the bumps that make up a curve
OUTPUTS = 2 + 3 * COMPONENTS  # a location and a log scale; then logits, offsets and log widths
SPREAD_ROWS = 2048  # from which the first spread is taken
TARGET_FREEDOM = 5.0  # how much further a target's flow may be from the control's
REGIME_SIZES = (HIDDEN, HIDDEN, OUTPUTS, 1)  # and then a slope for each input


@dataclass(frozen=True, eq=False)
class Examples:
    """The rows of each slot, repeated up to a common length. Absent inputs are 0."""

    inputs: Tensor
    response: Tensor
    regime: Tensor
    counts: Tensor
    """How many rows each slot has before they repeat."""

    @classmethod
    def of(
        cls, slots: Sequence[tuple[Floats, Floats, Ints]], width: int, device: torch.device
    ) -> Self:
        """From each slot's `inputs[feature, row]`, response and regimes."""
        counts = [len(response) for _, response, _ in slots]
        inputs = np.zeros((len(slots), width, max(counts)), dtype=np.float32)
        responses, regimes = inputs[:, 0].copy(), inputs[:, 0].astype(np.int64)
        inputs[:, 0] = 1
        for slot, (features, response, regime) in enumerate(slots):
            rows = np.arange(max(counts)) % counts[slot]
            inputs[slot, 1 : 1 + len(features)] = features[:, rows]
            responses[slot], regimes[slot] = response[rows], regime[rows]
        arrays = inputs, responses, regimes, np.array(counts)
        return cls(*(torch.from_numpy(each).to(device) for each in arrays))

    def __len__(self) -> int:
        return self.response.shape[1]

    def moments(self) -> tuple[Tensor, Tensor]:
        """Sums over each slot's rows, of its terms times themselves and times the response."""
        squares, products = [], []
        for inputs, response, count in zip(self.inputs, self.response, self.counts, strict=True):
            terms = expand(inputs[None, :, :count])[0]
            squares.append(terms @ terms.T)
            products.append(terms @ response[:count, None])
        return torch.stack(squares).double(), torch.stack(products).double()

    def window(self, slots: Tensor, start: int, size: int) -> tuple[Tensor, Tensor, Tensor]:
        inputs, response, regime = (
            each[..., start : start + size].index_select(0, slots)
            for each in (self.inputs, self.response, self.regime)
        )
        return inputs, response, regime


class Weights(NamedTuple):
    first: Tensor
    """`[slot, unit, input]`."""
    curves: Tensor
    """`[slot, 2, term]`: from the terms of `expand` to the location and the log scale."""
    middle: Tensor
    bias: Tensor
    location: Tensor
    """From the first layer, whose units grow without bound, to the location alone."""
    last: Tensor
    """From the middle layer and a constant to every output."""
    regimes: Tensor
    """`[slot, change, regime]`: what each regime adds to the layers. 0 is the control's flow."""


class Network(NamedTuple):
    weights: Weights
    source: Tensor
    """For each slot, its slot in the examples."""
    mask: Tensor
    """`[slot, 1, input]`: 1 for an input in use."""
    freedom: Tensor
    """`[slot, 1, regime]`: 0 where the regime has the control's flow, and more for a target."""

    @classmethod
    def start(cls, examples: Examples, freedom: Tensor, generator: torch.Generator) -> "Network":
        """Each flow starts as the least-squares sum of curves with nearly normal noise."""
        inputs, response = examples.inputs, examples.response[:, None]
        slots, width, _ = inputs.shape

        def normal(*shape: int) -> Tensor:
            return torch.randn(shape, generator=generator).to(inputs.device)

        mask = inputs.ne(0).any(dim=2)[:, None].float()
        curve = least_squares(*examples.moments(), mask).mT
        pairs = zip(curve, inputs[:, None, :, :SPREAD_ROWS], strict=True)
        misfit = response[..., :SPREAD_ROWS] - torch.cat([own @ expand(at) for own, at in pairs])
        first = normal(slots, HIDDEN, width) / mask.sum(2, keepdim=True).sqrt()
        last = 0.01 * normal(slots, OUTPUTS, HIDDEN + 1)
        last[:, 1, -1] = misfit.std(dim=(1, 2)).add(1e-3).log()
        last[:, 2 + COMPONENTS : 2 + 2 * COMPONENTS, -1] = torch.linspace(-0.8, 0.8, COMPONENTS)
        last[:, 2 + 2 * COMPONENTS :, -1] = -0.25
        weights = Weights(
            first=first * mask,
            curves=torch.cat([curve, 0 * curve], dim=1),
            middle=normal(HIDDEN, HIDDEN) / HIDDEN**0.5,
            bias=0.3 * normal(slots, HIDDEN, 1),
            location=inputs.new_zeros(slots, 1, HIDDEN),
            last=last,
            regimes=inputs.new_zeros(slots, sum(REGIME_SIZES) + width, freedom.shape[2]),
        )
        return cls(weights, torch.arange(slots, device=inputs.device), mask, freedom)

    def __call__(self, inputs: Tensor, regime: Tensor) -> Mixture:
        first, curves, middle, bias, location, last, regimes = self.weights
        changes: Sequence[Tensor | float] = [0.0] * 4
        lines, bends = (curves * by_term(self.mask)).tensor_split([inputs.shape[1]], dim=2)
        straight, stretch = torch.baddbmm(lines @ inputs, bends, _bumps(inputs)).split(1, dim=1)
        if regimes.shape[2]:
            chosen = (
                regime[:, None] == torch.arange(regimes.shape[2], device=regime.device)[:, None]
            )
            own = (regimes * self.freedom) @ chosen.to(inputs.dtype)
            *changes, slopes = own.split([*REGIME_SIZES, inputs.shape[1]], dim=1)
        lower = silu((first * self.mask) @ inputs + changes[0])
        upper = torch.tanh(middle.expand(len(bias), -1, -1) @ lower + (bias + changes[1]))
        outputs = torch.baddbmm(last[:, :, HIDDEN:], last[:, :, :HIDDEN], upper) + changes[2]
        centre, log_scale, logits, offsets, widths = outputs.split([1, 1] + 3 * [COMPONENTS], 1)
        centre = (centre + straight + location @ lower) * (1 + changes[3])
        log_scale = log_scale + stretch
        if regimes.shape[2]:
            centre = centre + (slopes * inputs).sum(1, keepdim=True)
        return Mixture(logits, centre + log_scale.exp() * offsets, log_scale + widths)

    def invariant(self) -> "Network":
        """With the control's flow wherever a regime does not target the variable."""
        return self._replace(freedom=self.freedom * (self.freedom == TARGET_FREEDOM))

    def _each(self, change: Callable[..., Tensor], *others: "Network") -> "Network":
        """Change whatever has an entry for each slot. The middle layer is this network's."""
        everything = ((*each.weights, *each[1:]) for each in (self, *others))
        *weights, source, mask, freedom = (
            own if own is self.weights.middle else change(own, *rest)
            for own, *rest in zip(*everything, strict=True)
        )
        return Network(Weights(*weights), source, mask, freedom)

    def take(self, slots: Ints) -> "Network":
        """Copies of these slots."""
        return self._each(lambda own: own[slots])

    def joined(self, other: "Network") -> "Network":
        return self._each(lambda *both: torch.cat(both), other)

    def replacing(self, slots: Ints, other: "Network") -> "Network":
        places = torch.as_tensor(slots, device=self.source.device)
        return self._each(lambda own, new: own.index_copy(0, places, new), other)

    def in_double(self) -> "Network":
        weights = Weights(*(each.double() for each in self.weights))
        return Network(weights, self.source, self.mask.double(), self.freedom.double())


def expand(inputs: Tensor) -> Tensor:
    """The inputs' lines, and then their bumps at each knot in turn."""
    return torch.cat([inputs, _bumps(inputs)], dim=1)


def _bumps(inputs: Tensor) -> Tensor:
    """The clamp keeps `exp` away from the subnormal numbers, which are slow."""
    gaps = inputs.clamp(-BUMPS_END, BUMPS_END)[:, None] - KNOTS.to(inputs)[:, None, None]
    return torch.addcmul(gaps.new_zeros(()), gaps, gaps, value=-1 / GAP**2).exp_().flatten(1, 2)


def by_term(mask: Tensor) -> Tensor:
    """From a mask of inputs to one of their terms. The constant has no bumps."""
    return torch.cat([mask, pad(mask[..., 1:], (1, 0)).repeat(1, 1, len(KNOTS))], dim=2)


def least_squares(squares: Tensor, products: Tensor, mask: Tensor) -> Tensor:
    """`[slot, term, response]`, on the terms of the inputs in use. Bumps are shrunk a little."""
    used = by_term(mask).double()
    ridge = torch.ones_like(used[:, 0])
    ridge[:, : mask.shape[2]] = 0.01
    among = squares * used * used.mT + torch.diag_embed(ridge)
    slopes: Tensor = torch.linalg.solve(among, products * used.mT)
    return slopes.to(mask.dtype)
