"""`kdc draw`, and the layout of string diagrams."""

from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given

from kdc.draw.diagram_layout import lay_out
from kdc.dsl import parse
from kdc.testing import strategies
from tests.language.generated import DIAGRAMS, PRELUDE
from tests.language.support import SPECS


def labels(path):
    return sorted(text.text for text in ElementTree.parse(path).iterfind(".//{*}text"))


@pytest.mark.parametrize(
    ("spec", "options", "expected"),
    [
        ("bow", [], "L X Y"),
        ("bow", ["--project"], "X Y"),
        ("bow", ["--diagram", "--regime", "force"], "L X X Y Y"),
        ("markov", [], "Real Real Real jitter jitter"),
        ("markov", ["--model", "flip"], "Coin Coin flip"),
    ],
)
def test_the_picture_names_what_it_shows(spec, options, expected, kdc_command, tmp_path):
    out = tmp_path / "out.svg"
    assert kdc_command("draw", SPECS / f"{spec}.kdc", "--out", out, *options).status == 0
    assert labels(out) == expected.split()


def test_names_stay_text_and_png_is_written(kdc_command, tmp_path):
    (spec := tmp_path / "m.kdc").write_text("model M { `<script>`: Real  `$a^$` <- `<script>` }")
    for name in ("m.svg", "m.png"):
        assert kdc_command("draw", spec, "--diagram", "--out", tmp_path / name).status == 0
    assert set(labels(tmp_path / "m.svg")) == {"<script>", "$a^$"}
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("knowledge", [], "no model or diagram"),
        ("smoking", ["--model", "Napkn"], "Did you mean 'Napkin'"),
        ("bow", ["--regime", "forse"], "Did you mean 'force'"),
        ("bow", ["--out", "m.gif"], ".svg, .png or .pdf"),
    ],
)
def test_bad_requests_write_nothing(spec, options, message, kdc_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = kdc_command("draw", SPECS / f"{spec}.kdc", *options)
    assert (run.status, message in run.err, list(tmp_path.iterdir())) == (2, True, [])


def assert_faithful(diagram, ordered):
    """No boxes overlap, and following the drawn lines from a box leads to what it reads."""
    wiring = lay_out(diagram, [0.5] * len(diagram.boxes), 0, ordered)
    for a, b in combinations(wiring.boxes, 2):
        assert a.column != b.column or abs(a.centre[1] - b.centre[1]) > (a.size[1] + b.size[1]) / 2
    origin = {stop.port(1, 0): stop.writes[0] for stop in wiring.inputs + wiring.boxes}
    start = {end: piece.start for piece in wiring.pieces for end in piece.ends}

    def traced(point):
        while (point := start[point]) not in origin:
            pass
        return origin[point]

    order = list if ordered else sorted
    for stop, box in zip(wiring.boxes, diagram.boxes, strict=True):
        assert order(traced(stop.port(-1, at)) for at in range(len(box.inputs))) == order(
            box.inputs
        )
    ends = sorted(wiring.outputs, key=lambda stop: stop.centre[1])
    assert order(traced(stop.port(-1, 0)) for stop in ends) == order(diagram.outputs)


@given(strategies.models())
def test_the_wires_of_a_model_join_the_right_boxes(example):
    assert_faithful(example.model.state(), ordered=False)


@given(DIAGRAMS, DIAGRAMS)
def test_the_wires_of_a_diagram_keep_their_order(first, second):
    text = f"{PRELUDE}diagram d = ({first}) @ ({second}) >> swap[Real, Real]"
    assert_faithful(parse(text).diagrams["d"], ordered=True)
