import numpy as np
import pytest
from scipy.special import expit

import kdc
from benchmarks.studies.falsification import trial
from kdc.api.model import parse
from kdc.core.graph.mixed import MixedGraph
from kdc.discovery.result import Edge, Result

CHAIN = """model M {{
  latent L: Real ~ Normal(0, 1)
  A: Real ~ Normal(0, 1)
  B: Real ~ Normal(A + L, 1)
  C: Real ~ Normal(tanh(B) + {}, 1)
  regime push = shift B by 2
}}"""
CLAIMED = "model M { A: Real  B: Real <- A  C: Real <- B  regime push = shift B by 2 }"


def sample(extra, rows=1000):
    return parse(CHAIN.format(extra)).sample(rows=rows, seed=0)


def failed(found):
    return {str(check.claim) for check in found.failures}


@pytest.mark.parametrize(
    ("extra", "status", "claim"),
    [
        ("0", 0, None),
        ("A^2 / 2", 1, "independent(A, C | B)"),
        ("L", 1, "closes(push) at C given B"),
    ],
)
def test_what_fails_is_named(kdc_command, tmp_path, extra, status, claim):
    (spec := tmp_path / "claimed.kdc").write_text(CLAIMED)
    sample(extra).to_csv(data := tmp_path / "data.csv", index=False)
    run = kdc_command("falsify", spec, data, "--json")
    assert (run.status, run.json["rejected"], len(run.json["checks"])) == (status, bool(claim), 3)
    if claim:
        assert claim in {each["claim"] for each in run.json["failures"]}
        assert claim in kdc_command("falsify", spec, data).out


def test_true_models_pass_and_clearly_wrong_ones_fail():
    true, _, clear = np.nanmean([trial("additive", seed) for seed in range(8)], axis=0)
    assert true <= 1 / 8
    assert clear == 1


@pytest.mark.parametrize(
    "effects",
    [
        "B: Real ~ Normal(if A > 0 then 4 else 0, 1)  C: Real ~ Normal(if A > 0 then 4 else 0, 1)",
        "B: Real ~ Normal(sin(4 * A), 0.3)  C: Real ~ Normal(sin(4 * A), 0.3)",
        "B: Real = sin(3 * A)  C: Real = abs(A)",
        "B: Bool = A > 0  C: Bool = A > 0.1",
    ],
)
def test_awkward_mechanisms_are_no_false_alarm(effects):
    model = parse(f"model M {{ A: Real ~ Normal(0, 1)  {effects} }}")
    assert not kdc.falsify(model, model.sample(rows=1500, seed=0)).rejected


def test_cells_that_are_missing_by_a_common_effect_are_no_false_alarm():
    model = parse(
        "model M { A: Real ~ Normal(0, 1)  B: Real ~ Normal(0, 1)  C: Real ~ Normal(A + B, 0.5) }"
    )
    data = model.sample(rows=6000, seed=0)
    lost = np.random.default_rng(1).random(len(data)) < 0.85 * expit(3 * data.C)
    assert kdc.falsify(model, data[~lost]).rejected
    assert kdc.falsify(model, data.assign(A=data.A.mask(lost))).verdict == "not rejected"


def test_a_policy_gives_its_target_new_parents():
    model = parse("""model M {
      A: Real ~ Normal(0, 1)  B: Real ~ Normal(0, 1)  C: Real ~ Normal(A + B, 1)
      regime follow = do B ~ Normal(A, 1)
    }""")
    assert kdc.falsify(model, model.sample(rows=1000, seed=0)).verdict == "not rejected"


def test_a_model_that_implies_nothing_is_untested():
    found = kdc.falsify(MixedGraph.of("AB", ["AB"]), sample("0").drop(columns="regime"))
    assert found.verdict == "untested"
    assert "Columns that the model lacks were not used: C." in found.notes


def test_a_variable_that_the_data_lack_is_hidden():
    found = kdc.falsify(parse(CLAIMED), sample("0").drop(columns="B"))
    assert [str(check.claim) for check in found.checks] == ["closes(push) at A"]


def test_a_pattern_is_held_to_the_independences_of_its_class():
    edges = Edge("A", "B"), Edge("B", "C")
    pattern = Result(tuple("ABC"), undirected=edges, details={"graph": "CPDAG"})
    assert kdc.falsify(pattern, sample("0")).verdict == "not rejected"
    assert failed(kdc.falsify(pattern, sample("A"))) == {"independent(A, C | B)"}


def test_the_correction_is_holm_s_doubled():
    found = kdc.falsify(parse(CLAIMED), sample("0"))
    assert found.checks[0].adjusted_p_value == min(1, 2 * 3 * found.checks[0].p_value)


@pytest.mark.parametrize("options", [{"alpha": 5}, {"max_checks": 0}, {"test": "kernal"}])
def test_bad_options(options):
    with pytest.raises(kdc.InputError):
        kdc.falsify(parse(CLAIMED), sample("0", rows=50), **options)
