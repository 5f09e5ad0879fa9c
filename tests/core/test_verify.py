"""`kdc verify` and `kdc query`, and the laws on a user's own model."""

from dataclasses import replace
from importlib.resources import files

import pytest
import sympy

import kdc
from kdc.api.prove import laws
from kdc.core.exact.duality import Duality
from kdc.core.graph.identification.rules import Rule
from kdc.core.model.diagrams import Kernel
from kdc.core.model.expressions import draw
from kdc.core.model.spaces import BOOL

SPECS = files("kdc.specs")
TWO = """assert 1 < 2
model Good {
  X: Real ~ Normal(0, 1)
  assert E(X) == 0
}
model Poor {
  param a: Real = 1
  X: Real ~ Normal(a, 1)
  assert E(X^2) == 1 + a
  assert E(1 / X) == 0
}"""
FRONT_DOOR = """model M {
  latent U: Bool ~ Bernoulli(1/3)
  X: Bool ~ Bernoulli(if U then 4/5 else 1/5)
  M: Bool ~ Bernoulli(if X then 9/10 else 1/4)
  Y: Bool ~ Bernoulli((1 + 2 * M + 4 * U) / 10)
  Z: Bool = not Y
  regime coin = do X ~ Bernoulli(1/2)
  regime clash = do Z = true
}"""


@pytest.fixture
def two(tmp_path):
    (tmp_path / "two.kdc").write_text(TWO)
    return tmp_path / "two.kdc"


def test_all_three_verdicts_in_the_order_of_the_file(kdc_command, two):
    run = kdc_command("verify", two, "--json")
    assert (run.status, run.json["verified"]) == (1, False)
    assert [(each["line"], each["model"], each["status"]) for each in run.json["assertions"]] == [
        *((1, None, "proved"), (4, "Good", "proved"), (9, "Poor", "refuted")),
        (10, "Poor", "undecided"),
    ]
    text = kdc_command("verify", two).out
    assert "at a = 1/2, the left side is 5/4 and the right side is 3/2" in text
    assert text == f"{kdc.load(two).verify()}\n"
    assert text.endswith("2 proved, 1 refuted, 1 undecided.\n")


def test_the_status_is_zero_only_if_all_is_proved(kdc_command, two):
    assert kdc_command("verify", two, "--model", "Good").status == 0
    two.write_text("model M { X: Real ~ Cauchy(0, 1)  assert not E(X) == 1 }")
    assert kdc_command("verify", two).status == 1
    assert kdc_command("verify", two.with_name("absent.kdc")).status == 2


def test_a_claim_that_runs_out_of_time_is_undecided():
    chain = kdc.parse(
        "model M { param r = 1  X[0] ~ Normal(0, 1)  X[i in 1..300] ~ Normal(r * X[i - 1], 1) }"
    )
    finding = chain.prove("E(X[0] | X[300] = 1) == 0", time_limit=0.01)
    assert (finding.status, finding.reason) == ("undecided", "the time limit ran out")


def test_query_gives_formula_and_number(kdc_command, two):
    run = kdc_command("query", two, "E(X^2)", "Var(X)", "--model", "Poor", "--param", "a=3")
    assert run.out == "E(X^2) = a^2 + 1 = 10 at the declared parameters\nVar(X) = 1\n"
    run = kdc_command("query", two, "P(X > 0)", "E(1 / X)", "--json")
    assert run.status == 1
    assert [(q["exact"], q["value"]) for q in run.json["queries"]] == [("1/2", 0.5), (None, None)]
    assert (
        kdc_command("query", two, "E(exp(100 * X))", "--json").json["queries"][0]["value"] is None
    )
    assert kdc_command("query", two, "E(W)").status == 2


