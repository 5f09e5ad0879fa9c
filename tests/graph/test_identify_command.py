import json
from pathlib import Path

import pytest

import kdc
from kdc.api.queries import Roles, roles

SPECS = Path(kdc.__file__).parent / "specs"
SMOKING = SPECS / "smoking.kdc"


@pytest.mark.parametrize(
    "query", ["Y | do X", "P(Y | do X)", "P(Y|do(X))", "E[Y | do(X)]", "X -> Y", "`Y` | do `X`"]
)
def test_spellings_of_a_query(query):
    assert roles(query) == Roles(("Y",), ("X",))


def test_a_formula_as_text_latex_and_json(kdc_command):
    text = "sum_{Tar} P(Tar | Smoke) sum_{Smoke'} P(Cancer | Smoke', Tar) P(Smoke')"
    assert text in kdc_command("identify", SMOKING, "cancer | do smoke").out
    latex = kdc_command("identify", SMOKING, "Smoke -> Cancer", "--latex").out
    assert latex.startswith(r"P(\text{Cancer} \mid \mathrm{do}(\text{Smoke})) = \sum_{\text{Tar}}")
    run = kdc_command("identify", SMOKING, "--treatment", "Smoke", "--outcome", "Cancer", "--json")
    assert run.json["formula"] == text
    assert run.json["adjustment"]["status"] == "none possible"
    assert run.json["front_door"] == {"mediators": ["Tar"], "covariates": []}


def test_the_napkin_gets_its_ratio(kdc_command):
    answer = kdc_command("identify", SMOKING, "Y | do X", "--model", "Napkin", "--json").json
    assert answer["formula"] == "[sum_{W} P(X, Y | W, Z) P(W)] / [sum_{W} P(X | W, Z) P(W)]"
    assert answer["arbitrary"] == ["Z"]


def test_a_hedge_is_an_answer(kdc_command):
    run = kdc_command("identify", SPECS / "bow.kdc", "Y | do X", "--json")
    assert (run.status, run.json["identifiable"]) == (0, False)
    assert (run.json["hedge"]["outer"], run.json["hedge"]["inner"]) == (["X", "Y"], ["Y"])


def test_a_cause_ignores_an_intervention_on_its_effect():
    assert kdc.load(SMOKING).identify("Smoke | do Cancer").formula() == "P(Smoke)"


def test_no_adjustment_needed_is_said_so():
    assert "adjustment:   none needed" in str(kdc.identify(SMOKING, "Tar | do Smoke"))


def test_open_marks_give_a_formula_for_each_reading(kdc_command, tmp_path):
    edges = [{"source": "W", "target": "Y"}, {"source": "X", "target": "Y"}]
    result = {"nodes": [*"WXY"], "directed": edges, "undirected": [{"source": "W", "target": "X"}]}
    (path := tmp_path / "result.json").write_text(json.dumps(result))
    found = kdc_command("identify", path, "Y | do X", "--json").json
    assert not found["identifiable"]
    assert {(*each["when"], each["formula"]) for each in found["cases"]} == {
        ("W -> X", "sum_{W} P(Y | W, X) P(W)"),
        ("X -> W", "P(Y | X)"),
    }
    assert kdc.identify(path, "W | do Y").formula() == "P(W)"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("Cancer | do Smok", "Did you mean 'Smoke'"),
        ("Cancer | do Gene", "Gene is latent"),
        ("Cancer | Smoke", "needs a treatment"),
        ("Cancer | do", "expected a variable"),
        ("P(Cancer | do Smoke", "expected ')'"),
        ("Smoke | do Smoke", "two roles"),
    ],
)
def test_bad_queries_are_named(kdc_command, query, message):
    run = kdc_command("identify", SMOKING, query)
    assert run.status == 2
    assert message in run.err
