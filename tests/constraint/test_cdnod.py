"""CD-NOD with domain labels and with a time index."""

import numpy as np
import pandas as pd
import pytest

import kdc
from benchmarks.constraint_models import changing
from kdc import Knowledge
from kdc.draw.drivers import drivers_figure
from kdc.io.figures import rendered
from tests.constraint.models import marked

ROWS = 3000
TIME = np.arange(ROWS) / ROWS
SITE = np.arange(ROWS) % 20
CONTEXTS = {
    "labels": [f"site {number:02}" for number in SITE],
    "times": TIME,
    "dates": pd.date_range("2020-01-01", periods=ROWS),
}
LABELS_AND_TIMES = pytest.mark.parametrize("context", ["labels", "times"])


def courses(context):
    """Two that are independent of each other."""
    if context == "labels":
        return np.random.default_rng(1).uniform(-1, 1, (2, 20))[:, SITE]
    return np.sin(2 * np.pi * np.outer([5, 3], TIME))


def noise(count):
    return np.random.default_rng(0).normal(size=(count, ROWS))


def cdnod(context, knowledge=None, **columns):
    data = pd.DataFrame(columns | {"where": CONTEXTS[context]})
    return kdc.discover(data, method="cdnod", context="where", knowledge=knowledge)


@pytest.mark.parametrize("context", CONTEXTS)
def test_a_change_makes_a_collider_and_its_driver_is_recovered(context):
    (a, b, c), course = noise(3), courses(context)[0]
    b = b + a + course
    result = cdnod(context, a=a, b=b, c=c + b)
    assert marked(result) == {"a --> b", "b --> c"}
    assert (result.nodes, result.details["changing"]) == (("a", "b", "c"), ["b"])
    found = result.details["drivers"]["of"]["b"][0]["values"]
    true = (
        course[:20]
        if context == "labels"
        else list(map(np.mean, np.array_split(course, len(found))))
    )
    assert abs(np.corrcoef(found, true)[0, 1]) > 0.9


@LABELS_AND_TIMES
@pytest.mark.parametrize("part", ["slope", "spread"])
def test_a_change_need_not_move_the_mean(context, part):
    (a, b), course = noise(2), courses(context)[0]
    b = b + a * (1 + course / 2) if part == "slope" else a + b * np.exp(course / 2)
    result = cdnod(context, a=a, b=b)
    assert (marked(result), result.details["changing"]) == ({"a --> b"}, ["b"])


@LABELS_AND_TIMES
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_independent_changes_orient_an_edge(context, names):
    (cause, effect), (first, second) = noise(2), courses(context)
    cause = cause + first
    columns = dict(zip(names, [cause, effect + (1 + 0.6 * second) * cause], strict=True))
    result = cdnod(context, **columns)
    assert marked(result) == {" --> ".join(names)}
    assert "change independently" in result.directed[0].evidence["reason"]


@LABELS_AND_TIMES
def test_changes_with_one_driver_flag_a_confounder(context):
    (a, b), course = noise(2), courses(context)[0]
    a = a + 2 * course
    columns = {"a": a, "b": b + 0.7 * a - 3 * course}
    assert marked(cdnod(context, **columns)) == {"a --- b", "a <-> b"}
    assert not cdnod(context, Knowledge(unconfounded=(("a", "b"),)), **columns).bidirected


@LABELS_AND_TIMES
def test_a_shared_drift_makes_no_edge(context):
    (a, b), course = noise(2), courses(context)[0]
    result = cdnod(context, a=a + course, b=b + course)
    assert (marked(result), result.details["changing"]) == (set(), ["a", "b"])


@LABELS_AND_TIMES
def test_a_cause_that_moves_along_a_curve_leaves_its_effect_s_mechanism_alone(context):
    (a, b), course = noise(2), courses(context)[0]
    a = a + course
    result = cdnod(context, a=a, b=b + a * a)
    assert (marked(result), result.details["changing"]) == ({"a --> b"}, ["a"])


@LABELS_AND_TIMES
def test_where_nothing_changes_nothing_is_oriented(context):
    a, b, c = noise(3).cumsum(axis=0)
    result = cdnod(context, a=a, b=b, c=c)
    assert (marked(result), result.details["changing"]) == ({"a --- b", "b --- c"}, [])
    assert b"Nothing changes" in rendered(drivers_figure(**result.details["drivers"]), "svg")


@LABELS_AND_TIMES
def test_categories_and_missing_cells(context):
    (a, b, c), course = noise(3), courses(context)[0]
    state = np.digitize(a + b + 1.5 * course, [-1, 1])
    c = np.where(np.arange(ROWS) % 7, c + (state == 2), np.nan)
    result = cdnod(context, a=a, b=np.array(["$x$", "y", "z"])[state], c=c)
    assert (marked(result), result.details["changing"]) == ({"a --> b", "b --> c"}, ["b"])
    assert result.details["drivers"]["of"]["b"]


@pytest.mark.parametrize("domains", [8, None])
def test_generated_models(domains):
    right = wrong = arrows = 0
    for seed in range(6):
        case = changing(seed, 8, 0.3, 2000, domains)
        result = kdc.discover(case.data, method="cdnod", context="context")
        assert len(case.changing ^ set(result.details["changing"])) <= 1
        right += len(result.graph.directed & case.dag.directed)
        wrong += len(result.graph.directed - case.dag.directed)
        arrows += len(case.dag.directed)
    assert right >= 0.7 * arrows
    assert wrong <= 0.1 * arrows


def test_regimes_serve_as_domains_and_the_plot_is_written(kdc_command, tmp_path):
    (a, b), path, plot = noise(2), tmp_path / "data.csv", tmp_path / "drivers.svg"
    columns = {"a": a, "$b$": a + b + courses("labels")[0], "regime": CONTEXTS["labels"]}
    pd.DataFrame(columns).to_csv(path, index=False)
    run = kdc_command("discover", path, "--method", "cdnod", "--json", "--drivers", plot)
    assert run.json["details"]["changing"] == ["$b$"]
    assert all(text in plot.read_text() for text in (">$b$<", "site 00"))


def test_a_context_is_needed_and_must_repeat_or_be_a_time():
    data = pd.DataFrame(noise(2).T, columns=["a", "b"])
    with pytest.raises(kdc.InputError, match="--context COLUMN"):
        kdc.discover(data, method="cdnod")
    labels = [f"visit {row // 2}" for row in range(ROWS)]
    with pytest.raises(kdc.InputError, match="1,500 labels for 3,000 rows"):
        kdc.discover(data.assign(visit=labels), method="cdnod", context="visit")
