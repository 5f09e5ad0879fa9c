"""Peers for data from experiments. Each returns its edges as [column, marks, column].

`values` are standardised by the control rows, `regime` is 0 in those, and `targets` lists the
columns that each regime targets.
"""

import os
from functools import partial

import numpy as np


def topic(values, regime, targets):
    """It knows nothing of regimes, and does best on the control rows alone."""
    import pandas as pd
    from causalchange import Topic

    frame = pd.DataFrame(values[regime == 0]).rename(columns=str)
    return [[int(a), "-->", int(b)] for a, b in Topic(score_type="gam").fit(frame).graph_.edges()]


def _with_indicators(values, regime, targets):
    """A column for each regime, which has no parents, and points at its targets only if these are
    known. Gives the wider values, and the arrows that are required and forbidden."""
    count, required, forbidden = values.shape[1], [], []
    width = count + len(targets) - 1
    for indicator, hit in enumerate(targets[1:], count):
        required += [(indicator, each) for each in hit]
        forbidden += [(each, indicator) for each in range(width) if each != indicator]
        forbidden += [(indicator, each) for each in range(count) if hit and each not in hit]
    return np.hstack([values, regime[:, None] == np.arange(1, len(targets))]), required, forbidden


def xges(values, regime, targets, penalty):
    import andrey

    wider, required, forbidden = _with_indicators(values, regime, targets)
    knowledge = andrey.Knowledge(required=required, forbidden=forbidden)
    found = andrey.xges(wider, lambda_value=penalty, knowledge=knowledge)
    return [
        [int(a), "-->" if kind == "directed" else "---", int(b)]
        for a, b, kind in found.structure.oriented_edges(index=True)
        if max(a, b) < values.shape[1]
    ]


def boss(values, regime, targets, penalty, latents=False):
    """Tetrad's, or with `latents` its BOSS-FCI. It runs out of memory with required arrows."""
    import pandas as pd
    from tetrad_port import TetradPort

    wider, _, forbidden = _with_indicators(values, regime, targets)
    count, names = values.shape[1], [f"c{number}" for number in range(wider.shape[1])]
    knowledge = {
        "addtemporal": {0: names[count:], 1: names[:count]},
        "forbiddirect": [(names[a], names[b]) for a, b in forbidden],
    }
    search = partial(TetradPort().run_boss_fci, alpha=0.01) if latents else TetradPort().run_boss
    graph, _ = search(
        pd.DataFrame(wider, columns=names), penalty_discount=penalty, knowledge=knowledge
    )
    edges = []
    for first, marks, second, *_ in (str(edge).split() for edge in graph["edges"]):
        a, b = names.index(first), names.index(second)
        if marks in ("<--", "<-o"):
            a, marks, b = b, "-->", a
        if max(a, b) < count:
            edges.append([a, {"o->": "-->", "o-o": "---"}.get(marks, marks), b])
    return edges


def sdcd(values, regime, targets):
    os.environ.update(WANDB_MODE="disabled", WANDB_ERROR_REPORTING="false")
    import pandas as pd
    from sdcd.models import SDCD
    from sdcd.utils import create_intervention_dataset

    frame, model = pd.DataFrame(values), SDCD()
    frame["perturbation_label"] = [",".join(map(str, targets[at])) or "obs" for at in regime]
    model.train(create_intervention_dataset(frame), log_wandb=False)
    arrows = np.argwhere(model.get_adjacency_matrix(threshold=True))
    return [[a, "-->", b] for a, b in arrows.tolist()]
