"""Runs inside a peer's environment: `worker.py SCRIPT.FUNCTION FOLDER`."""

import json
import sys
from importlib import import_module
from pathlib import Path
from time import perf_counter

import numpy as np

if __name__ == "__main__":
    script, function = sys.argv[1].split(".")
    adapter, folder = getattr(import_module(script), function), Path(sys.argv[2])
    answers = []
    for number, case in enumerate(json.loads((folder / "cases.json").read_text())):
        arrays = dict(np.load(folder / f"{number}.npz"))
        start = perf_counter()
        answer = adapter(**case, **arrays)
        answers.append((answer, perf_counter() - start))
    (folder / "answers.json").write_text(json.dumps(answers))
