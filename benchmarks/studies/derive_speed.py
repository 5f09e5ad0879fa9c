"""The wall time of the whole `kdc derive` command, from starting Python to the last line."""

from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.publish import publish
from benchmarks.timing import process
from kdc.testing import generate

REPEATS = 3


def linear(variables: int, latents: int, brood: int, parents: int, symbolic: bool) -> str:
    """Each coefficient and each shift is a parameter of its own, or else a two-digit decimal."""
    draw, declared = Random(0), []

    def number() -> str:
        value = f"{draw.uniform(0.3, 1.2):.2f}"
        if not symbolic:
            return value
        declared.append(f"param c{len(declared)}: Real = {value}")
        return f"c{len(declared) - 1}"

    broods = [draw.sample(range(variables), brood) for _ in range(latents)]
    lines = [f"latent L{j}: Real ~ Normal(0, 1)" for j in range(latents)]
    for i in range(variables):
        causes = [f"X{j}" for j in draw.sample(range(i), min(i, parents))]
        causes += [f"L{j}" for j in range(latents) if i in broods[j]]
        mean = " + ".join(f"{number()} * {cause}" for cause in causes)
        lines.append(f"X{i}: Real ~ Normal({mean or 0}, 1)")
    lines += [f"regime on_X{i} = shift X{i} by {number()}" for i in range(variables)]
    return "\n".join(["model Linear {", *declared, *lines, "}"])


CASES = {
    "5 variables, 2 latents on 3 each, linear, all symbolic": linear(5, 2, 3, 2, symbolic=True),
    "5 variables, 1 latent on all, linear, all symbolic": linear(5, 1, 5, 2, symbolic=True),
    "50 variables, 10 latents on 3 each, linear": linear(50, 10, 3, 2, symbolic=False),
    "50 variables, 10 latents on 8 each, linear": linear(50, 10, 8, 2, symbolic=False),
    "`kdc generate --variables 50 --latents 10`": str(generate(0, variables=50, latents=10)),
}


def main() -> None:
    rows = []
    with TemporaryDirectory() as folder:
        spec = Path(folder) / "model.kdc"
        for name, text in CASES.items():
            spec.write_text(text, encoding="utf-8")
            rows.append([name, f"{median(process('derive', spec)[0] for _ in range(REPEATS)):.1f}"])
    publish("derive-speed", ["Model, with a regime for each variable", "Seconds"], rows)
