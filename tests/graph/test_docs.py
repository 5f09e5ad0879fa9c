"""The pages' examples run, and print what the pages show, up to the digits of an estimate."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def without_digits(text):
    return re.sub(r"\d+\.\d+|The weakest is .*", "", text)


@pytest.mark.parametrize("page", ["identification.md", "effects.md"])
def test_examples(page, tmp_path, monkeypatch, kdc_command):
    (tmp_path / "specs").symlink_to(ROOT / "specs")
    monkeypatch.chdir(tmp_path)
    text, scope = (ROOT / "docs" / page).read_text("utf-8"), {}
    blocks = re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)
    assert len(blocks) >= 5
    for language, code in blocks:
        if language == "python":
            exec(code, scope)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, scope, page, page, 0)
            assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            scope = test.globs
        else:
            command, shown = code.removeprefix("$ ").split("\n", 1)
            run = kdc_command(*shlex.split(command)[1:])
            assert run.status == 0
            assert language == "sh" or without_digits(run.out) == without_digits(shown)
