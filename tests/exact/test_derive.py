"""`kdc derive`, and the geometric calls of assertions."""

import doctest

import pytest
import sympy as sp

import kdc
from kdc.api.derivation.plots import bracket_figure
from kdc.api.model import parse
from kdc.testing import generate
from tests.exact.building import FORK, FRONT_DOOR, HIDDEN, ROOT, SPECS, TWO_FORKS


@pytest.fixture
def spec(tmp_path):
    def write(body):
        (path := tmp_path / "model.kdc").write_text(f"model M {{ {body} }}", encoding="utf-8")
        return path

    return write


def exact_values(run):
    assert run.status == 0, run.err
    return {(each["regime"], each["variable"]): each["exact"] for each in run.json["residuals"]}


def test_the_closed_forms_of_the_shipped_specs(kdc_command):
    assert exact_values(kdc_command("derive", SPECS / "bow.kdc", "--json")) == {
        ("nudge", "Y"): "1/6",
        ("widen", "Y"): "25/12 - sqrt(30)/3",
        ("force", "Y"): "15/8 - sqrt(3)",
    }
    fork = exact_values(kdc_command("derive", SPECS / "fork.kdc", "--json"))
    assert fork["nudge", "Y"] == "a**2*b**2*t**2/((a**2 + 1)*(a**2 + b**2 + 1))"
    assert set(exact_values(kdc_command("derive", SPECS / "chain.kdc", "--json")).values()) == {"0"}


@pytest.mark.parametrize(
    ("body", "expected"), [(FRONT_DOOR, ["0", "1/6"]), (TWO_FORKS, ["1/10", "1/40"])]
)
def test_a_residual_names_a_district(kdc_command, spec, body, expected):
    run = kdc_command("derive", spec(f"{body} regime e = shift X by 1"), "--json")
    assert list(exact_values(run).values()) == expected


def test_an_integral_is_shown_once_and_its_value_has_an_error(kdc_command):
    found = kdc_command("derive", SPECS / "circle.kdc", "--json").json
    [residual] = found["residuals"]
    assert residual["exact"] is None
    assert residual["value"] == pytest.approx(0.270, abs=0.002)
    assert found["control_charts"][0]["formula"] == "probit(I[1])"
    integral = "integral(Phi(2*X - 2*sin(noise[L]))*phi(noise[L]) d noise[L])"
    assert found["shorthands"]["I[1]"] == integral
    text = kdc_command("derive", SPECS / "circle.kdc").out
    assert text.count(integral) == 1
    assert "± 0.000" in text
    assert "I[1]" not in kdc_command("derive", SPECS / "circle.kdc", "--full").out


def test_the_text_goes_from_charts_to_the_verdict():
    text = str(kdc.load(SPECS / "probes.kdc").derive())
    steps = ["z[Y] =", "Z[Y] =", "log rho =", "v[Y] = -sqrt(6)/6", "[v, s[Y]] = 0"]
    steps += ["[v, d[Y]] = -sqrt(6)/6", "R(nudge, Y) = 1/6 = 0.1667", "nudge does not close"]
    places = list(map(text.index, steps))
    assert places == sorted(places)


def test_names_stay_text_in_latex(kdc_command, spec):
    body = FORK.replace("Y", r"`5% \input`") + " regime a_b = shift X by 1"
    latex = kdc_command("derive", spec(body), "--latex").out
    assert r"R(\text{a\_b}, \text{5\% \textbackslash{}input}) &= \frac{1}{6}" in latex
    assert r"\input" not in latex
    assert latex.count("%") == latex.count(r"\%")


def test_the_readings_and_the_curvature_on_request(kdc_command):
    def derived(model):
        options = "--model", model, "--reading", "gradient,span", "--curvature", "--json"
        return kdc_command("derive", SPECS / "gradient_reading.kdc", *options).json

    alarm, miss = derived("FalseAlarm"), derived("Miss")
    assert alarm["gradient_brackets"][0]["formula"] == "(4*Y, -4*X)"
    assert all(alarm["closes"].values())
    assert miss["gradient_residuals"][0]["exact"] == miss["span_residuals"][0]["exact"] == "0"
    assert not miss["closes"]["first"]
    assert (miss["curvatures"][0]["exact"], miss["ranks"][0]["exact"]) == ("1/3", "1")


