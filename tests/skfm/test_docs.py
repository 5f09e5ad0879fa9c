"""The examples in the docs run, and the paper's experiments are true specs."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import kdc

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("page", "written"), [("residuals", "fit.npz"), ("skfm", "scores.csv")])
def test_examples(page, written, tmp_path, monkeypatch, kdc_command):
    """On a tenth of the rows, where there are thousands."""
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    monkeypatch.chdir(tmp_path)
    text, scope = (ROOT / "docs" / f"{page}.md").read_text("utf-8"), {}
    for language, code in re.findall(r"```(console|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, scope)
        for command in re.findall(r"^\$ kdc (.*)", code.replace("000 ", "00 "), re.MULTILINE):
            run = kdc_command(*shlex.split(command))
            assert run.status == 0, run.err
    assert Path(written).exists()


@pytest.mark.parametrize("path", sorted(ROOT.glob("specs/paper/*.kdc")), ids=lambda path: path.stem)
def test_the_papers_experiments(path):
    assert [str(each) for each in kdc.load(path).verify() if each.status != "proved"] == []
