"""The examples of the tutorial and the reference run, in order, in one folder."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from kdc.api.model import parse
from kdc.dsl import SpecError
from kdc.dsl.check import calls
from tests.language.support import ROOT

BLOCK = re.compile(r"^```(.+?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def run_session(text, kdc_command):
    for example in text.split("$ kdc ")[1:]:
        command, _, expected = example.partition("\n")
        run = kdc_command(*shlex.split(command))
        assert run.status == (2 if "error[" in expected else 0), run.err
        shown = run.err if run.status else run.out
        pattern = ".*".join(map(re.escape, expected.split("...\n")))
        assert re.fullmatch(pattern, shown, re.DOTALL), shown


@pytest.mark.parametrize("name", ["tutorial.md", "language.md"])
def test_the_examples_run(name, kdc_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, text in BLOCK.findall(page(name)):
        if file := re.match(r"# (\w+\.\w+)\n", text):
            Path(file[1]).write_text(text, encoding="utf-8")
        if kind == "kdc":
            assert [str(each) for each in parse(text).verify() if not each] == []
        elif kind == "kdc bad":
            with pytest.raises(SpecError):
                parse(text)
        elif kind == "console":
            run_session(text, kdc_command)
        elif kind == "pycon":
            session = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
            assert doctest.DocTestRunner().run(session, clear_globs=False).failed == 0
            names = session.globs
        else:
            assert file, f"A block of {kind} is neither run nor a file."


def test_the_reference_names_every_function_and_distribution():
    words = set(re.findall(r"`(\w+)", page("language.md")))
    assert calls.BUILT_IN - words - set(calls.SYNONYMS) - {"neg"} == set()
