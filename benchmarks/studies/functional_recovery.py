"""Each non-Gaussian or nonlinear method on its own models, and the default without experiments."""

from dataclasses import replace

import numpy as np

import kdc
from benchmarks.functional_models import OWN_MODELS, mean_and_error, simulate
from benchmarks.publish import publish
from kdc.testing import families
from kdc.testing.score import score

FIRST_SEED = 6000
MODELS = 10
BASE = families.FAMILIES["observational"]
VARIANTS = {
    "`observational`": (BASE, 100),
    "no hidden causes": (replace(BASE, latents=0), 20),
    "400 rows": (replace(BASE, control_rows=400), 20),
    "10% of cells blank": (replace(BASE, missing=0.1), 20),
    "exponentiated": (replace(BASE, skewed=True), 20),
    "Student's t noise": (replace(BASE, noises=("student",)), 20),
    "normal noise, no hidden causes": (replace(BASE, noises=("normal",), latents=0), 20),
    "normal noise": (replace(BASE, noises=("normal",)), 20),
    "curves, no hidden causes": (replace(BASE, curves="smooth", latents=0), 20),
    "curves": (replace(BASE, curves="smooth"), 20),
    "curves and interactions": (replace(BASE, curves="smooth", interaction="network"), 20),
    "50 variables, 60 arrows, 8 hidden causes": (
        replace(BASE, variables=50, arrows=60, latents=8),
        5,
    ),
}


def own_rows():
    """A hidden cause shows only faintly in the noise, so those models also get more rows."""
    for method, model in OWN_MODELS.items():
        yield own_row(method, model)
        if model.latents:
            yield own_row(method, replace(model, rows=10 * model.rows))


def own_row(method, model):
    cases = [simulate(model, FIRST_SEED + seed) for seed in range(MODELS)]
    errors = np.array([case.errors(case.discover(method)) for case in cases])
    size, exact = f"{model.variables} x {model.rows:,}", f"{(errors == 0).sum()} of {MODELS}"
    return [f"`{method}`", size, model.arrows + model.latents, mean_and_error(errors), exact]


def default_row(name):
    family, count = VARIANTS[name]
    rows = []
    for seed in range(count):
        case = families.simulate(family, FIRST_SEED + seed)
        result = kdc.discover(case.data)
        sure = {(e.source, e.target) for e, m in result.edges() if m == "-->" and not e.alternative}
        scored = score(case.truth, result)
        rows.append(
            [scored.shd, scored.bidirected_errors, len(sure), len(sure - case.truth.directed)]
        )
    shd, *others = np.transpose(rows)
    return [name, count, mean_and_error(shd), *(f"{each.mean():.1f}" for each in others)]


def main():
    header = ["Family", "Models", "shd", "Wrong `<->`", "Definite arrows", "Of them wrong"]
    publish("observational", header, list(map(default_row, VARIANTS)))
    header = ["Method", "Variables x rows", "True edges", "Errors", "Exact"]
    publish("functional-recovery", header, list(own_rows()))
