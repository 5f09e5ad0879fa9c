"""Names that mean something to HTML, a spreadsheet, Python or sympy stay plain text."""

import csv
from html.parser import HTMLParser
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import kdc
from kdc.api.fitting import fit_spec

NAMES = ("<script>", "=SUM(A1)", 'a"b', "lambda", "E", "I")


@pytest.fixture(scope="module")
def data():
    """A chain, with an experiment on each variable."""
    noise = np.random.default_rng(0).uniform(-1, 1, (7, 300, 6))
    noise[range(6), :, range(6)] += 1.5
    labels = np.repeat([*NAMES, "obs"], 300)
    return pd.DataFrame(noise.cumsum(axis=2).reshape(-1, 6), columns=NAMES).assign(regime=labels)


@pytest.fixture(scope="module")
def result(data):
    return kdc.discover(data)


def saved(result, path, **how):
    result.save(path, **how)
    return path.read_text("utf-8")


def test_html(result, tmp_path):
    tags, texts, parser = set(), set(), HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.add
    parser.feed(saved(result, tmp_path / "report.html"))
    assert "script" not in tags and {*NAMES, "<script> --> =SUM(A1)"} <= texts


def test_svg_and_graphml(result, tmp_path):
    picture = ElementTree.fromstring(saved(result, tmp_path / "graph.svg"))
    assert tuple(each.text for each in picture.iterfind(".//{*}text")) == NAMES
    assert tuple(nx.parse_graphml(saved(result, tmp_path / "graph.graphml"))) == NAMES


def test_dot(result, tmp_path):
    assert r'"=SUM(A1)" -> "a\"b";' in saved(result, tmp_path / "graph.dot")


def test_csv(result, tmp_path):
    rows = list(csv.reader(saved(result, tmp_path / "matrix.csv", rows="causes").splitlines()))
    assert rows[0][2] == rows[2][0] == "'=SUM(A1)" and rows[0][3] == 'a"b'


def test_latex(result):
    latex = kdc.identify(result, outcome=NAMES[3], treatment=NAMES[0]).latex
    assert r"\lambda" not in latex and "<script>" not in latex and "script" in latex


def test_specs_and_samples(result, data, tmp_path):
    (tmp_path / "model.kdc").write_text(fit_spec(result, data), "utf-8")
    model = kdc.load(tmp_path / "model.kdc")
    assert model.variables == NAMES
    model.write_sample(tmp_path, rows=300)
    assert ",=SUM" not in (tmp_path / "data.csv").read_text("utf-8")
    assert kdc.discover(tmp_path / "data.csv", targets=tmp_path / "targets.csv").nodes == NAMES


def test_sympy(tmp_path):
    (tmp_path / "model.kdc").write_text(
        "model Names { I: Real ~ Normal(2, 1)  E: Real ~ Normal(I * I, 1)"
        "  lambda: Real ~ Normal(E + 1, 1) }"
    )
    assert kdc.load(tmp_path / "model.kdc").query("E(lambda)") == 6
