import numpy as np
import pandas as pd
import pytest

from kdc.discovery.result import Edge, Latent, Residual, Result


@pytest.fixture
def trial():
    """A small experiment with a column of each common kind."""
    draw, rows = np.random.default_rng(0), 40
    frame = pd.DataFrame(
        {
            "dose": draw.normal(size=rows).round(3),
            "poids à jeun": draw.lognormal(7, 1, rows).round(2),
            "cells": draw.integers(200, 90_000, rows),
            "smoker": draw.choice(["yes", "no"], rows),
            "site": draw.choice(["north", "south", "east wing"], rows),
            "regime": ["obs"] * 20 + ["dose"] * 10 + ["low fat"] * 10,
        }
    )
    frame.loc[3, "dose"] = np.nan
    return frame


@pytest.fixture
def chain():
    """a -> b -> c, with uniform noise."""
    return pd.DataFrame(
        np.random.default_rng(0).uniform(-1, 1, (500, 3)).cumsum(axis=1), columns=list("abc")
    )


@pytest.fixture
def result():
    """What fixtures/result-v1.json holds."""
    return Result(
        nodes=("a", "b", "c", "d", "é"),
        directed=(
            Edge("a", "b", 0.7, 1e-30, evidence={"reason": "b moves with a"}, frequency=1.0),
            Edge("b", "c", 0.4, 0.001, "o->", "b <-> c", {"given": ["a"]}, 0.4),
        ),
        undirected=(Edge("c", "d"),),
        bidirected=(Edge("a", "b", 0.3, 0.002),),
        admissible=(Edge("a", "b"), Edge("b", "c"), Edge("a", "c")),
        absent=(Edge("a", "c", 0.01, 0.8, evidence={"reason": "independent given b"}),),
        latents=(Latent(("a", "b"), (0.5, 0.6)),),
        targets={"nudge": ("a",)},
        residuals=(Residual("nudge", "b", 0.17, 0.02, 1e-9), Residual("nudge", "c", 0, None, 0.5)),
        notes=("Set aside k: constant.",),
        settings={"method": "bridge", "targets": {}, "knowledge": {"tiers": [["a"], ["c"]]}},
        details={"resamples": 10},
        set_aside={"k": "constant"},
        resampled=(Edge("c", "b", marks="-->", frequency=0.6, evidence={"in_graph": False}),),
    )
