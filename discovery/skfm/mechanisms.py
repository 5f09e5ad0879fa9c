"""The flow of each variable's mechanism, given the values and the noises of its candidates.

An intervention on a candidate moves its value and takes away its noise. So a flow that follows the
value has an arrow, and one that follows the noise has a hidden cause in common.
"""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
import torch

from kdc.core.arrays import Floats, Ints
from kdc.discovery.problem import Problem
from kdc.discovery.skfm.outline import Outline
from kdc.discovery.skfm.pruning import Pruning, prune
from kdc.geometry.estimated.flow.atlas import FlowAtlas
from kdc.geometry.estimated.flow.fitting import schedule
from kdc.geometry.estimated.flow.network import Examples, Network
from kdc.geometry.estimated.flow.training import laws, train

HELD_OUT = 0.1  # the share of the rows on which training is stopped
WILDEST_NOISE = 4.0
PRICE = 2.5  # of an input, in nats for each factor of e in the rows: BIC for five coefficients
EXPERIMENTAL = 3.0
FAINTEST = 0.003  # nats a row. With very many rows, any slight misfit would be an edge.


class Role(Enum):
    """The value is what an input costs, as a multiple of the price. Ties go to the cheapest."""

    VALUE = 1.0
    NOISE = 1.2
    ECHO = 1.4
    """The noise, in the regimes that target its variable and may leave its causes in place."""


class Source(NamedTuple):
    variable: int
    role: Role


@dataclass(frozen=True, eq=False)
class Mechanism:
    gains: dict[Source, float]
    """For every input, the log likelihood that the flow loses without it."""
    kept: list[Source]
    rows: int
    disturbance: Floats
    """The variable less what its parents make of it; NaN where a regime targets it."""

    @property
    def parents(self) -> list[int]:
        return [variable for variable, role in self.kept if role is Role.VALUE]

    @property
    def partners(self) -> set[int]:
        return {variable for variable, role in self.kept if role is not Role.VALUE}


def mechanisms(problem: Problem, outline: Outline, atlas: FlowAtlas) -> list[Mechanism]:
    table, flow, device = atlas.table, atlas.flow, atlas.flow.networks[0].mask.device
    columns = _columns(outline, atlas)
    sources = [
        [each for each in columns if _admissible(each, variable, outline)]
        for variable in range(len(table.names))
    ]
    shuffled = problem.generator().permutation(len(table.values))
    rows = [shuffled[~hit[table.regime[shuffled]]] for hit in table.targeted.T]
    width = 1 + max(map(len, sources))

    def examples(chosen: list[Ints]) -> Examples:
        slots = [
            (
                np.array([columns[each][own] for each in inputs]).reshape(-1, len(own)),
                flow.axis(variable)(table.values[own, variable]),
                table.regime[own],
            )
            for variable, (inputs, own) in enumerate(zip(sources, chosen, strict=True))
        ]
        return Examples.of(slots, width, device)

    generator, progress = torch.Generator().manual_seed(flow.seed), problem.budget.spent
    spared = [np.split(own, [int(HELD_OUT * len(own))]) for own in rows]
    held_out, seen = (examples(list(part)) for part in zip(*spared, strict=True))
    network = Network.start(seen, seen.inputs.new_zeros(len(rows), 1, 0), generator)
    plan = schedule(len(rows), len(seen))
    network = train(network, seen, held_out, plan, generator, progress, "Training the mechanisms")

    everything = examples(rows)
    emphasis = torch.ones(len(rows), width, len(table.experiments), device=device)
    for variable, inputs in enumerate(sources):
        for at, (cause, _) in enumerate(inputs, start=1):
            emphasis[variable, at, table.targeted[:, cause]] = EXPERIMENTAL
    prices = _prices(sources, rows, outline)
    pruned = prune(network, everything, prices, emphasis, generator, progress)
    disturbances = _disturbances(pruned, everything, sources)
    found = []
    for variable, (inputs, own) in enumerate(zip(sources, rows, strict=True)):
        disturbance = np.full(len(table.values), np.nan)
        disturbance[own] = disturbances[variable, : len(own)]
        gains = dict(zip(inputs, pruned.gains[variable, 1:].tolist(), strict=False))
        kept = [each for at, each in enumerate(inputs, start=1) if pruned.kept[variable, at]]
        found.append(Mechanism(gains, kept, len(own), disturbance))
    return found


def _columns(outline: Outline, atlas: FlowAtlas) -> dict[Source, Floats]:
    table, columns = atlas.table, {}
    noises = np.nan_to_num(atlas.noise()).clip(-WILDEST_NOISE, WILDEST_NOISE)
    for at, variable in enumerate(atlas.flow.variables):
        columns[Source(at, Role.VALUE)] = variable.features(torch.tensor(table.values[:, at]))[0].numpy()
        targeted = table.targeted[table.regime, at]
        columns[Source(at, Role.NOISE)] = noises[:, at] * ~targeted
        if (echo := noises[:, at] * (targeted & ~outline.severed[table.regime, at])).any():
            columns[Source(at, Role.ECHO)] = echo
    return columns


def _admissible(source: Source, variable: int, outline: Outline) -> bool:
    if source.variable not in outline.candidates[variable]:
        return False
    allowed = outline.known.allowed[source.variable, variable]
    if source.role is Role.VALUE:
        return bool(allowed)
    twin = allowed and is_own_noise(source.variable, outline)
    return bool(outline.known.confoundable[source.variable, variable] and not twin)


def is_own_noise(variable: int, outline: Outline) -> bool:
    """True of a root that nobody targets. An arrow from it and a hidden cause fit alike."""
    return not outline.candidates[variable] and not outline.table.targeted[:, variable].any()


def _prices(sources: list[list[Source]], rows: list[Ints], outline: Outline) -> Floats:
    """`[variable, input]`. The constant and the required arrows are never dropped."""
    prices = np.full((len(sources), 1 + max(map(len, sources))), -np.inf)
    for variable, (inputs, own) in enumerate(zip(sources, rows, strict=True)):
        price = max(PRICE * np.log(len(own)), FAINTEST * len(own))
        for at, (cause, role) in enumerate(inputs, start=1):
            if not (role is Role.VALUE and outline.known.required[cause, variable]):
                prices[variable, at] = role.value * price
    return prices


@torch.no_grad()
def _disturbances(pruned: Pruning, examples: Examples, sources: list[list[Source]]) -> Floats:
    """`[variable, row]`: the response less the flow's mean when every noise is 0."""
    mask = pruned.network.mask.clone()
    for variable, inputs in enumerate(sources):
        mask[variable, 0, [at for at, (_, role) in enumerate(inputs, 1) if role != Role.VALUE]] = 0
    chunks = [
        response - law.moments()[0][:, 0]
        for law, response, _ in laws(pruned.network._replace(mask=mask), examples)
    ]
    return torch.cat(chunks, dim=1).double().cpu().numpy()
