"""From a table in causal order to its cross-fitted flow."""

from collections.abc import Sequence

import numpy as np
import torch

from kdc.core.arrays import Bools, Floats, Ints
from kdc.core.errors import InputError
from kdc.core.table import Kind, Table
from kdc.geometry.estimated.atlas import Progress, unwatched
from kdc.geometry.estimated.axis import Axis
from kdc.geometry.estimated.comparison import control_index, is_continuous
from kdc.geometry.estimated.flow.model import FOLDS, Flow, Variable, features, folds
from kdc.geometry.estimated.flow.network import TARGET_FREEDOM, Examples, Network
from kdc.geometry.estimated.flow.training import (
    Schedule,
    choose_device,
    log_densities,
    one_thread,
    train,
)
from kdc.geometry.estimated.splines.basis import Design
from kdc.geometry.estimated.splines.chart import Form, fit_chart, fit_location

FEW_PREDECESSORS = 3  # so many are all inputs; among more, a spline fit picks those that matter
SCREENED_ROWS = 5000
LEAST_ROWS = 20  # for one variable in one fold
MOST_STATES = 20  # the commonest states of a categorical input that get an indicator
OWN_FLOW = 3.0  # the held-out log likelihood that a regime must gain to differ from the control


@one_thread()
def fit_flow(
    table: Table,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress = unwatched,
    inputs: Sequence[Sequence[int]] | None = None,
) -> Flow:
    """`inputs` are each variable's admissible predecessors."""
    place, control = choose_device(device), control_index(table)
    table = table.take(np.random.default_rng(seed).permutation(len(table.values)))
    variables = tuple(
        _describe(table, at, None if inputs is None else inputs[at])
        for at in range(len(table.names))
    )
    flowing = [at for at, variable in enumerate(variables) if variable.as_response]
    if not flowing:
        raise InputError("The flow engine needs a continuous variable. Use the spline engine.")
    fold = folds(table.values, seed)
    parts = [
        [_slot(table.take(fold == each), variables, at) for at in flowing] for each in range(FOLDS)
    ]
    width = 1 + max(len(own) for own, _, _ in parts[0])
    examples = [Examples.of(part, width, place) for part in parts]

    freedom = np.where(table.targeted[:, flowing].T, TARGET_FREEDOM, 1.0)
    freedom[:, control] = 0
    free = torch.tensor(freedom[:, None], dtype=torch.float, device=place)
    generator, networks = torch.Generator().manual_seed(seed), []
    for number, (held_out, seen) in enumerate(zip(examples, reversed(examples), strict=True), 1):
        start, name = Network.start(seen, free, generator), f"training flow {number} of {FOLDS}"
        plan = schedule(len(flowing), len(seen))
        networks.append(train(start, seen, held_out, plan, generator, progress, name))
    return Flow(variables, table.experiments, control, _shrunk(networks, examples), seed)


def schedule(slots: int, rows: int) -> Schedule:
    """More rows deserve a closer fit. With few slots a step is all overhead, so batches grow."""
    steps = int(np.clip(8 * np.sqrt(rows), 200, 1200))
    return Schedule(steps, batch=int(np.clip(2048 // slots, 128, 512)))


def _describe(table: Table, variable: int, inputs: Sequence[int] | None) -> Variable:
    values = table.values[:, variable]
    seen = ~np.isnan(values)
    as_input: Axis | tuple[float, ...] = Axis.fit(values[seen] if seen.any() else np.zeros(1))
    if table.columns[variable].kind == Kind.CATEGORICAL:
        states, counts = np.unique(values[seen], return_counts=True)
        as_input = tuple(states[np.argsort(-counts)[1:MOST_STATES]].tolist())
    held = [np.unique(values[seen & (table.regime == at)]) for at in range(len(table.experiments))]
    points = tuple(float(each[0]) if len(each) == 1 else None for each in held)
    name, usual = table.names[variable], seen & ~table.targeted[table.regime, variable]
    if not is_continuous(table, variable):
        return Variable(name, as_input, None, (), points, table.columns[variable].levels)
    if inputs is None:
        inputs = _relevant(table, variable, usual, seen)
    axis = Axis.affine(values[seen])
    if isinstance(as_input, Axis) and as_input.knee and usual.any():
        axis, _ = fit_location(*_regression(table, variable, inputs, usual))
    return Variable(name, as_input, axis, tuple(inputs), points)


def _regression(
    table: Table, variable: int, inputs: Sequence[int], rows: Bools
) -> tuple[Floats, Design]:
    values = table.values[rows][:SCREENED_ROWS]
    kinds = [table.columns[each].kind for each in inputs]
    categorical = [at for at, kind in enumerate(kinds) if kind == Kind.CATEGORICAL]
    return values[:, variable], Design.fit(values[:, list(inputs)], categorical)


def _relevant(table: Table, variable: int, usual: Bools, seen: Bools) -> list[int]:
    """The predecessors that matter in the regimes that target the variable, or in the others."""
    earlier = range(variable)
    if variable <= FEW_PREDECESSORS:
        return list(earlier)
    charts = [
        fit_chart(*_regression(table, variable, earlier, rows), Form(shape=False))
        for rows in (usual, seen & ~usual)
        if rows.sum() >= LEAST_ROWS and np.ptp(table.values[rows, variable])
    ]
    return sorted({each for chart in charts for each in chart.inputs})


def _slot(table: Table, variables: Sequence[Variable], at: int) -> tuple[Floats, Floats, Ints]:
    variable = variables[at]
    assert variable.as_response
    own = features(variables, variable.inputs, torch.tensor(table.values)).numpy()
    response = variable.as_response(table.values[:, at])
    varies = np.array([point is None for point in variable.points])
    rows = varies[table.regime] & ~np.isnan(own.sum(axis=0) + response)
    if rows.sum() < LEAST_ROWS:
        raise InputError(
            f"Too few rows have {variable.name} and its inputs: the flow engine needs about "
            f"{3 * LEAST_ROWS}. Use the spline engine."
        )
    return own[:, rows], response[rows], table.regime[rows]


def _shrunk(networks: list[Network], held_out: list[Examples]) -> tuple[Network, ...]:
    """Outside its targets, a regime keeps a flow of its own only if held-out rows prefer it."""
    freedom, targets_only = networks[0].freedom, networks[0].invariant().freedom
    gains = torch.zeros_like(freedom[:, 0])
    for network, examples in zip(networks, held_out, strict=True):
        shared = log_densities(network.invariant(), examples)
        gains.scatter_add_(1, examples.regime, log_densities(network, examples) - shared)
    kept = torch.where(gains[:, None] > OWN_FLOW, freedom, targets_only)
    return tuple(network._replace(freedom=kept) for network in networks)
