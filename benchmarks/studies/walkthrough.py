"""Run the commands of docs/walkthrough.md, and put their output on the page."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.publish import DOCS

PAGE = DOCS / "walkthrough.md"
BLOCK = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)
BAD_INPUT = 2


def transcript(block: str, folder: str) -> str:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    lines = []
    for command in re.findall(r"^\$ (.*)", block, re.MULTILINE):
        environment = {**os.environ, "PATH": path}
        run = subprocess.run(
            command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
        )
        if run.returncode >= BAD_INPUT or "Traceback" in run.stderr:
            raise RuntimeError(f"{command}\n{run.stderr}")
        lines.append(f"$ {command}\n{run.stdout}{run.stderr}")
    return "\n".join(lines)


def main() -> None:
    with TemporaryDirectory() as folder:
        for name in ("data.csv", "targets.csv"):
            shutil.copy(Path(os.environ["KDC_DATA"], "chamber_lt", name), folder)
        page = BLOCK.sub(lambda block: transcript(block[0], folder), PAGE.read_text("utf-8"))
        (DOCS / "images").mkdir(exist_ok=True)
        shutil.copy(Path(folder, "tunnel.svg"), DOCS / "images")
    PAGE.write_text(page, "utf-8")
