"""Other tools, each in an environment of its own because their pins conflict.

An adapter is a function in a script of this folder. It imports nothing from kdc, takes arrays and
JSON values by keyword, and returns a JSON value.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

HERE = Path(__file__).parent
HOME = HERE.parent.parent / ".peers"
ENVIRONMENTS = {
    "search": "andrey-core==0.10.0 causal-learn==0.1.4.8 numpy==2.4.6 scipy==1.16.3",
    "lingam": "causalchange==0.1.1 lingam==1.13.0 numpy==1.26.4 pandas==3.0.6 scipy==1.13.1",
    "rcd": "rcd==0.2.1 numpy==2.4.6 pandas==2.3.3 scipy==1.17.1",
    "pgmpy": "causal-learn==0.1.4.8 pgmpy==1.1.2 torch==2.13.0",
    "sdcd": "torch==2.13.0 sdcd==0.1.4 wandb==0.15.12 setuptools==80.9.0 numpy==1.26.4"
    " pandas==1.5.3 scipy==1.17.1 scikit-learn",
    "tetrad": "tetrad-port==0.3.1 pandas",
    "y0": "y0==0.2.11",
}
INTERPRETERS = {"tetrad": "python3.12"}


def interpreter(environment: str) -> Path:
    """The environment's Python, installed on first use."""
    folder = HOME / environment
    python, stamp = folder / "bin" / "python", folder / "installed"
    if not stamp.exists():
        base = INTERPRETERS.get(environment, sys.executable)
        subprocess.run([base, "-m", "venv", folder], check=True)
        packages = ENVIRONMENTS[environment].split()
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        stamp.touch()
    return python


def call(environment: str, adapter: str, cases: list[dict[str, Any]]) -> list[tuple[Any, float]]:
    """Run "script.function" on each case in one process; give each answer with its seconds."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for number, case in enumerate(cases):
            arrays = {key: value for key, value in case.items() if isinstance(value, np.ndarray)}
            np.savez(folder / f"{number}.npz", **arrays)
        plain = [
            {key: value for key, value in case.items() if not isinstance(value, np.ndarray)}
            for case in cases
        ]
        (folder / "cases.json").write_text(json.dumps(plain))
        command = [interpreter(environment), HERE / "worker.py", adapter, folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return [tuple(pair) for pair in json.loads((folder / "answers.json").read_text())]
