"""The command, and what happens around every method."""

import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kdc
from kdc.discovery.bootstrap import resample


@pytest.fixture
def files(chain, tmp_path, monkeypatch):
    """data.csv and targets.csv, in the working folder."""
    noise = np.random.default_rng(1).uniform(-1, 1, (3, 200))
    pushed = pd.DataFrame({"a": noise[0], "b": 1 + noise[1], "c": 1 + noise[1] + noise[2]})
    monkeypatch.chdir(tmp_path)
    frame = pd.concat([chain.assign(regime="obs"), pushed.assign(regime="push")])
    frame.assign(flat=1).to_csv("data.csv", index=False)
    (tmp_path / "targets.csv").write_text("regime,target\npush,b\n")
    return "discover", "data.csv", "--targets", "targets.csv"


def test_text_names_edges_and_notes_go_to_standard_error(files, kdc_command):
    run = kdc_command(*files, "--explain", "a,c")
    assert run.status == 0
    assert "a --> b" in run.out and "b --> c" in run.out and "strength" in run.out
    assert "No edge between a and c" in run.out
    assert "note: Set aside flat: constant." in run.err


def test_json_is_the_python_result_and_the_saved_one(files, kdc_command):
    run = kdc_command(*files, "--json", "--out", "saved/result.json", "--alpha", "0.01")
    assert run.json == kdc.discover("data.csv", targets="targets.csv", alpha=0.01).to_dict()
    assert run.json == kdc.load_result("saved/result.json").to_dict()
    assert run.json["targets"]["push"] == ["b"] and run.json["settings"]["alpha"] == 0.01


def test_options_for_columns(files, kdc_command):
    options = "--rename a=x,c=z --drop flat --type x=real --method pc --json"
    assert kdc_command(*files, *options.split()).json["nodes"] == ["x", "b", "z"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method brigde", "Did you mean 'bridge'"),
        ("--regime arm", "Unknown regime column 'arm'"),
        ("--control base", "Unknown control regime 'base'"),
        ("--knowledge nowhere.kdc", "nowhere.kdc"),
        ("--alpha 5", "between 0 and 1"),
        ("--bootstrap -1", "not negative"),
        ("--method pc --screen-only", "--mask screen"),
        ("--columns a", "needs two variables"),
        ("--context flat", "The context 'flat' is constant"),
        ("--type a", "COLUMN=VALUE"),
        ("--explain a", "two variables"),
        ("--drivers drivers.png", "cdnod"),
        ("--out graph.xyz", "must end in"),
        ("--out matrix.csv", "--matrix-rows"),
        ("--out data.csv --matrix-rows causes", "is an input"),
        ("--report data.csv/page.html", "is not a folder"),
    ],
)
def test_bad_input(options, message, files, kdc_command):
    run = kdc_command(*files, *options.split())
    assert (run.status, run.out) == (2, "") and message in run.err


def test_the_drivers_of_cdnod_are_drawn(files, kdc_command):
    run = kdc_command(*files, "--method", "cdnod", "--drivers", "d.svg", "--report", "r.html")
    assert run.status == 0 and ">push</text>" in Path("d.svg").read_text("utf-8")
    assert "<h2>What drives the changes" in Path("r.html").read_text("utf-8")


def test_a_missing_file(kdc_command, tmp_path):
    run = kdc_command("discover", tmp_path / "nothing.csv")
    assert run.status == 2 and "nothing.csv: no such file" in run.err


def test_the_spec_can_be_sampled_and_gives_the_graph_again(files, kdc_command):
    found = kdc_command(*files, "--spec", "found.kdc", "--json").json
    assert kdc_command("sample", "found.kdc", "--rows", 1000, "--out", "again").status == 0
    again = kdc.discover("again/data.csv", targets="again/targets.csv")
    assert again.graph == kdc.load_result(found).graph


def test_the_screen_alone_and_as_a_mask(files, kdc_command):
    screen = kdc.load_result(kdc_command(*files, "--screen-only", "--json").json)
    kept = {(edge.source, edge.target) for edge in screen.admissible}
    assert {("a", "b"), ("b", "c")} <= kept and len(kept) < 6
    assert "Admissible arrows" in str(screen)
    masked = kdc.discover("data.csv", targets="targets.csv", method="lingam", mask="screen")
    assert masked.admissible == screen.admissible
    assert masked.directed and masked.graph.directed <= kept


@pytest.mark.parametrize("serial", [False, True])
def test_resamples_stay_within_their_regimes(serial):
    regime = np.random.default_rng(0).integers(3, size=300)
    rows = resample(regime, np.random.default_rng(1), serial)
    np.testing.assert_array_equal(regime[rows], regime)
    assert len(set(rows)) < 270
    own = np.flatnonzero(regime == 0)
    assert (np.mean(np.diff(np.searchsorted(own, rows[own])) == 1) > 0.8) == serial


def test_clear_edges_come_back_in_resamples(files):
    result = kdc.discover("data.csv", targets="targets.csv", bootstrap=10)
    assert result.details["resamples"] == 10
    assert [edge.frequency >= 0.8 for edge in result.directed] == [True, True]


def test_ctrl_c_keeps_the_resamples_so_far(chain):
    def interrupt(step, done):
        if step == "bootstrap" and done == 3 / 50:
            signal.raise_signal(signal.SIGINT)

    result = kdc.discover(chain, method="pc", bootstrap=50, progress=interrupt)
    assert result.partial and result.details["resamples"] == 3


def test_a_dask_cluster_gives_the_same_output(chain):
    distributed = pytest.importorskip("distributed")
    options = {"method": "pc", "bootstrap": 6}
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        remote = kdc.discover(chain.head(25), scheduler=cluster.scheduler_address, **options)
        assert cluster.scheduler.n_tasks > 0
    assert remote == kdc.discover(chain.head(25), **options)
