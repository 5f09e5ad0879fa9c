"""Estimates against known effects. The study in benchmarks/ measures coverage in earnest."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import kdc
from benchmarks.studies.effects import BOW, SCENARIOS
from kdc.api.model import parse
from kdc.core.graph.mixed import MixedGraph
from kdc.discovery.result import Edge, Result

SPECS = Path(kdc.__file__).parent / "specs"
TRIANGLE = MixedGraph.of("WXY", ["WX", "WY", "XY"])
INSTRUMENT = MixedGraph.of("WXY", ["WX", "XY"], ["XY"])
ROWS = 2000


def noises(count=3, seed=0, rows=ROWS):
    return np.random.default_rng(seed).normal(size=(count, rows))


def frame(w, x, y):
    return pd.DataFrame({"W": w, "X": x, "Y": y})


def linear():
    w, u, v = noises()
    return frame(w, w + u, 2 * (w + u) + 3 * w + v)


def assert_near(estimate, truth, stderr):
    assert abs(estimate.value - truth) < 3.5 * estimate.stderr < 3.5 * stderr


@pytest.mark.parametrize(
    ("route", "name"),
    [(route, name) for route, each in SCENARIOS.items() for name in each if name != "weak"],
)
def test_each_route_finds_the_truth(route, name):
    estimate = SCENARIOS[route][name].effect(seed=1).estimate
    assert estimate.route == route
    assert estimate.interval[0] < estimate.value < estimate.interval[1]
    assert abs(estimate.value - SCENARIOS[route][name].truth(seed=1)) < 3.5 * estimate.stderr


@pytest.mark.parametrize(
    ("route", "name"),
    [
        ("experiment", "randomised, binary"),
        ("adjustment", "100 rows"),
        ("front-door", "all binary"),
        ("instrument", "binary"),
    ],
)
def test_standard_errors_match_the_errors(route, name):
    scenario = SCENARIOS[route][name]
    estimates = {seed: scenario.effect(seed).estimate for seed in range(30)}
    scores = [(e.value - scenario.truth(seed)) / e.stderr for seed, e in estimates.items() if e]
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.4


@pytest.mark.parametrize(
    "shape", [np.square, np.exp, lambda w: 2 * np.sin(4 * w), lambda w: 3.0 * (w > 0.3)]
)
def test_confounders_of_any_shape(shape):
    w, u, v = noises()
    x = shape(w) + u / 2
    found = kdc.effect(TRIANGLE, frame(w, x, 2 * x + 2 * shape(w) + v), "X", "Y")
    assert_near(found.estimate, 2, stderr=0.08)


def test_one_right_model_is_enough():
    """The outcome has a wave in W that is too fine for any spline here."""
    w, u, v = noises()
    x = u < w
    y = 2 * x + 2 * w + 2 * np.sin(50 * w) + v
    assert_near(kdc.effect(TRIANGLE, frame(w, x, y), "X", "Y").estimate, 2, stderr=0.2)


@pytest.mark.parametrize("seed", range(20))
def test_without_covariates_it_is_the_difference_of_two_means(seed):
    x, y = noises(2, seed) > 0.5
    found = kdc.effect(MixedGraph.of("XY", ["XY"]), pd.DataFrame({"X": x, "Y": y}), "X", "Y")
    assert found.estimate.value == pytest.approx(y[x].mean() - y[~x].mean(), abs=0.002)


def test_a_slope_of_zero_shows_its_curve():
    w, u, v = noises()
    found = kdc.effect(TRIANGLE, frame(w, w + u, (w + u) ** 2 + w + v), "Y | do X")
    first, _, last = found.estimate.pieces
    assert first.interval[1] < -3 < 3 < last.interval[0]
    assert "hides a curve" in str(found)
    assert not kdc.effect(TRIANGLE, linear(), "X", "Y").estimate.pieces


def test_an_instrument_does_not_take_a_curve_for_a_line():
    w, hidden, v = noises()
    options = {"before": 0, "after": 2}
    x = w + hidden
    found = kdc.effect(INSTRUMENT, frame(w, x, x**2 + hidden + v), "X", "Y", **options)
    assert_near(found.estimate, 4, stderr=0.3)
    x = w + hidden * np.exp(w / 2)
    found = kdc.effect(INSTRUMENT, frame(w, x, x**2 + hidden + v), "X", "Y", **options)
    assert found.status == "not estimated"
    assert "may be curved" in found.gaps[0].reason


def test_an_instrument_that_does_nothing_gives_no_estimate():
    w, hidden, v = noises()
    found = kdc.effect(INSTRUMENT, frame(w, hidden, 3 * hidden + v), "X", "Y")
    assert "hardly moves the treatment" in found.to_dict()["reason"]
    assert not found.estimates


def one_arm(hidden_weight):
    def rows(seed, treated):
        w, hidden, u, v = noises(4, seed)
        x = (w + hidden + u > 0) * treated
        return frame(w, x, x * (1 + 2 * w) + hidden_weight * hidden + v)

    return {"obs": rows(0, 1), "X": rows(1, 0)}


def test_one_arm_speaks_for_everyone_where_the_graph_allows():
    estimate = kdc.effect(TRIANGLE, one_arm(hidden_weight=0), "X", "Y").estimate
    assert (estimate.route, estimate.regimes, estimate.rows) == ("experiment", ("X",), 2 * ROWS)
    assert_near(estimate, 1, stderr=0.1)


def test_an_experiment_overrules_a_graph_that_it_refutes():
    found = kdc.effect(TRIANGLE, one_arm(hidden_weight=2), "X", "Y")
    assert found.estimate.estimand.endswith("where X was moved")
    assert any("refute closes(X) at Y" in note for note in found.notes)


def test_cells_that_are_missing_for_a_reason():
    w, u, v = noises(rows=6000)
    data = frame(w, u > w, 2 * (u > w) + w + 2 * v)
    lost = np.random.default_rng(1).random(6000) < 0.8 * expit((data.Y - 1) * (2 * data.X - 1))
    naive = kdc.effect(TRIANGLE, data[~lost], "X", "Y").estimate
    assert naive.interval[1] < 1.5
    assert_near(kdc.effect(TRIANGLE, data.assign(W=data.W.mask(lost)), "X", "Y").estimate, 2, 0.2)


def test_order_and_units_do_not_matter():
    data = linear()
    plain = kdc.effect(TRIANGLE, data, "X", "Y").estimate
    other = data.assign(W=data.W + 1e6, Y=1000 * data.Y).sample(frac=1, random_state=0)[[*"YWX"]]
    scaled = kdc.effect(TRIANGLE, other, "X", "Y").estimate
    assert scaled.interval == pytest.approx(1000 * np.array(plain.interval))


def test_states_of_a_spec_are_categories_in_its_order():
    sites = ", ".join(f"`{site}`" for site in range(40))
    model = parse(
        f"space Site = {{{sites}}}  space Dose = {{none, low, high}}\n"
        "model M { W: Site  X: Dose <- W  Y: Real <- X, W }"
    )
    (u, v), site = noises(2), np.arange(ROWS) % 40
    offset = noises(1, seed=1, rows=40)[0, site]
    dose = np.digitize(offset / 2 + u, [-0.5, 0.5])
    data = frame(site, np.array(["none", "low", "high"])[dose], dose**2 + 2 * offset + v)
    low, high = kdc.effect(model, data, "x", "y").estimates
    assert high.estimand == "E(Y | do X = high) - E(Y | do X = none)"
    assert_near(low, 1, stderr=0.15)
    assert_near(high, 4, stderr=0.15)


@pytest.mark.parametrize(
    ("change", "options", "reason"),
    [
        (lambda d: d.assign(X=2 * d.W), {}, "the covariates fix the treatment"),
        (lambda d: d.assign(X=d.W > 0), {}, "one treatment hardly occurs"),
        (lambda d: d[:10], {}, "needs 20 complete rows"),
        (lambda d: d, {"before": 0, "after": 50}, "the treatment runs only from"),
        (lambda d: d.drop(columns="W"), {}, "form a hedge"),
        (lambda d: d.assign(W=np.nan), {}, "form a hedge"),
        (lambda d: d, {"route": "instrument"}, "the graph allows: adjustment"),
    ],
)
def test_no_estimate_comes_with_its_reason(change, options, reason):
    found = kdc.effect(TRIANGLE, change(linear()), "X", "Y", **options)
    assert not found.estimates
    assert reason in str(found)


def test_an_experiment_with_another_way_to_the_outcome_is_not_used():
    data = {"obs": linear(), "X+W": linear() + 1}
    assert kdc.effect(TRIANGLE, data, "X", "Y").estimate.route == "adjustment"
    assert kdc.effect(BOW, linear(), "X", "Y").status == "not identified"


def test_a_saved_result_with_an_open_edge_gives_the_possible_values(kdc_command, tmp_path):
    arrows = Edge("W", "Y"), Edge("X", "Y")
    Result(tuple("WXY"), arrows, (Edge("W", "X"),)).save(result := tmp_path / "result.json")
    linear().to_csv(data := tmp_path / "data.csv", index=False)
    found = kdc_command("effect", result, data, "X", "Y", "--json").json
    assert (found["status"], found["estimate"]) == ("possible values", None)
    values = {each["when"][0]: each["value"] for each in found["estimates"]}
    assert values == pytest.approx({"W -> X": 2, "X -> W": 3.5}, abs=0.15)


def test_doubts_of_a_result_are_no_certainty():
    doubtful = Result(tuple("XY"), (Edge("X", "Y", alternative="X <-> Y"),))
    values = [each.value for each in kdc.effect(doubtful, linear(), "X", "Y").estimates]
    assert values == pytest.approx([3.5, 0], abs=0.15)
    untested = Result(tuple("XY"), absent=(Edge("X", "Y", evidence={"untestable": True}),))
    assert kdc.effect(untested, linear(), "X", "Y").status == "possible values"
    circles = Result(tuple("XY"), undirected=(Edge("X", "Y", marks="o-o"),))
    assert "hidden cause may confound" in str(kdc.effect(circles, linear(), "X", "Y"))


@pytest.mark.parametrize("settings", [{}, {"method": "bridge"}])
def test_a_circle_behind_a_front_door_is_not_pruned(settings):
    arrows = Edge("X", "W"), Edge("W", "Y", marks="o->")
    result = Result(tuple("WXY"), arrows, bidirected=(Edge("X", "Y"),), settings=settings)
    assert not kdc.effect(result, linear(), "X", "Y").identified


def test_from_a_spec_and_its_sample(kdc_command, tmp_path):
    spec, data = SPECS / "smoking.kdc", tmp_path / "data.csv"
    kdc_command("sample", spec, "--rows", 4000, "--seed", 0, "--out", tmp_path)
    for flags, route in ([], "experiment"), (["--route", "Front-Door"], "front-door"):
        found = kdc_command("effect", spec, data, "Cancer | do Smoke", "--json", *flags).json
        assert found["route"] == route
        assert abs(found["estimate"] - 0.16) < 3.5 * found["stderr"] < 0.1
        assert json.dumps(found["assumptions"]).count("only through Tar") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name the effect"),
        (["X", "X"], "both the treatment and the outcome"),
        (["Y | do X = 1"], "--from and --to"),
        (["X", "Y", "--from", "0"], "give both --from and --to"),
        (["X", "Y", "--from", "low", "--to", "1"], "'low' is not a number"),
        (["X", "Y", "--level", "95"], "between 0 and 1"),
        (["X", "Y", "--route", "front"], "Did you mean 'front-door'"),
        (["X", "Y", "--drop", "X"], "no values of X"),
    ],
)
def test_bad_requests_are_named(kdc_command, tmp_path, arguments, message):
    linear()[:50].to_csv(data := tmp_path / "data.csv", index=False)
    run = kdc_command("effect", SPECS / "bow.kdc", data, *arguments)
    assert run.status == 2
    assert message in run.err
