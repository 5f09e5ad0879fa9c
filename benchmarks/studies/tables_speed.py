"""What reading and preparing a table costs, and what that means for a whole-genome screen."""

from dataclasses import replace
from functools import partial
from math import comb
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow

import kdc
from benchmarks.publish import publish
from benchmarks.timing import seconds
from kdc.discovery.prepare import prepare
from kdc.io.tables.dataset import read_dataset
from kdc.testing.families import FAMILIES, Case, simulate

SEED = 700
GENES, CELLS, CONTROL_CELLS = 10_000, 2_000_000, 20_000
BLOCK = 1_000  # the genes of one job, as in the `screen` family
CORES = 32


def ready(data: object, case: Case) -> None:
    prepare(read_dataset(data, {"targets": case.targets}), kdc.Knowledge())


def reading(case: Case, folder: Path, repeats: int, text: bool) -> list[float | None]:
    """From a frame, from Parquet, and from CSV."""
    case.data.to_parquet(folder / "data.parquet", use_dictionary=False)
    if text:
        case.data.to_csv(folder / "data.csv", index=False, float_format="%.6g")
    sources = [case.data, folder / "data.parquet", folder / "data.csv"][: 2 + text]
    times = [seconds(partial(ready, source, case), repeats) for source in sources]
    return times if text else [*times, None]


def split(job_seconds: float, job_rows: int) -> list[list[str]]:
    """Each pair of half-blocks is one job, on the control cells and the cells of its own genes."""
    jobs = comb(2 * GENES // BLOCK, 2)
    rows = CONTROL_CELLS + (CELLS - CONTROL_CELLS) * BLOCK // GENES
    each = job_seconds * rows / job_rows
    return [
        [f"Measured: {BLOCK:,} genes by {job_rows:,} cells", f"{job_seconds:.0f} s"],
        [f"One job of {rows:,} cells, at a cost linear in rows", f"{each:.0f} s"],
        [f"All {jobs} jobs", f"{jobs * each / 3600:.1f} core-hours"],
        [f"The same on {CORES} cores", f"{-(-jobs // CORES) * each / 60:.0f} min"],
    ]


def main(block: int = BLOCK) -> None:
    pyarrow.set_cpu_count(1)
    screen = replace(
        FAMILIES["screen"], variables=block, arrows=3 * block // 2, latents=block // 10
    )
    small, large = simulate(FAMILIES["additive"], SEED), simulate(screen, SEED)
    with TemporaryDirectory() as folder:
        rows = [
            [f"{len(case.truth.nodes):,} by {len(case.data):,}", *reading(case, Path(folder), *how)]
            for case, how in ((small, (20, True)), (large, (1, False)))
        ]
    publish("reading", ["Variables by rows", "Frame (s)", "Parquet (s)", "CSV (s)"], rows)
    kdc.discover(small.data, targets=small.targets)  # compiles the loops
    job = seconds(lambda: kdc.discover(large.data, targets=large.targets))
    publish("genome-screen", ["Step", "Cost"], split(job, len(large.data)))
