"""Long runs, several workers, and machines with nothing else installed."""

import signal
import subprocess
import sys

import pytest

import kdc


def test_one_or_two_workers_give_the_same_output(base):
    faint = base.head(25)
    one, two = (kdc.discover(faint, method="pc", bootstrap=12, workers=n) for n in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert any(0 < edge.frequency < 1 for edge in one.resampled)


def test_a_time_limit_gives_a_partial_result(base, method):
    result = kdc.discover(base, method=method, time_limit=0)
    assert result.partial and result.notes[0].startswith("Partial result")
    assert not kdc.discover(base, method=method, time_limit=600).partial


def test_ctrl_c_gives_a_partial_result(base, method):
    steps = []

    def interrupt_once(step, done):
        steps.append(step)
        if len(steps) == 2:  # the first step of the search itself
            signal.raise_signal(signal.SIGINT)

    assert kdc.discover(base, method=method, progress=interrupt_once).partial
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_matrix_needs_its_orientation(base):
    result = kdc.discover(base, method="lingam")
    with pytest.raises(TypeError, match="rows"):
        result.to_matrix()
    assert result.to_matrix(rows="causes").to_numpy().tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert result.to_matrix(rows="effects").loc["b", "a"] == 1


def test_pictures_need_no_other_program(base, tmp_path):
    base.to_csv(tmp_path / "data.csv", index=False)
    command = "-m kdc discover data.csv --method pc --out graph.png --report report.html"
    subprocess.run([sys.executable, *command.split()], cwd=tmp_path, env={"PATH": ""}, check=True)
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")
