"""Vector fields of a fitted flow, and their Lie brackets by automatic differentiation."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from kdc.core.arrays import Floats
from kdc.core.errors import InputError, unknown
from kdc.geometry.estimated.atlas import as_points
from kdc.geometry.estimated.flow.model import Flow


@dataclass(frozen=True, eq=False)
class Field:
    """`velocity` takes points `[row, variable]` to vectors, both in the units of the data."""

    flow: Flow
    velocity: Callable[[Tensor], Tensor]

    def __call__(self, values: ArrayLike) -> Floats:
        return self.velocity(self._points(values)).detach().cpu().numpy()

    def components(self, values: ArrayLike) -> Floats:
        """Along the shifts s_k, which are the axes of the control's chart."""
        points = self._points(values)
        moved = _along(_charts(self.flow, self.flow.control, points), points, self.velocity(points))
        return moved.detach().cpu().numpy()

    def bracket(self, other: "Field") -> "Field":
        """[u, w] = (Dw) u - (Du) w."""

        def velocity(points: Tensor) -> Tensor:
            first, second = self.velocity(points), other.velocity(points)
            return _along(second, points, first) - _along(first, points, second)

        return Field(self.flow, velocity)

    def _points(self, values: ArrayLike) -> Tensor:
        return self.flow.tensor(as_points(values, self.flow.names)).requires_grad_()


def intervention(flow: Flow, regime: str) -> Field:
    """The sum over k of (Z_0^k - Z_e^k) s_k."""
    index = flow.regime_index(regime)
    for variable in flow.variables:
        if variable.points[index] is not None:
            raise InputError(f"{regime} has no field: {variable.name} is held at a point.")
    return _from_components(flow, lambda points, z: z - _charts(flow, index, points))


def shift(flow: Flow, variable: str) -> Field:
    """d/dz_k."""
    axis = _axis(flow, variable)
    return _from_components(flow, lambda _, z: axis.expand_as(z))


def dilation(flow: Flow, variable: str) -> Field:
    """z_k d/dz_k."""
    axis = _axis(flow, variable)
    return _from_components(flow, lambda _, z: axis * z)


def _axis(flow: Flow, variable: str) -> Tensor:
    if variable not in flow.names:
        raise unknown("variable", variable, flow.names)
    return flow.tensor([name == variable for name in flow.names])


def _charts(flow: Flow, regime: int, points: Tensor) -> Tensor:
    return torch.stack([flow.chart(regime, at, points)[0] for at in range(points.shape[1])], dim=1)


def _from_components(flow: Flow, components: Callable[[Tensor, Tensor], Tensor]) -> Field:
    def velocity(points: Tensor) -> Tensor:
        z = _charts(flow, flow.control, points)
        vectors = components(points, z)[..., None]
        solved: Tensor = torch.linalg.solve_triangular(_jacobian(z, points), vectors, upper=False)
        return solved[..., 0]

    return Field(flow, velocity)


def _jacobian(outputs: Tensor, points: Tensor) -> Tensor:
    """`[row, output, variable]`. Rows are separate, so one backward pass serves them all."""
    slopes = [torch.autograd.grad(each.sum(), points, create_graph=True)[0] for each in outputs.T]
    return torch.stack(slopes, dim=1)


def _along(outputs: Tensor, points: Tensor, direction: Tensor) -> Tensor:
    return (_jacobian(outputs, points) @ direction[..., None])[..., 0]
