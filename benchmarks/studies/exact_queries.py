"""Exact queries on published Bayesian networks, beside pgmpy's floating-point answers."""

import os
from pathlib import Path
from random import Random

import kdc
from benchmarks import peers
from benchmarks.publish import publish
from kdc.dsl import import_file

NETWORKS = ("asia", "child", "insurance", "alarm")
QUERIES = 50
SEED = 7


def questions(model):
    """Up to two interventions and four observations. The values of one sampled row are possible."""
    random, spaces = Random(SEED), {each.name: each.space for each in model.core.variables}
    for row in model.sample(QUERIES, SEED).to_dict("records"):
        outcome, *others = random.sample(model.variables, 7)
        done, seen = others[: random.randint(0, 2)], others[2 : 2 + random.randint(0, 4)]
        yield {
            "outcome": outcome,
            "state": random.choice(spaces[outcome].states),
            "done": {name: row[name] for name in done},
            "seen": {name: row[name] for name in seen},
        }


def text(outcome, state, done, seen):
    items = [f"do `{name}` = `{value}`" for name, value in done.items()]
    items += [f"`{name}` = `{value}`" for name, value in seen.items()]
    return f"P(`{outcome}` = `{state}`{' | ' * bool(items)}{', '.join(items)})"


def main():
    if "KDC_DATA" not in os.environ:
        return print("exact_queries is skipped: KDC_DATA does not name a folder of networks.")
    rows = []
    for name in NETWORKS:
        path = Path(os.environ["KDC_DATA"], "bif", f"{name}.bif")
        model = kdc.parse(import_file(path).text)
        asked = list(questions(model))
        cases = [{"path": str(path), **each} for each in asked]
        theirs = [answer for answer, _ in peers.call("pgmpy", "queries.probability", cases)]
        ours = [model.value(text(**each)) for each in asked]
        gap = max(abs(a - b) for a, b in zip(ours, theirs, strict=True))
        rows.append([name, len(model.variables), len(asked), f"{gap:.0e}"])
    return publish("exact_queries", ["network", "variables", "queries", "largest difference"], rows)
