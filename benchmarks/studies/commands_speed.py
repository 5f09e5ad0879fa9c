"""Every command and every method, as a whole process and again in a Python that is already warm."""

from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from io import StringIO
from pathlib import Path
from shlex import split
from tempfile import TemporaryDirectory

import numpy as np

import kdc.cli
from benchmarks.publish import publish
from benchmarks.timing import process, seconds
from kdc.discovery.methods import METHODS
from kdc.testing import FAMILIES, generate, simulate

SEED = 2000
MODELS = ((5, 1), (30, 5))  # variables and latents
TABLES = ((6, 500), (12, 5000))  # variables and rows
DATA = "data.csv --targets targets.csv"
COMMANDS = (
    *(
        "check m.kdc",
        "fmt m.kdc",
        "verify m.kdc",
        "query m.kdc E(X2)",
        "identify m.kdc 'X3 | do X2'",
    ),
    *("derive m.kdc", "draw m.kdc", "import m.dagitty", "generate --variables {variables}"),
    *("sample m.kdc --rows 300 --out .", f"discover {DATA} --out r.json", "explain r.json X1 X2"),
    *(
        "export r.json r.html",
        "suggest r.json",
        f"effect m.kdc {DATA} X2 X3",
        f"falsify m.kdc {DATA}",
    ),
    *(f"residuals {DATA}", f"latents {DATA}", "agree m.kdc --rows 300"),
)
UNAIDED = [name for name in METHODS if name != "skfm"]
INPUTS = {
    "cdnod": "timed.csv --context time",
    "grouplingam": "table.csv --group v0,v1 --group v2,v3",
    "grouplsnm": "table.csv --group v0,v1 --group v2,v3",
    "longitudinal": "table.csv --knowledge waves.kdc",
}


def both(command):
    def warm():
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()), suppress(SystemExit):
            kdc.cli.main(split(command))

    return process(*split(command), statuses=(0, 1))[0], seconds(warm)


def command_times(variables, latents):
    model = generate(
        SEED, variables=variables, latents=latents, interventions="shift", mechanisms="linear"
    )
    text = str(model).rstrip().removesuffix("}") + "  assert identifiable(X1 | do X2)\n}\n"
    Path("m.kdc").write_text(text)
    arrows = "; ".join(f"{cause} -> {effect}" for cause, effect in sorted(model.truth.directed))
    Path("m.dagitty").write_text(f"dag {{ {arrows} }}")
    return [both(each.format(variables=variables)) for each in COMMANDS]


def method_times(variables, rows):
    family = replace(
        FAMILIES["observational"],
        variables=variables,
        arrows=variables,
        latents=1,
        control_rows=rows,
    )
    data = simulate(family, SEED).data.drop(columns="regime")
    data.to_csv("table.csv", index=False)
    data.assign(time=np.arange(rows) * 5 // rows).to_csv("timed.csv", index=False)
    waves = (f"[{', '.join(each)}]" for each in np.array_split(data.columns.tolist(), 2))
    Path("waves.kdc").write_text(f"knowledge Waves {{ tiers {' < '.join(waves)} }}")
    return [both(f"discover --method {name} {INPUTS.get(name, 'table.csv')}") for name in UNAIDED]


def table(name, labels, measure, sizes):
    measure(*sizes[0])  # imports and compiles
    small, large = (measure(*size) for size in sizes)
    rows = [[f"`{label}`", *a, *b] for label, a, b in zip(labels, small, large, strict=True)]
    publish(name, ["", "Small, process", "Small, warm", "Large, process", "Large, warm"], rows)


def main():
    with TemporaryDirectory() as folder, chdir(folder):
        table("commands", [each.split()[0] for each in COMMANDS], command_times, MODELS)
        table("methods", UNAIDED, method_times, TABLES)
