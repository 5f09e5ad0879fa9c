"""Printing a checked spec, and formatting the text of one."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kdc.dsl import format_text, parse, read, unparse
from kdc.dsl.syntax.tokens import tokenize
from kdc.testing import strategies
from tests.language.generated import specs
from tests.language.support import GALLERY, meaning


@settings(max_examples=60)
@given(specs())
def test_print_then_parse_gives_the_same_document(text):
    document = parse(text)
    assert meaning(parse(unparse(document))) == meaning(document)


@given(strategies.models())
def test_generated_models_print_to_a_fixed_point(example):
    printed = unparse(parse(unparse(example.model)))
    assert unparse(parse(printed)) == printed
    assert parse(printed).model().parents == example.model.parents


@pytest.mark.parametrize("path", GALLERY, ids=lambda path: path.stem)
def test_the_gallery_prints_and_parses_back(path):
    assert meaning(parse(unparse(read(path)))) == meaning(read(path))


@given(specs(), st.randoms(use_true_random=True))
def test_formatting_keeps_meaning_and_comments_wherever_they_stand(text, generator):
    gaps = [" ", " ", "   ", "\t", "\n", "\n\n\n", " # note {}\n", "\n# `note` {} #\n"]
    words = [text[token.span.start : token.span.end] for token in tokenize(text)]
    messy = "".join(word + generator.choice(gaps).format(at) for at, word in enumerate(words))
    tidy = format_text(messy)
    assert re.findall("#.*", tidy) == re.findall("#.*", messy)
    assert meaning(parse(tidy)) == meaning(parse(text))
    assert format_text(tidy) == tidy


MESSY = "# Top\nmodel M{X:Real~Normal(0,1);Y:=X**2 # why\n\n\n\nassert E(Y|do X=1)≠ - 1/2}"
TIDY = """\
# Top
model M {
  X: Real ~ Normal(0, 1)
  Y = X^2  # why

  assert E(Y | do X = 1) != -1/2
}
"""


def test_the_command_checks_prints_or_rewrites(kdc_command, tmp_path):
    (path := tmp_path / "m.kdc").write_text(MESSY, encoding="utf-8")
    assert kdc_command("fmt", "--check", path).status == 1
    assert kdc_command("fmt", "--stdout", path).out == TIDY
    assert path.read_text(encoding="utf-8") == MESSY
    assert kdc_command("fmt", tmp_path).status == 0
    assert path.read_text(encoding="utf-8") == TIDY
    assert kdc_command("fmt", "--check", path).status == 0


def test_a_syntax_error_leaves_every_file_as_it_was(kdc_command, tmp_path):
    texts = {tmp_path / "a.kdc": MESSY, tmp_path / "b.kdc": "model M { X ~ Normal(0 1) }"}
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
    run = kdc_command("fmt", *texts)
    assert (run.status, "b.kdc:1:24" in run.err) == (2, True)
    assert {path: path.read_text(encoding="utf-8") for path in texts} == texts