def test_fifty_variables_are_exact_and_their_zeros_are_counted():
    found = kdc.derive(generate(0, variables=50, latents=10, mechanisms="linear", regimes=12))
    assert {each.status for each in found.residuals} == {"exact"}
    assert any(each.closes is False for each in found.residuals)
    assert "residuals are 0." in str(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--regime", "nuge"], "Did you mean 'nudge'"),
        (["--reading", "gradients"], "Did you mean 'gradient'"),
        (["--reading", "span", "--regime", "nudge"], "at least two"),
        (["--latex", "--json"], "either"),
        (["--plane", "X,Y"], "--plot-fields"),
        (["--plot", "heat.gif"], ".svg"),
        (["--plot-fields", "f.svg", "--field", "field(nudge)"], "two fields"),
        (["--plot-fields", "f.svg", "--plane", "X,L"], "latent"),
    ],
)
def test_bad_options_are_named(kdc_command, options, message):
    run = kdc_command("derive", SPECS / "bow.kdc", *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_pictures_show_the_numbers(kdc_command, tmp_path):
    kdc_command("derive", SPECS / "bow.kdc", "--plot", tmp_path / "heat.svg")
    assert ">0.167<" in (tmp_path / "heat.svg").read_text()
    figure = bracket_figure(SPECS / "gradient_reading.kdc", ["gradient(first)", "gradient(second)"])
    arrows = figure.axes[-1].collections[-1]
    assert pytest.approx(0, abs=1e-9) == arrows.U * arrows.X + arrows.V * arrows.Y
    assert (arrows.U * arrows.Y >= 0).all()  # the bracket (4y, -4x) turns clockwise


@pytest.mark.parametrize("name", ["gradient_reading", "span_reading", "probes"])
def test_the_geometric_specs_are_proved(kdc_command, name):
    assert kdc_command("verify", SPECS / f"{name}.kdc").status == 0


@pytest.mark.parametrize(
    ("name", "claim", "status"),
    [
        ("probes", "field(nudge) == vector(1, 1)", "refuted"),
        ("probes", "bracket(field(nudge), dilation_probe(Y)) == vector(0, 1/2)", "refuted"),
        ("probes", "involutive(shift_probe(X), vector(1, Y))", "proved"),
        ("probes", "closes(nudge, Y)", "refuted"),
        ("probes", "component(first_order(nudge), X) == 1", "proved"),
        ("probes", "curvature(X, Y) == 1/2", "refuted"),
        ("circle", "residual(nudge, Y) > 0.26", "proved"),
        ("circle", "residual(nudge, Y) == 0.3", "refuted"),
        ("circle", "residual(nudge, Y) == 0.27", "undecided"),
        ("smoking", "residual(ban, Tar) == 0", "undecided"),
    ],
)
def test_claims(name, claim, status):
    assert kdc.load(SPECS / f"{name}.kdc").prove(claim).status == status


def test_a_number_by_quadrature_proves_nothing_about_other_parameters():
    body = f"param a: Real = 1 {HIDDEN} X: Real ~ Normal(a * sin(L), 1) Y: Real ~ Normal(L, 1)"
    model = parse(f"model M {{ {body} regime e = shift X by 1 }}")
    assert isinstance(model.residual("e", "Y"), sp.Float)
    assert model.prove("residual(e, Y) > 0").status == "undecided"
    assert model.prove("closes(e)").status == "refuted"


def test_the_session_in_the_docs(monkeypatch):
    monkeypatch.chdir(ROOT)
    outcome = doctest.testfile("docs/theory.md", module_relative=False, encoding="utf-8")
    assert outcome.attempted > outcome.failed == 0
