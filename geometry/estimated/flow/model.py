"""A fitted flow for every variable in every regime. It holds no data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from kdc.core.arrays import Floats, Ints
from kdc.core.errors import InputError, unknown
from kdc.core.table import Experiment
from kdc.geometry.estimated.axis import Axis
from kdc.geometry.estimated.coordinates import Coordinates
from kdc.geometry.estimated.flow.mixture import Mixture, average
from kdc.geometry.estimated.flow.network import Network

FOLDS = 2
REACH = 8.0  # standard deviations: an input further out counts as this far
ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Variable:
    name: str
    as_input: Axis | tuple[float, ...]
    """Its axis, or else its states, each of which gets an indicator."""
    as_response: Axis | None
    """None if it is discrete, and so has no flow."""
    inputs: tuple[int, ...]
    points: tuple[float | None, ...]
    """For each regime, the value at which the regime holds it, if any."""
    levels: tuple[str, ...] = ()
    """What its codes stand for."""

    def features(self, values: Tensor) -> Tensor:
        """`[feature, row]`. A missing value stays NaN."""
        if isinstance(self.as_input, Axis):
            return _standardise(self.as_input, values).clamp(-REACH, REACH)[None]
        return (values == values.new_tensor(self.as_input)[:, None]) + 0 * values


def _standardise(axis: Axis, values: Tensor) -> Tensor:
    bent = values if axis.knee is None else torch.asinh(values / axis.knee)
    return (bent - axis.centre) / axis.spread


def features(variables: Sequence[Variable], inputs: Sequence[int], values: Tensor) -> Tensor:
    parts = [variables[each].features(values[:, each]) for each in inputs]
    return torch.cat([values.new_zeros(0, len(values)), *parts])


def folds(values: Floats, seed: int) -> Ints:
    """A row's fold is a hash of its values, so it stays the same in any copy of the data."""
    bits = np.nan_to_num(values, nan=np.pi).astype(np.float32).view(np.uint32).astype(np.uint64)
    keys = np.random.default_rng(seed).integers(2**64, size=values.shape[1:], dtype=np.uint64)
    mixed = np.asarray(bits @ keys)
    return np.asarray((mixed ^ mixed >> 29) * keys[:1] >> 40, dtype=np.int64) % FOLDS


@dataclass(frozen=True, eq=False)
class Flow:
    """Variables are in causal order, and points are `values[row, variable]`."""

    variables: tuple[Variable, ...]
    experiments: tuple[Experiment, ...]
    control: int
    networks: tuple[Network, ...]
    """Network f never saw the rows of fold f. Each has a slot for every continuous variable."""
    seed: int

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def flowing(self) -> list[int]:
        """The continuous variables."""
        return [at for at, each in enumerate(self.variables) if each.as_response]

    @cached_property
    def _slots(self) -> dict[int, list[Network]]:
        return {
            variable: [each.take(np.array([slot])).in_double() for each in self.networks]
            for slot, variable in enumerate(self.flowing)
        }

    def regime_index(self, label: str) -> int:
        if label not in (labels := [each.label for each in self.experiments]):
            raise unknown("regime", label, labels)
        return labels.index(label)

    @property
    def device(self) -> torch.device:
        return self.networks[0].mask.device

    def tensor(self, values: ArrayLike) -> Tensor:
        return torch.tensor(values, dtype=torch.double, device=self.device)

    def law(self, regime: int, variable: int, values: Tensor, fold: int | None = None) -> Mixture:
        """Of the standardised variable: by the network that left out `fold`, or by all of them."""
        networks = self._slots[variable] if fold is None else [self._slots[variable][fold]]
        own = features(self.variables, self.variables[variable].inputs, values)
        padding = networks[0].mask.shape[2] - 1 - len(own)
        inputs = torch.cat([own.new_ones(1, len(values)), own, own.new_zeros(padding, len(values))])
        regimes = torch.full((1, len(values)), regime, device=values.device)
        law = average([network(inputs[None], regimes) for network in networks])
        return Mixture(*(each[0] for each in law))

    def chart(
        self, regime: int, variable: int, values: Tensor, fold: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """Z, which autograd can differentiate, and its log slope along the variable's axis."""
        response = _standardise(self.axis(variable), values[:, variable])
        return self.law(regime, variable, values, fold).chart(response)

    def axis(self, variable: int) -> Axis:
        if (axis := self.variables[variable].as_response) is None:
            raise InputError(f"{self.names[variable]} is discrete, so it has no flow.")
        return axis

    def coordinates(
        self, regime: int, variable: int, values: Floats, held_out: bool = False
    ) -> Coordinates:
        """If `held_out`, each row is charted by the network that did not see it."""
        z, log_slope = np.empty((2, len(values)))
        part = folds(values, self.seed) if held_out else np.zeros(len(values))
        for fold in range(FOLDS):
            rows = np.flatnonzero(part == fold)
            for start in range(0, len(rows), ROWS_AT_ONCE):
                chunk = rows[start : start + ROWS_AT_ONCE]
                found = self.chart(
                    regime, variable, self.tensor(values[chunk]), fold if held_out else None
                )
                z[chunk], log_slope[chunk] = (each.cpu().numpy() for each in found)
        return Coordinates(z, log_slope + self.axis(variable).log_slope(values[:, variable]))

    def sample(self, regime: str, rows: int, seed: int = 0) -> Floats:
        """Carry standard normal noise along the flows, one variable after another."""
        index = self.regime_index(regime)
        values = np.random.default_rng(seed).normal(size=(rows, len(self.variables)))
        for at, variable in enumerate(self.variables):
            if (point := variable.points[index]) is not None:
                values[:, at] = point
                continue
            axis, points = self.axis(at), self.tensor(values)
            standard = self.law(index, at, points).transport(points[:, at])
            values[:, at] = axis.inverse(standard.cpu().numpy())
        return values
