"""The flow of each variable's mechanism, with only the inputs that its field depends on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from kdc.core.arrays import Floats, Ints
from kdc.discovery.skfm.inputs import Inputs, Role, Source
from kdc.discovery.skfm.pruning import prune
from kdc.geometry.estimated.flow.fitting import schedule
from kdc.geometry.estimated.flow.network import Examples, Network
from kdc.geometry.estimated.flow.training import laws, train

HELD_OUT = 0.1  # the share of the rows on which training is stopped
LEAST_ROWS = 50
PRICE = 2.5  # of an input, in nats for each factor of e in the rows: BIC for five coefficients
FAINTEST = 0.003  # nats a row. With very many rows, any slight misfit would be an edge.
EXPERIMENTAL = 3.0  # what a row counts for, in weighing an input that its regime targets
SEARCHES = 2  # for inputs that the screen left out


@dataclass(frozen=True, eq=False)
class Mechanism:
    """Its arrays have an entry for each row of the table: NaN where the flow does not apply."""

    gains: dict[Source, float]
    """For every input that was tried, the log likelihood that the flow loses without it."""
    kept: list[Source]
    chart: Floats
    """Given every kept input."""
    noise: Floats
    """The chart given the parents, as if each partner's noise were 0."""
    disturbance: Floats
    """The variable less what its parents make of it, in the units of its axis."""

    @property
    def parents(self) -> list[int]:
        return sorted({each.variable for each in self.kept if each.role is Role.VALUE})

    @property
    def partners(self) -> set[int]:
        return {each.variable for each in self.kept if each.role is not Role.VALUE}

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.chart)))

    def gain(self, variable: int, *roles: Role) -> float:
        own = (
            gain for at, gain in self.gains.items() if at.variable == variable and at.role in roles
        )
        return max(own, default=0.0)


class _Task(NamedTuple):
    variable: int
    sources: list[Source]
    rows: Ints


def mechanisms(inputs: Inputs) -> dict[int, Mechanism]:
    """Of each continuous variable that has enough rows."""
    outline, problem = inputs.outline, inputs.outline.bridge.problem
    shuffled = problem.generator().permutation(len(outline.atlas.table.values))
    generator = torch.Generator().manual_seed(problem.settings.seed)
    tried = {variable: set(outline.candidates(variable)) for variable in outline.atlas.flow.flowing}
    pending = {variable: inputs.of(variable, own) for variable, own in tried.items()}
    found: dict[int, Mechanism] = {}
    for search in reversed(range(SEARCHES + 1)):
        tasks = [_Task(*each, inputs.usable_rows(*each, shuffled)) for each in pending.items()]
        if not (tasks := [task for task in tasks if len(task.rows) >= LEAST_ROWS]):
            break
        pending = {}
        for (variable, _, rows), fitted in zip(tasks, _fit(tasks, inputs, generator), strict=True):
            if variable in found:
                fitted.gains.update(found[variable].gains | fitted.gains)
            found[variable] = fitted
            if search and not problem.budget.exhausted:
                new = inputs.nominees(variable, fitted.chart, tried[variable], _price(rows))
                tried[variable] |= {*new}
                if offered := inputs.of(variable, new):
                    pending[variable] = fitted.kept + offered
    return found


def _fit(tasks: list[_Task], inputs: Inputs, generator: torch.Generator) -> Iterator[Mechanism]:
    table, progress = inputs.outline.atlas.table, inputs.outline.bridge.problem.budget.spent
    spared = [np.split(task.rows, [int(HELD_OUT * len(task.rows))]) for task in tasks]
    held_out, seen = (_examples(tasks, part, inputs) for part in zip(*spared, strict=True))
    network = Network.start(seen, seen.inputs.new_zeros(len(tasks), 1, 0), generator)
    plan = schedule(len(tasks), len(seen))
    network = train(network, seen, held_out, plan, generator, progress, "training the mechanisms")

    everything = _examples(tasks, [task.rows for task in tasks], inputs)
    pruned = prune(network, everything, *_terms(tasks, inputs), generator, progress)
    causal = pruned.network.mask.clone()
    for slot, task in enumerate(tasks):
        hidden = [at for at, each in enumerate(task.sources, 1) if each.role is not Role.VALUE]
        causal[slot, 0, hidden] = 0
    charts, _ = _noises(pruned.network, everything)
    noises, disturbances = _noises(pruned.network._replace(mask=causal), everything)
    for slot, (_, sources, rows) in enumerate(tasks):
        spread = np.full((3, len(table.values)), np.nan)
        spread[:, rows] = [each[slot, : len(rows)] for each in (charts, noises, disturbances)]
        gains = dict(zip(sources, pruned.gains[slot, 1:].tolist(), strict=False))
        kept = [each for at, each in enumerate(sources, start=1) if pruned.kept[slot, at]]
        yield Mechanism(gains, kept, *spread)


def _examples(tasks: list[_Task], chosen: Sequence[Ints], inputs: Inputs) -> Examples:
    table, flow = inputs.outline.atlas.table, inputs.outline.atlas.flow
    slots = [
        (
            np.array([inputs.columns[each][rows] for each in sources]).reshape(-1, len(rows)),
            flow.axis(variable)(table.values[rows, variable]),
            table.regime[rows],
        )
        for (variable, sources, _), rows in zip(tasks, chosen, strict=True)
    ]
    return Examples.of(slots, 1 + max(len(task.sources) for task in tasks), flow.device)


def _price(rows: Ints) -> float:
    return float(max(PRICE * np.log(len(rows)), FAINTEST * len(rows)))


def _terms(tasks: list[_Task], inputs: Inputs) -> tuple[Floats, Floats]:
    """The prices and the emphasis of `prune`. Constants and required arrows are never dropped."""
    targeted, required = inputs.outline.atlas.table.targeted, inputs.outline.known.required
    prices = np.full((len(tasks), 1 + max(len(task.sources) for task in tasks)), -np.inf)
    emphasis = np.ones((*prices.shape, len(targeted)))
    for slot, (variable, sources, rows) in enumerate(tasks):
        for at, (cause, role, _) in enumerate(sources, start=1):
            emphasis[slot, at, targeted[:, cause]] = EXPERIMENTAL
            if not (role is Role.VALUE and required[cause, variable]):
                prices[slot, at] = role.value * _price(rows)
    return prices, emphasis


@torch.no_grad()
def _noises(network: Network, examples: Examples) -> tuple[Floats, Floats]:
    """`[slot, row]`: the chart, and the response less its mean."""
    chunks = [
        torch.stack([law.chart(response)[0], response - law.moments()[0][:, 0]])
        for law, response, _ in laws(network, examples)
    ]
    charts, disturbances = torch.cat(chunks, dim=2).double().cpu().numpy()
    return charts, disturbances
