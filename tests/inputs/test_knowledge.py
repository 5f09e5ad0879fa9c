"""Knowledge is obeyed or refused, and never dropped."""

import numpy as np
import pandas as pd
import pytest

import kdc
from kdc import Knowledge
from kdc.dsl import read_knowledge


def definite_arrows(result):
    return {(edge.source, edge.target) for edge, marks in result.edges() if marks == "-->"}


def assert_obeyed(result, knowledge):
    tier = {name: at for at, names in enumerate(knowledge.tiers) for name in names}
    for edge in result.directed:
        assert (edge.source, edge.target) not in knowledge.forbidden
        assert tier.get(edge.source, -1) <= tier.get(edge.target, len(tier))
    for edge, marks in result.edges():
        if marks == "---":  # it could point either way, so both ways must be allowed
            assert not {(edge.source, edge.target), (edge.target, edge.source)} & {
                *knowledge.forbidden
            }
            assert len({tier[end] for end in (edge.source, edge.target) if end in tier}) <= 1
    for edge in result.bidirected:
        assert {edge.source, edge.target} not in map(set, knowledge.unconfounded)
    assert set(knowledge.required) <= definite_arrows(result)


def test_a_misspelt_name_gets_a_suggestion(base):
    with pytest.raises(kdc.InputError, match=r"'aa'\. Did you mean 'a'"):
        kdc.discover(base, knowledge=Knowledge(forbidden=(("aa", "b"),)))
    with pytest.raises(kdc.InputError, match=r"'aa'\. Did you mean 'a'"):
        kdc.discover(base.assign(regime=["obs", "drug"] * 250), targets={"drug": ["aa"]})


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("require a -> b\nrequire b -> a", "cycle: . -> . -> ."),
        ("tiers [a] < [b]\nrequire b -> a", "tiers contradict what is required: b -> a"),
    ],
)
def test_knowledge_that_contradicts_itself(statements, message, base, tmp_path):
    (tmp_path / "known.kdc").write_text(f"knowledge Known {{\n{statements}\n}}")
    with pytest.raises(kdc.InputError, match=message):
        kdc.discover(base, knowledge=tmp_path / "known.kdc")


def confounded(seed, rows=2000):
    hidden, *noise = np.random.default_rng(seed).uniform(-1, 1, (3, rows))
    return pd.DataFrame({"X": hidden + noise[0], "Y": hidden + noise[1]})


@pytest.mark.parametrize("method", ["bridge", "pc", "fci", "lmarvel"])
def test_a_tier_does_not_turn_a_hidden_cause_into_an_arrow(method):
    for data in map(confounded, range(4)):
        result = kdc.discover(data, method=method, knowledge=Knowledge((("X",), ("Y",))))
        assert list(result.edges())
        assert all(marks != "-->" or edge.alternative for edge, marks in result.edges())


@pytest.mark.parametrize("method", ["bridge", "fci"])
def test_two_variables_in_one_tier_may_be_confounded(method):
    x, y = np.random.default_rng(2).uniform(0, 2, (2, 2000))
    data = {"obs": confounded(0), "X": confounded(1).assign(X=x), "Y": confounded(3).assign(Y=y)}
    knowledge = Knowledge((("X", "Y"),))
    result = kdc.discover(data, method=method, knowledge=knowledge)
    assert {marks for _, marks in result.edges()} & {"<->", "o->", "o-o"}
    assert not definite_arrows(result)


@pytest.mark.parametrize(
    "knowledge",
    [
        Knowledge(tiers=(("c",), ("b",), ("a",))),
        Knowledge(forbidden=(("a", "b"),)),
        Knowledge(required=(("c", "a"),)),
    ],
)
def test_knowledge_binds_even_against_the_data(knowledge, base, method):
    assert_obeyed(kdc.discover(base, method=method, knowledge=knowledge), knowledge)


def test_more_knowledge_means_fewer_tests(base):
    tiers = Knowledge((("a",), ("b",), ("c",)))
    free, bound = (kdc.discover(base, method="pc", knowledge=known) for known in (None, tiers))
    assert bound.details["tests"] < free.details["tests"]


def test_a_tetrad_file_may_name_what_this_table_lacks_but_not_misspell_it(base, tmp_path):
    path = tmp_path / "knowledge.txt"
    path.write_text("/knowledge\naddtemporal\n1 C height\n2 b\n")
    result = kdc.discover(base, method="pc", knowledge=path)
    assert ("c", "b") in definite_arrows(result)
    assert "no columns named height" in " ".join(result.notes)
    path.write_text("/knowledge\naddtemporal\n1 aa\n2 b\n")
    with pytest.raises(kdc.InputError, match="Did you mean 'a'"):
        kdc.discover(base, knowledge=path)


def test_a_tetrad_file_may_cut_a_name_short(base, tmp_path):
    path = tmp_path / "knowledge.txt"
    path.write_text("/knowledge\naddtemporal\n1 Len age\n2 b\n")
    result = kdc.discover(base.set_axis(["age_at_onset", "b", "Length"], axis=1), knowledge=path)
    assert result.settings["knowledge"]["tiers"] == [["Length", "age"], ["b"]]
    assert "Len for Length" in result.notes[0] and "no columns named age," in result.notes[1]


@pytest.mark.parametrize("method", ["bridge", "pc"])
def test_real_tables_run_as_stored(method, public_data):
    tables = sorted(public_data.glob("real_tables/*/data/*.txt"))
    assert tables
    for path in tables:
        files = list(path.parent.parent.glob("ground.truth/*.knowledge.txt"))
        result = kdc.discover(path, method=method, knowledge=files[0] if files else None)
        assert list(result.edges())
        assert_obeyed(result, read_knowledge(files[0]) if files else Knowledge())
        assert_obeyed(result, Knowledge(**result.settings.get("knowledge", {})))  # as matched


@pytest.mark.parametrize("name", ["sachs", "chamber_lt", "pcalg_gmInt"])
def test_real_experiments_run_as_stored(name, public_data):
    folder = public_data / name
    result = kdc.discover(folder / "data.csv", targets=folder / "targets.csv")
    truth = kdc.load_result(folder / "truth.json").graph
    assert set(result.nodes) == set(truth.nodes) and not result.set_aside
    found = {frozenset((edge.source, edge.target)) for edge, _ in result.edges()}
    assert 2 * len(found & set(map(frozenset, truth.directed))) > len(truth.directed)
