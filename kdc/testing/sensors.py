"""Simulated apparatus: a few inputs that are set by hand, and many sensors that all respond.

The sensors are nearly collinear, so any one of them predicts another better than the inputs do.
Their noise grows with the signal, and the regimes take an input far outside its usual range.

>>> case = simulate_sensors(seed=0, hidden=1)
>>> len(case.truth.directed), len(case.truth.bidirected)
(20, 15)
"""

from itertools import combinations

import numpy as np
import pandas as pd

from kdc.core.graph.mixed import MixedGraph
from kdc.testing.families import Case

INPUTS, SENSORS, DIMMED = 4, 6, 2
CONTROL_ROWS, REGIME_ROWS = 4000, 500


def simulate_sensors(seed: int, hidden: int = 0) -> Case:
    """The first `hidden` inputs are neither recorded nor set. A dial dims two of the sensors."""
    rng = np.random.default_rng(seed)
    inputs = [f"input{number}" for number in range(hidden, INPUTS)]
    sensors = [f"sensor{number}" for number in range(SENSORS)]
    regime = np.repeat(["obs", *inputs], [CONTROL_ROWS] + [REGIME_ROWS] * len(inputs))
    levels = rng.random((len(regime), INPUTS))
    levels[:, hidden:] += 1.5 * (regime[:, None] == np.array(inputs))
    dial = rng.random(len(regime))
    signal = levels ** rng.uniform(0.8, 1.2, INPUTS) @ rng.uniform(0.5, 1.5, (INPUTS, SENSORS))
    signal[:, :DIMMED] *= 1 - dial[:, None] ** 2 / 3
    readings = signal * rng.normal(1, 0.06, signal.shape)
    names = [*inputs, "dial", *sensors]
    data = pd.DataFrame(np.column_stack([levels[:, hidden:], dial, readings]), columns=names)
    arrows = [(cause, each) for cause in inputs for each in sensors]
    arrows += [("dial", each) for each in sensors[:DIMMED]]
    truth = MixedGraph.of(names, arrows, combinations(sensors, 2) if hidden else ())
    targets = {name: [name] for name in inputs}
    return Case(data.assign(regime=regime), targets, truth, targets)
