"""BRIDGE on long and on wide data, and the start-up of the command."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from joblib.externals.loky import get_reusable_executor

import kdc
from benchmarks.publish import publish
from benchmarks.timing import process, seconds
from kdc.testing import FAMILIES, score, simulate

SEED = 2000


def longer(times):
    base = FAMILIES["additive"]
    family = replace(
        base, control_rows=times * base.control_rows, regime_rows=times * base.regime_rows
    )
    cases = [simulate(family, seed) for seed in range(SEED, SEED + 3)]
    took = sum(seconds(partial(kdc.discover, case.data, targets=case.targets), 2) for case in cases)
    return [f"`additive` with {len(cases[0].data):,} rows, in Python", f"{took / len(cases):.3f} s"]


def written(family, path):
    case, targets = simulate(FAMILIES[family], SEED), path.with_name("targets.csv")
    (case.data.to_csv if path.suffix == ".csv" else case.data.to_parquet)(path, index=False)
    pd.Series(case.targets, name="target").explode().to_csv(targets, index_label="regime")
    return case.truth, ["discover", path, "--targets", targets]


def start_up(folder):
    _, discover = written("additive", folder / "data.csv")
    fresh = {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    first, _ = process(*discover, **fresh)
    later, asking = (
        min(process(*each, **fresh)[0] for _ in range(5)) for each in (discover, ["--help"])
    )
    yield ["`kdc --help`", f"{asking:.2f} s"]
    yield ["`kdc discover` on a CSV of 20 variables and 5,000 rows", f"{later:.2f} s"]
    yield ["The same the first time, when it compiles", f"{first:.1f} s"]


def screen(folder):
    # A child's peak memory counts its parent's, so the data are made in another process.
    truth, discover = (
        get_reusable_executor(1).submit(written, "screen", folder / "data.parquet").result()
    )
    get_reusable_executor().shutdown()
    took, peak = process(*discover, "--out", folder / "result.json")
    found = score(truth, kdc.load_result(folder / "result.json"))
    return [
        "`kdc discover` on `screen`: 1,000 variables and 105,000 rows of Parquet",
        f"{took:.0f} s and {peak:.1f} GB, for a directed F1 of {found.f1:.3f}",
    ]


def main():
    with TemporaryDirectory() as folder:
        rows = [*start_up(Path(folder)), screen(Path(folder))]
    publish("scale", ["Run", "Cost"], [*rows, *map(longer, (1, 10, 100))])
