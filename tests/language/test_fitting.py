"""Specs fitted to data. The graph is given where the test is about the mechanisms alone."""

import numpy as np
import pandas as pd
import pytest

import kdc
from kdc.api.fitting import fit_spec
from kdc.api.model import parse
from kdc.discovery.result import Edge, Latent, Result
from tests.language.support import SPECS


def edges(graph):
    return graph.directed, graph.bidirected


def truth_as_result(model):
    graph = model.graph
    return Result(
        graph.nodes,
        directed=tuple(Edge(*arrow) for arrow in sorted(graph.directed)),
        bidirected=tuple(Edge(*sorted(pair)) for pair in sorted(graph.bidirected, key=sorted)),
    )


def refit(text, rows=4000):
    model = parse(text)
    spec = fit_spec(truth_as_result(model), model.sample(rows, seed=0), targets=model.targets)
    fitted = parse(spec)
    assert edges(fitted.graph) == edges(model.graph)
    assert fitted.targets == model.targets
    return model, fitted, spec


def moments(model):
    """Means, deviations and correlations in each regime."""
    data = pd.get_dummies(model.sample(40_000, seed=1).set_index("regime"), dtype=float)
    groups = data.sort_index(axis=1).astype(float).groupby("regime")
    return groups.mean(), groups.std(), groups.corr().fillna(0)


def assert_same_law(model, fitted, tolerance=0.08):
    (mean, spread, ties), (new_mean, new_spread, new_ties) = moments(model), moments(fitted)
    assert ((mean - new_mean).abs() <= tolerance * spread + 1e-9).all(axis=None)
    assert ((spread - new_spread).abs() <= tolerance * spread + 1e-9).all(axis=None)
    assert ((ties - new_ties).abs() <= tolerance).all(axis=None)


def test_the_demo_survives_a_round_trip(kdc_command, tmp_path):
    def found(spec, name, *options):
        folder = tmp_path / name
        assert kdc_command("sample", spec, "--rows", 2000, "--out", folder).status == 0
        data, targets = folder / "data.csv", folder / "targets.csv"
        run = kdc_command("discover", data, "--targets", targets, "--json", *options)
        assert run.status == 0
        graph = kdc.load_result(run.json).graph
        return edges(graph)

    spec = tmp_path / "out.kdc"
    first = found(SPECS / "demo.kdc", "first", "--spec", spec)
    assert first[1] == {frozenset({"Kinase", "Growth"})}
    assert found(spec, "second") == first == edges(kdc.load(spec).graph)
    assert kdc_command("verify", spec).status == 0
    assert kdc_command("fmt", "--check", spec).status == 0
    assert kdc.load(spec).prove("identifiable(Growth | do Kinase)")


MODELS = {
    "curves and changing noise": """
        X ~ Normal(0, 1)  Y ~ Normal(2 * tanh(X), 1)
        Z ~ Normal(sin(Y) + X * Y / 2, sqrt(1 + X^2) / 2)
        regime a = shift X by 1, scale Y by 2""",
    "each kind of regime": """
        X ~ Normal(0, 1)  Y ~ Normal(2 * X, 1)  Z ~ Normal(Y - X, 1)
        regime fix = do Y = 3  regime draw = do Y ~ Normal(1, 2)
        regime weaken = do Y ~ Normal(X, 1)  regime narrow = scale Y by 1/2""",
    "a chain of hidden causes": """
        latent U ~ Normal(0, 1)  latent V ~ Normal(0, 1)
        A ~ Normal(U, 1)  B ~ Normal(V - U, 1)  C ~ Normal(A + 2 * V, 1)
        regime a = shift A by 1  regime b = do B ~ Normal(0, 1)""",
    "positive and counted": """
        X ~ LogNormal(3, 1/2)  Y ~ LogNormal(log(X) / 2, 1/2)  N ~ Poisson(Y)
        regime a = do X ~ LogNormal(4, 1/2)""",
    "tables": """
        A: {low, mid, high} ~ Categorical(0.2, 0.5, 0.3)
        B ~ match A { low: Bernoulli(0.1), mid: Bernoulli(0.8), high: Bernoulli(0.4) }
        regime a = do A = mid  regime b = do B ~ Bernoulli(0.5)""",
    "states with real parents": """
        X ~ Normal(0, 1)
        G: {a, b, c} ~ if X > 0 then Categorical(0.1, 0.3, 0.6) else Categorical(0.5, 0.4, 0.1)
        Y ~ Normal(2 * (G == b) + X * (G == c), 1)""",
    "a confounded yes or no": """
        latent L ~ Normal(0, 1)  Z ~ Normal(0, 1)
        T ~ Bernoulli(sigmoid(Z + L))  Y ~ Normal(L, 1)  regime a = do T = true""",
    "confounded states": """
        latent L ~ Normal(0, 1)  B ~ Bernoulli(sigmoid(2 * L))
        G: {a, b, c} ~ if L > 0 then Categorical(0.1, 0.8, 0.1) else Categorical(0.6, 0.1, 0.3)
        regime r = do G = a""",
    "far from zero": "X ~ Normal(1000000000, 2)  Y ~ Normal(X / 1000 - 7, 0.001)",
}


