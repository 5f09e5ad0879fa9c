"""`kdc.testing` and `kdc generate`."""

import re

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from kdc.core.errors import InputError
from kdc.dsl import parse, read
from kdc.testing import datasets, generate, graphs, models, regimes
from kdc.testing.generator import INTERVENTIONS, MECHANISMS, NOISES
from tests.exact.building import ROOT

EVERYTHING = {"mechanisms": MECHANISMS, "noises": list(NOISES), "interventions": INTERVENTIONS}


@given(models(**EVERYTHING, regimes=(0, 3)))
def test_a_model_prints_as_a_spec_of_the_same_law(example):
    again = type(example)(parse(str(example)).model())
    assert again.truth == example.truth
    first, second = (each.sample(5).drop(columns="regime").to_numpy() for each in (example, again))
    assert first == pytest.approx(second)


@given(graphs(variables=(4, 6), latents=1))
def test_a_latent_joins_two_or_three_variables(graph):
    assert 4 <= len(graph.nodes) <= 6
    assert len(graph.bidirected) in (1, 3)


@settings(max_examples=5)
@given(st.data(), datasets(rows=7, variables=3))
def test_data_and_further_regimes_fit_their_model(data, example):
    assert example.data["regime"].value_counts().to_dict() == dict.fromkeys(
        ["obs", *example.targets], 7
    )
    regime = data.draw(regimes(example, interventions="point"))
    changed = example.model.under(regime)
    assert all(not changed.parents[target] for target in regime.targets)


def test_a_failing_case_shrinks_to_the_smallest_model():
    def has_a_bow(example):
        return any(frozenset(edge) in example.truth.bidirected for edge in example.truth.directed)

    bow = find(
        models(variables=(2, 8), latents=(0, 3)), has_a_bow, settings=settings(max_examples=100)
    )
    assert str(bow) == (
        "model Generated {\n"
        "  latent L1: Real ~ Normal(0, 1)\n"
        "  X1: Real ~ Normal(L1, 1)\n"
        "  X2: Real ~ Normal(X1 + L1, 1)\n\n"
        "  regime on_X1 = shift X1 by 1\n"
        "  regime on_X2 = shift X2 by 1\n"
        "}\n"
    )


def test_the_example_of_the_docs_fails_on_the_model_that_they_show():
    page = (ROOT / "docs/testing.md").read_text(encoding="utf-8")
    program, shown = (
        re.search(f"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("python", "text")
    )
    assert len([line for line in program.splitlines() if line]) <= 10
    names = {}
    exec(program, names)
    with pytest.raises(AssertionError) as failure:
        names["test_finds_only_true_edges"]()
    report = "\n".join(failure.value.__notes__)
    assert shown.split() == report[report.index("# Data") : report.index("}") + 1].split()


def test_generate_writes_specs_that_are_the_same_for_a_seed(kdc_command, tmp_path):
    options = "--variables", 4, "--latents", 2, "--noises", "laplace,student"
    assert kdc_command("generate", *options, "--count", 2, "--out", tmp_path).status == 0
    printed = kdc_command("generate", *options, "--seed", 1).out
    assert printed == (tmp_path / "generated_1.kdc").read_text()
    assert printed != (tmp_path / "generated_0.kdc").read_text()
    model = read(tmp_path / "generated_0.kdc").model()
    assert (len(model.visible), len(model.latents), len(model.regimes)) == (4, 2, 4)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"variables": 0}, "number of variables"),
        ({"variables": (5, 3)}, "number of variables"),
        ({"variables": 1, "latents": 1}, "two children"),
        ({"mechanisms": "lineal"}, "Did you mean 'linear'"),
    ],
)
def test_a_bad_shape_is_named(shape, message):
    with pytest.raises(InputError, match=message):
        generate(**shape)
