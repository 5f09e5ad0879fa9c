"""Peers for data from experiments. Each returns its edges as [column, marks, column].

`values` are standardised by the control rows, `regime` is 0 in those, and `targets` lists the
columns that each regime targets.
"""

import os
from itertools import permutations

import numpy as np


def topic(values, regime, targets):
    """It knows nothing of regimes, and does best on all rows pooled."""
    import pandas as pd
    from causalchange import Topic

    frame = pd.DataFrame(values).rename(columns=str)
    return [[int(a), "-->", int(b)] for a, b in Topic(score_type="gam").fit(frame).graph_.edges()]


def xges(values, regime, targets, penalty):
    """With an indicator for each regime, which has no parents and points at its targets only."""
    import andrey

    count = values.shape[1]
    required = [(count + at, each) for at, hit in enumerate(targets[1:]) for each in hit]
    pairs = permutations(range(count + len(targets) - 1), 2)
    forbidden = [pair for pair in pairs if max(pair) >= count and pair not in required]
    found = andrey.xges(
        np.hstack([values, regime[:, None] == np.arange(1, len(targets))]),
        lambda_value=penalty,
        knowledge=andrey.Knowledge(required=required, forbidden=forbidden),
    )
    return [
        [int(a), "-->" if kind == "directed" else "---", int(b)]
        for a, b, kind in found.structure.oriented_edges(index=True)
        if max(a, b) < count
    ]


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
