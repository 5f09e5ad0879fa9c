"""The two questions that these methods ask of noise: how far from normal, and how independent."""

import numpy as np

from kdc.core.arrays import Floats
from kdc.discovery.hsic import Dependence, embed, hsic

BLUR = 0.25  # standard deviations; it hides rounding, and keeps the sampling error near 2 nats
CELLS = 12  # a standard deviation: three to a blur
REACH = 12.0  # standard deviations; anything further out is counted there
_BELL = np.exp(-((np.arange(-CELLS, CELLS + 1) / (BLUR * CELLS)) ** 2) / 2)
_BELL /= _BELL.sum()
# Sharing each value between its two nearest cells adds a sixth of a cell's variance.
_NORMAL_ENTROPY = np.log(2 * np.pi * np.e * (CELLS**2 * (1 + BLUR**2) + 1 / 6)) / 2
LEAST_VARIANCE = 1e-12  # of a standardised variable's noise: below this it is rounding


def negentropy(noise: Floats) -> float:
    """What a row gains in log-likelihood if the noise keeps its own shape, slightly blurred.

    >>> draw = np.random.default_rng(0)
    >>> [round(negentropy(noise), 1) for noise in (draw.normal(size=5000), draw.random(5000))]
    [0.0, 0.1]
    """
    centred = noise - noise.sum() / len(noise)
    spread = np.sqrt(centred @ centred / len(noise) + LEAST_VARIANCE)
    place = np.clip(centred * (CELLS / spread), -REACH * CELLS, REACH * CELLS) + REACH * CELLS
    cell = place.astype(np.int64)
    upper = np.bincount(cell, place - cell)
    mass = np.append(np.bincount(cell) - upper, 0)
    mass[1:] += upper
    mass = np.convolve(mass, _BELL) / len(noise)
    mass = mass[mass > 0]
    return float(_NORMAL_ENTROPY + mass @ np.log(mass))


def normal_likelihood(noise: Floats) -> float:
    """The log-likelihood of centred noise if it is normal, up to a constant for each row."""
    return float(-len(noise) * np.log(noise @ noise / len(noise) + LEAST_VARIANCE) / 2)


def likelihood(noise: Floats) -> float:
    """The same, whatever its shape."""
    return normal_likelihood(noise) + len(noise) * negentropy(noise)


def misfit(inputs: Floats, noise: Floats) -> Dependence:
    """Whether a regression's noise still depends on its `inputs[row]` or `[row, input]`."""
    lines = (inputs - inputs.mean(axis=0)).reshape(len(noise), -1).T
    return hsic(embed(inputs).beyond(lines).balanced(), embed(noise).balanced())
