"""The examples in the docs run, and the reference matches the code."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import kdc
from kdc.cli import COMMANDS

ROOT = Path(__file__).parents[2]


def follow(page, kdc_command):
    """Run the page's commands and Python in order, with short bootstraps."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    text, scope, count = re.sub(r"--bootstrap \d+", "--bootstrap 2", text), {}, 0
    for language, code in re.findall(r"```(sh|console|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, scope)
        prompt = r"\$ " if language == "console" else ""
        for command in re.findall(rf"^{prompt}kdc (.*)", code, re.MULTILINE):
            run, count = kdc_command(*shlex.split(command)), count + 1
            assert run.status == 0 or (run.status == 1 and "falsify" in command), run.err
    return count


def interface(page):
    """Headings, signatures, members and options, whatever is said about them."""
    return re.findall(r"^(#+ .*|```text\n[^`]*|\| `[^`]*`)", page, re.MULTILINE)


def test_the_reference_names_what_the_code_has():
    current = interface(runpy.run_path(str(ROOT / "docs" / "api.py"))["page"]())
    assert {f"### kdc {name.rstrip('_')}" for name in COMMANDS} < set(current)
    assert all({f"### kdc.{name}", f"### {name}"} & set(current) for name in kdc.__all__)
    written = interface((ROOT / "docs" / "api.md").read_text("utf-8"))
    assert written == current, "Bring the page up to date: python docs/api.py"


def test_results(tmp_path, monkeypatch, kdc_command):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    monkeypatch.chdir(tmp_path)
    assert follow("results.md", kdc_command) >= 5
    assert Path("both.svg").exists()


def test_walkthrough(public_data, tmp_path, monkeypatch, kdc_command):
    """On every fifth row."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(public_data / "chamber_lt" / "targets.csv", tmp_path)
    lines = (public_data / "chamber_lt" / "data.csv").read_text().splitlines(keepends=True)[::5]
    Path("data.csv").write_text("".join(lines))
    Path("obs.csv").write_text("".join(line for line in lines if re.search("regime|obs", line)))
    assert follow("walkthrough.md", kdc_command) >= 7
    assert ("red", "ir_1") in kdc.load_result("tunnel.json").graph.directed
    assert kdc.load("lamp.kdc").graph.parents("current") == {"red", "green", "blue"}