@pytest.mark.parametrize("name", MODELS)
def test_the_fitted_model_has_the_law_of_the_data(name):
    assert_same_law(*refit(f"model M {{ {MODELS[name]} }}")[:2])


def test_an_arrow_is_told_from_a_hidden_cause_on_the_same_pair():
    _, fitted, _ = refit("""model M {
      latent L ~ Normal(0, 1)  X ~ Normal(L, 1)  Y ~ Normal(X + 2 * L, 1)
      regime nudge = shift X by 2
    }""")
    seen, done = (fitted.query(f"E(Y | {how} X = 1) - E(Y | {how} X = 0)") for how in ("", "do"))
    assert (float(seen), float(done)) == pytest.approx((2, 1), abs=0.08)


@pytest.mark.parametrize(
    ("noise", "family"),
    [("Uniform(0, 3)", "Uniform"), ("Laplace(0, 1)", "Laplace"), ("-Exponential(1)", "Gamma")],
)
def test_the_shape_of_the_noise_is_kept(noise, family):
    spec = refit(f"model M {{ X ~ Normal(0, 1)  Y = X + {noise} }}")[2]
    assert spec.count("Normal") == 1
    assert family in spec


def test_a_hidden_cause_that_leaves_no_correlation_is_named():
    spec = refit("model M { latent L ~ Normal(0, 1)  X ~ Normal(L, 1)  Y ~ Normal(cos(L), 1) }")[2]
    assert "almost no additive effect on a child: L1" in spec


@pytest.fixture
def chain():
    return parse("model M { a ~ Normal(0, 1)  b ~ Normal(a, 1)  c ~ Normal(b, 1) }").sample(500)


def test_open_edges_get_one_reading_without_a_new_collider_and_are_named(chain):
    undirected = Edge("a", "b", marks="---"), Edge("c", "b", marks="---")
    spec = fit_spec(Result(tuple("abc"), undirected=undirected, details={"graph": "CPDAG"}), chain)
    assert len(parse(spec).graph.parents("b")) == 1
    assert "#   a -> b, rather than b -> a\n#   b -> c, rather than c -> b" in spec


def test_marks_that_no_graph_satisfies_still_give_a_model(chain):
    data = chain.assign(d=chain.a + np.sin(chain.index))
    square = tuple(Edge(*pair, marks="---") for pair in ("ab", "bc", "cd", "da"))
    spec = fit_spec(Result(tuple("abcd"), undirected=square, details={"graph": "CPDAG"}), data)
    assert len(parse(spec).graph.directed) == 4


def test_one_latent_may_have_three_children():
    model = parse(
        "model M { latent L ~ Normal(0, 1)  X[i in 1..3] ~ Normal((2 - 1.5 * i) * L, 1) }"
    )
    result = truth_as_result(model)
    result = Result(result.nodes, bidirected=result.bidirected, latents=(Latent(result.nodes),))
    fitted = parse(fit_spec(result, model.sample(4000)))
    assert fitted.latents == ("L1",)
    assert_same_law(model, fitted)


def test_any_name_and_missing_cells(chain):
    names = ["L1", "a`b <script>", "if"]
    data = chain.drop(columns="regime").set_axis(names, axis=1)
    data = data.mask(np.random.default_rng(0).random(data.shape) < 0.1)
    result = Result(tuple(names), (Edge(*names[1:]),), bidirected=(Edge(*names[:2]),))
    fitted = parse(fit_spec(result, data))
    assert (fitted.variables, fitted.latents) == (tuple(names), ("L2",))
    assert fitted.sample(5000)[names].corr().iloc[0, 1] == pytest.approx(0.5**0.5, abs=0.08)


def test_a_column_may_be_named_like_a_member_of_another(chain):
    data = chain.rename(columns={"a": "X[1]", "b": "X"})
    result = Result(("X[1]", "X"), (Edge("X[1]", "X"),))
    assert parse(fit_spec(result, data)).core.parents == {"X[1]": (), "X": ("X[1]",)}


def test_other_data_and_lags_are_refused(chain):
    with pytest.raises(kdc.InputError, match="lagged"):
        fit_spec(Result(("a", "b"), settings={"lags": 1}), chain)
    with pytest.raises(kdc.InputError, match="have none for"):
        fit_spec(Result(("a", "z")), chain)
