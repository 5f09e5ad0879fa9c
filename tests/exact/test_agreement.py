"""Estimates from samples, held to the exact geometry and to the true graph."""

from dataclasses import replace

import pytest

import kdc
from kdc.api import agreement
from kdc.testing import generate, score
from kdc.testing.generator import MECHANISMS, NOISES
from tests.exact.building import FORK, SPECS, geometry


@pytest.mark.parametrize(("seed", "mechanisms"), list(enumerate(MECHANISMS * 2)))
def test_estimates_lie_within_four_standard_errors(seed, mechanisms):
    noises = list(NOISES) if seed % 2 else ["normal"]
    example = generate(seed, variables=3, latents=1, mechanisms=mechanisms, noises=noises)
    found = kdc.agree(example, rows=4000, seed=seed)
    assert any(pair.exact for pair in found.pairs)
    assert all(abs(pair.z) <= 4 for pair in found.pairs), f"{example}\n{found}"


def test_the_papers_fork_within_a_tenth():
    [pair] = kdc.agree(SPECS / "circle.kdc", rows=50_000).pairs
    assert pair.estimate == pytest.approx(0.270, rel=0.1)
    assert pair.agrees


def test_a_spread_that_depends_on_the_input_gives_no_false_alarm(kdc_command):
    run = kdc_command("agree", SPECS / "chain.kdc", "--rows", 5000, "--json")
    assert run.status == 0
    assert [(each["exact"], each["agrees"]) for each in run.json["residuals"]] == [(0, True)] * 5


def test_a_wrong_estimate_gives_status_one(kdc_command, monkeypatch):
    honest = agreement._estimates

    def doubled(*arguments):
        return {key: replace(e, value=2 * e.value) for key, e in honest(*arguments).items()}

    monkeypatch.setattr(agreement, "_estimates", doubled)
    run = kdc_command("agree", SPECS / "fork.kdc")
    assert run.status == 1
    assert run.out.count("DISAGREE") == 3


def test_discrete_and_deterministic_variables_are_not_counted_as_agreeing():
    body = f"{FORK} B: Bool ~ Bernoulli(sigmoid(X)) D: Real = 2 * X regime e = shift X by 1"
    found = kdc.agree(geometry(body).model, rows=2000)
    assert {pair.variable: pair.agrees for pair in found.pairs} == {"Y": True, "B": True, "D": None}
    assert "2 of 2 agree" in str(found)


def test_the_plot_has_the_error_at_each_size():
    found = kdc.agree(SPECS / "probes.kdc", rows=3200)
    claimed = next(line for line in found.figure().axes[1].lines if line.get_marker() == "s")
    assert list(claimed.get_xdata()) == [200, 800, 3200]
    first, _, last = claimed.get_ydata()
    assert 2 < first / last < 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["probes.kdc", "--model", "Triangle"], "no regime"),
        (["bow.kdc", "--engine", "splines"], "Did you mean 'spline'"),
        (["bow.kdc", "--rows", 2], "can be compared"),
    ],
)
def test_nothing_to_compare_is_bad_input(kdc_command, arguments, message):
    run = kdc_command("agree", SPECS / arguments[0], *arguments[1:])
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize("seed", range(8))
def test_bridge_recovers_generated_graphs(seed):
    example = generate(seed, variables=5, latents=1, interventions="do")
    found = score(example.truth, kdc.discover(example.sample(2000, seed), targets=example.targets))
    assert (found.shd, found.bidirected_errors) == (0, 0), example
