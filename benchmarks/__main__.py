"""Run the named studies, or all of them. A study is a module of `studies` with a `main`."""

import os
import sys
from importlib import import_module
from pathlib import Path

# Every time is for one core, ours and the peers' alike. This must precede importing NumPy.
for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

if __name__ == "__main__":
    studies = sorted(path.stem for path in (Path(__file__).parent / "studies").glob("[a-z]*.py"))
    if set(sys.argv[1:]) - set(studies):
        sys.exit(f"usage: python -m benchmarks [STUDY ...]\nstudies: {', '.join(studies)}")
    for name in sys.argv[1:] or studies:
        import_module(f"benchmarks.studies.{name}").main()
