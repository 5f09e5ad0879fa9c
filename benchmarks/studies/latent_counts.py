"""How often SKFM counts linear, normal latents rightly, and how good their scores are."""

import numpy as np
import pandas as pd

import kdc
from benchmarks.flow_cases import linear_latents
from benchmarks.publish import publish

SEEDS = range(1000, 1005)


def trial(count, seed):
    """The count; and for each true latent, whether its children are exact, and its score's fit."""
    data, loadings, hidden = linear_latents(count, 10 * seed + count)
    found = kdc.latents(data)
    broods = [set(each.children) for each in found.latents.values()]
    exact = [set(loadings.index[loadings[at] != 0]) in broods for at in range(count)]
    closeness = [found.scores.corrwith(pd.Series(each)).abs().max() for each in hidden.T]
    return len(broods), exact, np.nan_to_num(closeness)


def main():
    rows = []
    for count in range(4):
        counts, exact, closeness = zip(*(trial(count, seed) for seed in SEEDS), strict=True)
        rows.append([count, f"{counts.count(count)} of {len(SEEDS)}", None, None])
        if count:
            rows[-1][2:] = f"{np.mean(exact):.0%}", f"{np.mean(closeness):.2f}"
    header = ["Latents", "Count right", "Children exactly right", "Correlation of score and latent"]
    publish("latent-counts", header, rows)
