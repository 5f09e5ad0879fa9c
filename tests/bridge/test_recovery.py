"""BRIDGE against known graphs."""

import json
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

import kdc
from kdc.core.graph.mixed import MixedGraph
from kdc.testing import FAMILIES, score, simulate
from kdc.testing.sensors import simulate_sensors

SEEDS = range(500, 506)


def means(cases):
    found = [score(case.truth, kdc.discover(case.data, targets=case.targets)) for case in cases]
    return pd.DataFrame(found).mean()


@pytest.mark.parametrize(
    ("family", "most_errors", "least_bidirected_f1"),
    [
        ("ten-node", 0.5, 1),
        ("sufficient", 0.5, 1),
        ("linear", 1, 0.9),
        ("additive", 1.5, 0.9),
        ("neural", 3.5, 0.7),
        ("soft", 3, 0.8),
        ("half", 3, 0.7),
        ("unknown", 3, 0.8),
    ],
)
def test_standard_families(family, most_errors, least_bidirected_f1):
    found = means(simulate(FAMILIES[family], seed) for seed in SEEDS)
    assert found.shd <= most_errors
    assert found.bidirected_f1 >= least_bidirected_f1


@pytest.mark.parametrize(
    "family",
    [
        *("hubs", "dense", "sharp", "heavy-tailed", "two-peaked", "skewed", "point", "mixed"),
        *("pairs", "misdeclared", "no-control", "mediated", "batches", "missing", "tiny"),
    ],
)
def test_other_families(family):
    assert means(simulate(FAMILIES[family], seed) for seed in SEEDS[:3]).f1 >= 0.9


@pytest.mark.parametrize("hidden", [0, 1])
def test_one_sensor_is_not_taken_for_the_cause_of_another(hidden):
    found = means(simulate_sensors(seed, hidden) for seed in SEEDS[:3])
    assert found.f1 >= 0.9
    assert found.bidirected_errors <= 1


FRONT_DOOR = """model FrontDoor {
  latent U: Real ~ Normal(0, 1)
  X: Real ~ Normal(U, 1)
  M: Real ~ Normal(X, 1)
  Y: Real ~ Normal(3 * U - M, 1)
  regime first = shift X by 2
  regime second = shift M by 2
}"""


@pytest.mark.parametrize("name", ["chain", "bow", "demo", "front door"])
@pytest.mark.parametrize("rows", [2000, 20_000])
def test_small_models_exactly(name, rows):
    spec = files("kdc.specs") / f"{name}.kdc"
    model = kdc.parse(FRONT_DOOR) if name == "front door" else kdc.load(spec)
    found = score(model.graph, kdc.discover(model.sample(rows, seed=5), targets=model.targets))
    assert (found.shd, found.bidirected_errors) == (0, 0)


@pytest.mark.parametrize("name", ["fork", "circle"])
def test_a_fork_whose_other_tip_nobody_targets(name):
    """Y -> X would give the same data, until the knowledge rules it out."""
    model = kdc.load(files("kdc.specs") / f"{name}.kdc")
    data, ordered = model.sample(5000, seed=5), kdc.Knowledge(tiers=["X", "Y"])
    ((edge, marks),) = kdc.discover(data, targets=model.targets).edges()
    assert marks == "<->" or edge.alternative == "Y <-> X"
    assert kdc.discover(data, targets=model.targets, knowledge=ordered).graph == model.graph


def mixed_columns(seed, rows=500):
    """dose -> smoker -> count -> level <- colour <- dose, and grade <- level."""
    rng = np.random.default_rng(seed)
    regime = np.repeat(["obs", "obs", "dose", "smoker", "count", "colour", "level"], rows)

    def unless(name, usual, imposed):
        return np.where(regime == name, imposed, usual)

    def noise():
        return rng.normal(size=len(regime))

    dose = noise() + (regime == "dose")
    smoker = unless("smoker", 1.5 * dose + noise() > 0, noise() > -1)
    count = rng.poisson(unless("count", 3 + 4 * smoker, 9))
    shade = unless("colour", np.argmax([dose + noise(), noise(), noise() - dose], 0), noise() > 0)
    level = unless("level", count / 3 + np.array([0, 1.5, -1])[shade], 4) + noise()
    columns = {
        "dose": dose,
        "smoker": np.where(smoker, "yes", "no"),
        "count": count,
        "colour": np.array(["red", "tan", "blue"])[shade],
        "level": level,
        "grade": pd.cut(level + noise(), [-99, 1, 3, 99], labels=["low", "mid", "high"]),
    }
    return pd.DataFrame(columns).assign(regime=regime)


@pytest.mark.parametrize("seed", range(3))
def test_binary_count_categorical_and_ordinal_columns(seed):
    arrows = "dose smoker, smoker count, count level, dose colour, colour level, level grade"
    result = kdc.discover(mixed_columns(seed))
    assert result.graph == MixedGraph.of(result.nodes, map(str.split, arrows.split(", ")))


@pytest.mark.parametrize("blank", ["apart", "in one regime"])
@pytest.mark.parametrize("seed", range(4))
def test_blocks_of_missing_cells(blank, seed):
    regime = np.repeat(["obs", "a", "b"], [300, 100, 100])
    noise = np.random.default_rng(seed).uniform(-1, 1, (500, 3)) + (regime[:, None] == [*"abc"])
    data = pd.DataFrame(noise.cumsum(axis=1), columns=[*"abc"]).assign(regime=regime)
    if blank == "apart":
        data.loc[::2, "a"] = data.loc[1::2, "c"] = np.nan
    else:
        data.loc[regime == "b", "c"] = np.nan
    found = {frozenset((edge.source, edge.target)) for edge, _ in kdc.discover(data).edges()}
    assert found == {frozenset("ab"), frozenset("bc")}


@pytest.mark.parametrize(
    ("name", "least_f1", "most_errors", "least_bidirected_f1"),
    [
        ("sachs", 0.55, 13, 0),
        ("chamber_lt", 0.75, 16, 0),
        ("chamber_lt_hidden_blue", 0.6, 16, 0.7),
        ("pcalg_gmInt", 0.9, 1, 1),
    ],
)
def test_real_experiments(
    public_data, kdc_command, tmp_path, name, least_f1, most_errors, least_bidirected_f1
):
    folder, saved = public_data / name, tmp_path / "result.json"
    run = kdc_command(
        "discover", folder / "data.csv", "--targets", folder / "targets.csv", "--json"
    )
    saved.write_text(run.out)
    truth = json.loads((folder / "truth.json").read_text())
    graph = MixedGraph.of(truth["nodes"], truth["directed"], truth["bidirected"])
    found = score(graph, kdc.load_result(saved))
    assert found.f1 >= least_f1
    assert found.shd <= most_errors
    assert found.bidirected_f1 >= least_bidirected_f1
