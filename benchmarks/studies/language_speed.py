"""How long `kdc check` takes as a whole process, on small, large and oversized specs."""

from importlib.resources import files
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.oversized_specs import REFUSED, write
from benchmarks.publish import publish
from benchmarks.timing import process

VARIABLES, REPEATS = 1_000, 5


def seconds(spec: Path, status: int, repeats: int = REPEATS) -> float:
    return median(process("check", spec, statuses=[status])[0] for _ in range(repeats))


def written_out(space: str, mechanism: str, change: str) -> str:
    """Each variable has its own line, two earlier parents and a regime."""
    generator = Random(0)
    lines = [f"X{at}: {space} ~ {mechanism.format(a=0, b=1)}" for at in range(2)]
    for at in range(2, VARIABLES):
        a, b = (f"X{parent}" for parent in generator.sample(range(at), 2))
        lines.append(f"X{at}: {space} ~ {mechanism.format(a=a, b=b)}")
    lines += [f"regime r{at} = {change.format(f'X{at}')}" for at in range(VARIABLES)]
    return "model Large {\n" + "\n".join(lines) + "\n}\n"


SOUND = {
    "fork.kdc, 3 variables": files("kdc.specs").joinpath("fork.kdc").read_text(encoding="utf-8"),
    "1,000 indexed variables": (
        f"model Chain {{ X[0] = 0  X[i in 1..{VARIABLES}] ~ Normal(X[i - 1] / 2, 1) }}"
    ),
    "1,000 real variables and 1,000 regimes, a line each": written_out(
        "Real", "Normal(0.7 * tanh({a}) - {b} / 3, sqrt(1 + {a}^2))", "shift {} by 1"
    ),
    "1,000 yes/no variables and 1,000 regimes, a line each": written_out(
        "Bool", "Bernoulli(0.1 + 0.3 * {a} + 0.5 * {b})", "do {} = true"
    ),
}


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        rows = [(case, seconds(write(folder, text), 0)) for case, text in SOUND.items()]
        refusals = {case: seconds(write(folder, text), 2, 3) for case, (text, _) in REFUSED.items()}
    slowest = max(refusals, key=refusals.__getitem__)
    named = ["nested parentheses", "a tower of powers", "a huge range", "an import cycle"]
    rows += [(f"Refusing {case}", refusals[case]) for case in named]
    rows.append((f"The slowest of {len(refusals)} refusals: {slowest}", refusals[slowest]))
    publish("language-speed", ["Spec", "Seconds"], rows)
