import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_first_screen_runs(kdc_command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL))
    Path("drug.kdc").write_text(blocks["kdc"])
    runs = [
        kdc_command(*shlex.split(line, comments=True))
        for line in re.findall(r"^kdc (.*)", text, re.MULTILINE)
    ]
    assert [run.status for run in runs] == [0, 0, 0]
    assert "Dose <-> Pressure" in runs[-1].out
    exec(blocks["python"], {})
    assert "hidden" in capsys.readouterr().out


def test_the_example_of_bridge_runs():
    outcome = doctest.testfile(str(ROOT / "docs" / "bridge.md"), False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
