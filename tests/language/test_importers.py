"""Other tools' files as specs."""

import gzip
import json
import re
from fractions import Fraction
from random import Random

import pytest

from kdc import InputError, Knowledge
from kdc.api.model import parse as load
from kdc.dsl import SpecError, import_file, parse, read_knowledge
from tests.language.test_robustness import damaged

BIF = """\
// A lawn
network "Wet lawn" { property author = "x"; }
variable Wet { type discrete [ 2 ] { no, yes }; property position = (1, 2); }
variable Rain { type discrete [ 3 ] { none, <5mm, 5-12 }; }
probability ( Wet | Rain ) {
  (none) 0.9, 0.1;
  (<5mm) 0.5, 0.5;
  default 0.0, 1.0;
}
probability ( Rain ) { table 0.3333333, 0.3333333, 0.3333333; }
"""
DAGITTY = """\
dag {
bb="0,0,1,1"
"blood pressure" [outcome,pos="1,-2.5"]
U [latent]
drug [exposure]
U -> { drug "blood pressure" }
âge -> drug -> "blood pressure"
drug <-> weight; weight <- âge
}
"""
TETRAD = """\
/knowledge
addtemporal
1* age sex
2 bmi

forbiddirect
sex bmi

requiredirect
age bmi
"""


@pytest.fixture
def imported(tmp_path):
    def convert(text):
        (tmp_path / "file.txt").write_bytes(text.encode())
        return import_file(tmp_path / "file.txt")

    return convert


def test_a_network_keeps_its_numbers_and_is_renormalised_with_a_note(imported):
    result = imported(BIF)
    assert result.notes == ("Renormalised 1 row that summed to within 1e-6 of 1, in Rain.",)
    model = load(result.text)
    assert (model.name, model.variables) == ("Wet lawn", ("Rain", "Wet"))
    assert model.query("P(Rain = `5-12` | Wet = yes)") == Fraction(10, 16)


def test_a_whole_table_lists_the_first_state_for_all_parents_first(imported):
    table = re.sub(r"\(none\).*1\.0;", "table 0.9, 0.5, 0, 0.1, 0.5, 1;", BIF, flags=re.DOTALL)
    assert imported(table).text == imported(BIF).text


def test_a_network_may_be_zipped_as_it_is_published(tmp_path):
    (path := tmp_path / "lawn.bif.gz").write_bytes(gzip.compress(BIF.encode()))
    assert load(import_file(path).text).variables == ("Rain", "Wet")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="not a whole gzip file"):
        import_file(path)


def test_a_graph_keeps_its_latents_and_hidden_causes(imported):
    result = imported(DAGITTY)
    assert result.notes == ("Exposure: drug.", "Outcome: blood pressure.")
    graph = load(result.text).graph
    assert graph.directed == {("âge", "drug"), ("drug", "blood pressure"), ("âge", "weight")}
    assert graph.bidirected == {frozenset(("drug", end)) for end in ("blood pressure", "weight")}


def test_knowledge_from_tetrad(imported):
    assert parse(imported(TETRAD).text).knowledge["File"] == Knowledge(
        tiers=(("age", "sex"), ("bmi",)),
        forbidden=(("age", "sex"), ("sex", "age"), ("sex", "bmi")),
        required=(("age", "bmi"),),
    )


@pytest.mark.parametrize("text", [BIF, DAGITTY, TETRAD], ids=["bif", "dagitty", "tetrad"])
class TestEachFormat:
    def test_resaved_files_give_the_same_spec(self, text, imported):
        for form in ("\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", " \n\n")):
            assert imported(form) == imported(text)

    def test_damaged_files_give_a_message_or_a_sound_spec(self, text, imported):
        generator, refused = Random(0), 0
        for _ in range(150):
            try:
                result = imported(damaged(text, generator))
            except InputError:
                refused += 1
            else:
                parse(result.text)
        assert 0 < refused < 150


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BIF.replace("0.9,", "0.89999,"), r":6:3: .* sum to 0\.99999,"),
        (BIF.replace("default 0.0, 1.0;", ""), r"no row for \(5-12\)"),
        (BIF.replace("| Rain", "| Rian"), "Did you mean 'Rain'"),
        (BIF.replace("0.9, 0.1", "0,9, 0,1"), "Expected 2 probabilities, but found 4"),
        ("dag { a -> b -> c -> a }", "cycle: a -> b -> c -> a"),
        ("pdag { a -- b }", "has no direction"),
        (TETRAD + "bmi age\n", ":11:1: .*contradiction"),
    ],
)
def test_mistakes_are_located(text, message, imported):
    with pytest.raises(SpecError, match=message):
        imported(text)


def test_the_command_prints_or_writes_and_spares_its_input(kdc_command, tmp_path):
    (source := tmp_path / "lawn.bif").write_text(BIF)
    run = kdc_command("import", source)
    assert (run.status, run.err.startswith("note: Renormalised")) == (0, True)
    assert kdc_command("import", source, "--out", tmp_path / "lawn.kdc").out == ""
    assert (tmp_path / "lawn.kdc").read_text() == run.out
    assert kdc_command("import", source, "--out", source).status == 2
    assert "no BIF network" in kdc_command("import", tmp_path / "lawn.kdc").err


@pytest.mark.parametrize("name", ["alarm", "asia", "child", "insurance"])
def test_published_networks(name, public_data):
    graph = load(import_file(public_data / "bif" / f"{name}.bif").text).graph
    truth = json.loads((public_data / "bif" / f"{name}.truth.json").read_text())
    assert set(graph.nodes) == set(truth["nodes"])
    assert graph.directed == set(map(tuple, truth["directed"]))


def test_published_graphs(public_data):
    paths = sorted((public_data / "dagitty").glob("*.txt"))
    for path in paths:
        arrows = re.findall(
            r'^"?([^"\n]+?)"? -> "?([^"\n\[]+?)"?(?: \[.*)?$', path.read_text(), re.M
        )
        parents = parse(import_file(path).text).model().parents
        found = {(a, b) for b, causes in parents.items() for a in causes if a[:2] != "U_"}
        assert found == set(arrows), path.name
    assert paths


def test_published_knowledge(public_data):
    paths = sorted(public_data.glob("real_tables/*/*/*.knowledge.txt"))
    for path in paths:
        (printed,) = parse(import_file(path).text).knowledge.values()
        assert printed
        assert printed == read_knowledge(path)
    assert paths
