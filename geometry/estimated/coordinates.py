"""A chart at some points, and what two charts at the same points define."""

from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Z = Phi^-1(F(x_k | predecessors)), and the logarithm of dZ/dx_k."""

    z: Floats
    log_slope: Floats

    @property
    def log_density(self) -> Floats:
        density: Floats = self.log_slope - (self.z**2 + np.log(2 * np.pi)) / 2
        return density


def bracket_parts(control: Coordinates, regime: Coordinates) -> Floats:
    """The parts along s_k of the brackets of v with the shift and with the dilation of x_k.

    They are -dv/dz and v - z dv/dz. The mean of their summed squares is the residual R(e, k).
    """
    stretch = np.exp(regime.log_slope - control.log_slope)
    return np.array([stretch - 1, control.z * stretch - regime.z])
