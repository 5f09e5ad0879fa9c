"""Bad specs. The first line of each file in bad/ lists the codes of its mistakes, in order.

After a deliberate change of wording, run with KDC_UPDATE=1 and read the diff of messages.txt.
"""

import os
from pathlib import Path

import pytest

from kdc.dsl import SpecError, parse, read

HERE = Path(__file__).parent
BAD = sorted((HERE / "bad").glob("*.kdc"))


def failure(path):
    with pytest.raises(SpecError) as caught:
        read(path)
    return caught.value


@pytest.mark.parametrize("path", BAD, ids=lambda path: path.stem)
def test_each_mistake_is_found_and_no_other(path):
    codes = path.read_text(encoding="utf-8").splitlines()[0].split()[1:]
    assert [each.code for each in failure(path).diagnostics] == codes


def test_the_messages_are_the_committed_ones(monkeypatch):
    monkeypatch.chdir(HERE / "bad")
    messages = "\n\n".join(str(failure(path.name)) for path in BAD) + "\n"
    if os.environ.get("KDC_UPDATE"):
        (HERE / "messages.txt").write_text(messages, encoding="utf-8")
    assert len(BAD) >= 40
    assert messages == (HERE / "messages.txt").read_text(encoding="utf-8")


def test_the_command_reports_all_files_and_exits_with_2(kdc_command, tmp_path):
    good = tmp_path / "good.kdc"
    good.write_text("model M { X ~ Normal(0, 1) }")
    files = HERE / "bad" / "several_mistakes.kdc", tmp_path / "absent.kdc", good
    run = kdc_command("check", *files)
    assert (run.status, run.out) == (2, f"{good}: ok (1 model, 1 variable)\n")
    assert "5 errors." in run.err
    assert "absent.kdc: No such file" in run.err
    report = kdc_command("check", *files, "--json").json
    assert not report["ok"]
    assert [each.get("line") for each in report["diagnostics"]] == [3, 4, 5, 6, 8, None]


def test_the_caret_stands_under_the_place_whatever_the_characters():
    with pytest.raises(SpecError) as caught:
        parse("model M {\n\t`血圧\x1b`: Real ~ Normal(Zed, 1)\n}")
    _, excerpt, carets, _ = str(caught.value).splitlines()
    assert "\x1b" not in excerpt
    assert carets.index("^^^") == excerpt.index("Zed") + 2  # each of two characters is wide


def test_a_mistake_in_an_imported_file_names_that_file(tmp_path):
    (tmp_path / "parts.kdc").write_text("\nkernel f(x: Real) -> Real ~ Normal(x, -1)")
    (tmp_path / "main.kdc").write_text('import "parts.kdc"\nmodel M { X ~ f(0) }')
    (only,) = failure(tmp_path / "main.kdc").diagnostics
    assert (only.to_dict()["file"], only.to_dict()["line"]) == (str(tmp_path / "parts.kdc"), 2)