def test_the_loaded_model_reaches_every_interpreter():
    fork = kdc.load(SPECS / "fork.kdc")
    assert (fork.variables, fork.latents, fork.targets["nudge"]) == (("X", "Y"), ("L",), ["X"])
    residual = fork.residual("nudge", "Y")
    assert residual.xreplace(dict.fromkeys(residual.free_symbols, sympy.S.One)) == sympy.S("1/6")
    assert fork.at(t=2).value("residual(nudge, Y)") == pytest.approx(2 / 3)
    assert fork.closes("nudge") is False
    assert fork.graph.bidirected == {frozenset("XY")}
    assert fork.identify("Y | do X").formula() == "P(Y)"
    assert fork.under("force").prove("independent(X, Y)")
    assert kdc.parse(str(fork)).core.variables == fork.core.variables


def test_a_notebook_shows_names_as_text():
    spec = kdc.parse("model M { `<script>` ~ Normal(0, 1)  assert E(`<script>`) == 0 }")
    for shown in (spec._repr_html_(), spec.verify()._repr_html_()):
        assert "&lt;script&gt;" in shown
        assert "<script>" not in shown


@pytest.fixture
def patient(monkeypatch):
    """So that no case falls back on a general argument for want of time."""
    monkeypatch.setattr(laws, "CASE_SECONDS", 60)


def test_every_law_is_computed_on_a_finite_model(kdc_command, tmp_path, patient):
    (tmp_path / "m.kdc").write_text(FRONT_DOOR)
    run = kdc_command("verify", tmp_path / "m.kdc", "--laws", "--json")
    assert run.status == 0
    assert [law["status"] for law in run.json["laws"]] == ["proved"] * 9
    assert all(law["reason"].endswith("by exact semantics") for law in run.json["laws"][3:])
    assert not any("closed form" in law["reason"] for law in run.json["laws"])
    assert "none was found for clash" in run.err


def test_open_models_and_bare_kernels_obey_the_laws():
    assert len((found := kdc.load(SPECS / "smoking.kdc", "Napkin").verify(laws=True)).laws) == 8
    assert found
    bare = kdc.parse("kernel p() -> Real  kernel f(x: Real) -> Real = 2 * x").verify(laws=True)
    assert [law.status for law in bare.laws] == ["proved"] * 5


def test_the_duality_holds_for_a_hidden_normal_cause():
    fork = kdc.load(SPECS / "fork.kdc").core
    assert Duality(fork, fork.regime("nudge")).holds(["X", "Y"])


@pytest.mark.parametrize(
    ("change", "exists"),
    [("do X ~ Uniform(0, 1/2)", True), ("shift X by 1/2", False), ("do X = 1/2", False)],
)
def test_a_density_ratio_needs_the_old_support(change, exists):
    model = kdc.parse(f"model M {{ X: Real ~ Uniform(0, 1)  regime e = {change} }}").core
    assert Duality(model, model.regime("e")).has_ratio() == exists


def test_the_duality_fails_for_a_ratio_that_leaves_out_a_target():
    model = kdc.parse(FRONT_DOOR).core
    duality = Duality(model, model.regime("coin"))
    duality.targets = ("M",)
    assert duality.holds(["X", "Y"]).status == "refuted"


def test_a_rule_that_the_graph_does_not_license_is_refuted(monkeypatch, patient):
    monkeypatch.setattr(Rule, "applies", lambda *_: True)
    groups = dict(laws.model_laws(kdc.parse(FRONT_DOOR).core, 20, []))
    for rule in (1, 2, 3):
        assert laws.judge(groups[f"rule {rule} of the do-calculus"], 20).status == "refuted"


def test_a_kernel_that_loses_mass_cannot_be_discarded():
    leaky = Kernel("leaky", (), (), BOOL, draw("Categorical", 1, 1))
    sound = replace(leaky, body=draw("Categorical", 0, 1))
    for kernel, status in ((leaky, "refuted"), (sound, "proved")):
        assert (
            laws.judge(dict(laws.kernel_laws([kernel]))["discard is natural"], 20).status == status
        )
