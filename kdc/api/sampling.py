"""Simulated experiments: a model's rows in each regime, and the truth to score a method against."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from kdc.core.errors import InputError
from kdc.core.graph.projection import full_graph, surfacing, visible_graph
from kdc.core.model.models import Model
from kdc.core.model.regimes import CONTROL, Regime
from kdc.core.model.spaces import BOOL, Finite, Space
from kdc.core.sampling import sample
from kdc.io.files import PathLike, check_destination, whole_file, write_file
from kdc.io.tables.limits import MAX_CELLS
from kdc.io.tables.spelling import inert

REGIME = "regime"
BATCH = 2**14  # rows: a mechanism's temporary columns then stay in the processor's cache
FILES = ("data.csv", "targets.csv", "truth.json")


def sample_frame(
    model: Model,
    rows: int,
    seed: int = 0,
    *,
    regimes: Sequence[str] = (),
    latents: bool = False,
) -> pd.DataFrame:
    """`rows` rows of each of these regimes, or of `obs` and all the others.

    A regime's rows depend on the seed and on its name, and not on which other regimes are drawn.
    """
    chosen, names = _chosen(model, regimes), list(model.parents if latents else model.visible)
    _check_request(rows, seed, len(chosen), names)
    spaces = {name: model.variable(name).space for name in names}
    columns = {name: _empty((len(chosen), rows), space) for name, space in spaces.items()}
    for position, regime in enumerate(chosen):
        changed = model.under(regime)
        generator = np.random.default_rng([seed, *regime.name.encode()])
        for start in range(0, rows, BATCH):
            batch = sample(changed, min(BATCH, rows - start), generator)
            for name, column in columns.items():
                column[position, start : start + BATCH] = batch[name]
    typed = {name: _typed(column.ravel(), spaces[name]) for name, column in columns.items()}
    labels = pd.Series([regime.name for regime in chosen]).repeat(rows).reset_index(drop=True)
    small = rows <= BATCH  # a copy joins the columns into blocks, which pandas prefers
    return pd.DataFrame(typed | {REGIME: labels}, copy=small)


def _chosen(model: Model, regimes: Sequence[str]) -> list[Regime]:
    names = [regimes] if isinstance(regimes, str) else dict.fromkeys(regimes)
    return list(map(model.regime, names)) or [Regime(CONTROL), *model.regimes]


def _check_request(rows: int, seed: int, regimes: int, names: Sequence[str]) -> None:
    for name, value, least in (("rows", rows, 1), ("seed", seed, 0)):
        if not isinstance(value, int | np.integer) or value < least:
            raise InputError(f"`{name}` must be a whole number from {least} up, not {value!r}.")
    if REGIME in names:
        raise InputError(
            f"The column '{REGIME}' holds the labels, so rename the variable {REGIME}."
        )
    if (cells := int(rows) * regimes * (len(names) + 1)) > MAX_CELLS:
        raise InputError(
            f"That is {cells:,} cells, past the limit of {MAX_CELLS:,}. "
            "Ask for fewer rows, or for some of the regimes."
        )


def _empty(shape: tuple[int, int], space: Space) -> NDArray[Any]:
    kind = bool if space == BOOL else np.int32 if isinstance(space, Finite) else float
    return np.empty(shape, kind)


def _typed(column: NDArray[Any], space: Space) -> Any:
    if isinstance(space, Finite):
        return column if space == BOOL else pd.Categorical.from_codes(column, space.states)
    return column.astype(np.int64) if space.whole and column.max() < 2.0**63 else column


def targets_of(model: Model, regimes: Sequence[str] = ()) -> dict[str, list[str]]:
    return {each.name: list(each.targets) for each in _chosen(model, regimes) if each.targets}


def truth_of(model: Model, regimes: Sequence[str] = (), latents: bool = False) -> dict[str, Any]:
    """The graph of the sampled columns, the visible children of each latent, and the targets."""
    full, hidden = full_graph(model), frozenset(() if latents else model.latents)
    graph = full if latents else visible_graph(model)
    broods = (surfacing(full, hidden, name) for name in full.ordered(hidden))
    return {
        "nodes": list(graph.nodes),
        "directed": sorted(map(list, graph.directed)),
        "bidirected": sorted(map(sorted, graph.bidirected)),
        "latents": [list(full.ordered(brood)) for brood in broods if len(brood) > 1],
        "targets": targets_of(model, regimes),
    }


def write_sample(folder: PathLike, data: pd.DataFrame, truth: Mapping[str, Any]) -> None:
    """The three `FILES`, which `kdc discover` reads as they are."""
    paths = [Path(folder, name) for name in FILES]
    for path in paths:
        check_destination(path)
    hits = truth["targets"].items()
    pairs = [(regime, target) for regime, targets in hits for target in targets]
    _write_csv(paths[0], data)
    _write_csv(paths[1], pd.DataFrame(pairs, columns=[REGIME, "target"], dtype="category"))
    write_file(paths[2], json.dumps(truth, ensure_ascii=False) + "\n")


def _write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Arrow writes numbers many times faster than pandas, but quotes all words or none."""
    words = {
        name: column.astype("category").cat.rename_categories(inert)
        for name, column in frame.select_dtypes(exclude=["number", "bool"]).items()
    }
    plain = all(word.isidentifier() for each in words.values() for word in each.cat.categories)
    table = pa.table({name: words.get(name, column) for name, column in frame.items()})
    options = csv.WriteOptions(include_header=False, quoting_style="none" if plain else "needed")
    with whole_file(path) as draft, draft.open("wb") as file:
        frame.head(0).rename(columns=inert).to_csv(file, index=False, lineterminator="\n")
        csv.write_csv(table, file, options)
