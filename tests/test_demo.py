import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_the_demo_proves_recovers_and_draws(kdc_command, tmp_path):
    run = kdc_command("demo", "--json", "--picture", tmp_path / "demo.png")
    assert run.status == 0
    assert run.json["agree"]["agrees"]
    assert len(run.json["discover"]["directed"]) == 7
    assert [each["children"] for each in run.json["discover"]["latents"]] == [["Growth", "Kinase"]]
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_demo_runs_from_a_wheel_outside_the_checkout_and_without_torch(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"kdc"}
    (tmp_path / "site" / "torch.py").write_text("raise ImportError")
    script = "import kdc.cli; print(kdc.__file__); kdc.cli.main(['demo'])"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(str(tmp_path))
    assert (tmp_path / "kdc-demo.png").exists()


@pytest.mark.parametrize("arguments", [["--help"], ["check", ROOT / "specs" / "fork.kdc"]])
def test_light_commands_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "kdc", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numba", "pandas", "sympy", "torch", "matplotlib", "scipy"})
