"""What BRIDGE decided about the data, in sentences."""

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.model import Model
from kdc.discovery.bridge.outline.screen import Screen
from kdc.discovery.bridge.pipeline import Bridge
from kdc.io.tables.spelling import listing


def notes(bridge: Bridge, screen: Screen, model: Model | None) -> list[str]:
    sample, table, said = bridge.sample, bridge.problem.table, []

    def named(chosen: Bools) -> str:
        return listing([sample.names[each] for each in np.flatnonzero(chosen)])

    if sample.logged.any():
        said.append(f"Modelled on logarithms, which fit better: {named(sample.logged)}.")
    if table.control is None:
        said.append("There is no control regime, so each regime is compared with the median one.")
    if drift := bridge.survey.batch[0] / 2:
        said.append(
            f"Most variables shift between regimes, by about {np.sqrt(drift):.2g} standard"
            " deviations, as between batches. Shifts of that size are not taken as effects."
        )
    if bridge.by_activity:
        said.append(
            "Most declared targets keep their level while other mechanisms change. So the regimes"
            " are taken to act on their targets' activity, and what they change to be children."
        )
    sources = bridge.sources(screen.hit)
    for regime in np.flatnonzero((sources != bridge.declared).any(axis=1)):
        each, declared, hit = table.experiments[regime], bridge.declared[regime], sources[regime]
        if (declared & ~hit).any():
            said.append(
                f"{each.label} is said to target {named(declared & ~hit)}, but what it changes is"
                f" the mechanism of {named(hit)}."
            )
        elif declared.any() and (hit & ~declared).any():
            said.append(f"{each.label} also changes the mechanism of {named(hit & ~declared)}.")
    if model is None:
        return said
    if not drift and (drifting := bridge.survey.drifts > 0).any():
        said.append(f"Offsets between regimes are allowed for in {named(drifting)}.")
    if parallel := sorted({own for each in model.mechanisms for own in each.siblings}):
        said.append(
            "Read as parallel effects of manipulated causes, and so as no causes of the other such"
            f" effects: {listing([sample.names[each] for each in parallel])}."
        )
    if sample.incomplete.any():
        rows = [each.rows for each in model.mechanisms]
        said.append(
            "Each mechanism was fitted on the rows where the variable and its candidate causes are"
            f" present: {min(rows):,} to {max(rows):,} rows."
        )
    return said
