"""`kdc residuals`."""

import sys

import pytest

from tests.engines.cases import fork
from tests.engines.test_flow import FIXTURE


@pytest.fixture
def residuals(tmp_path, monkeypatch, kdc_command):
    monkeypatch.chdir(tmp_path)
    fork(600).to_csv("data.csv", index=False)
    (tmp_path / "targets.csv").write_text("regime,target\nnudge,X\n")
    return lambda *more: kdc_command("residuals", "data.csv", "--targets", "targets.csv", *more)


def test_json(residuals):
    (found,) = residuals("--order", "X,Y", "--json").json["residuals"]
    assert (found["regime"], found["variable"]) == ("nudge", "Y")
    assert abs(found["value"] - 1 / 6) < 3 * found["stderr"]
    assert found["p_value"] < 1e-4


def test_a_saved_fit_gives_the_same_numbers(residuals):
    trained = residuals("--order", "X,Y", "--engine", "flow", "--save", "fit.npz", "--json")
    assert residuals("--load", "fit.npz", "--json").json == trained.json


def test_a_fit_serves_other_rows(residuals):
    (found,) = residuals("--load", FIXTURE, "--json").json["residuals"]
    assert abs(found["value"] - 1 / 6) < 3 * found["stderr"]


def test_a_fit_refuses_a_column_of_another_kind(residuals):
    data = fork(600)
    data.assign(Y=data["Y"].gt(0).map({True: "up", False: "down"})).to_csv("data.csv", index=False)
    assert "Y takes down, up in the data, but numbers" in residuals("--load", FIXTURE).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--order", "X,Why"], "'Why'"),
        (["--order", "X,Y,X"], "'X' 2 times"),
        (["--engine", "splines"], "Did you mean 'spline'?"),
        (["--save", "fit.npz"], "--engine flow"),
        (["--load", "data.csv"], "not a fit"),
        (["--load", "absent.npz"], "absent.npz"),
        (["--load", FIXTURE, "--order", "Y,X"], "fitted in the order"),
        (["--plot", "heat.txt"], ".svg"),
    ],
)
def test_bad_input(residuals, arguments, message):
    run = residuals(*arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize(
    "command",
    [
        "residuals --engine flow",
        "latents",
        "discover --method skfm",
        "discover --engine flow",
    ],
)
def test_without_torch_one_line_says_how_to_get_it(command, residuals, kdc_command, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    run = kdc_command(*command.split(), "data.csv", "--targets", "targets.csv")
    assert run.status == 2
    assert run.err == "The flow engine needs torch. Install it with: pip install 'kdc[flow]'\n"
