"""From data to estimated residuals, in one call."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

from kdc.api.discover import Progress, discover
from kdc.core.display import Displayed
from kdc.core.errors import InputError, unknown
from kdc.core.table import Experiment, Table
from kdc.core.text import tabulate
from kdc.discovery.prepare import clean
from kdc.discovery.problem import Budget
from kdc.geometry.estimated.atlas import Atlas, Estimate
from kdc.geometry.estimated.comparison import control_index
from kdc.geometry.estimated.engines import check_engine, fit_atlas
from kdc.geometry.estimated.reweighting import RatioCheck, check_ratio
from kdc.io.files import PathLike, write_file
from kdc.io.tables.dataset import Dataset, read_dataset
from kdc.io.tables.options import Data, DataOptions
from kdc.io.tables.spelling import Names, listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Residuals(Displayed):
    """R(regime, variable) for every regime, at every variable that it does not target."""

    residuals: tuple[Estimate, ...]
    order: tuple[str, ...]
    engine: str
    checks: tuple[RatioCheck, ...]
    notes: tuple[str, ...]
    atlas: Atlas = field(repr=False, compare=False)
    """The fitted charts, density ratios and fields."""

    def get(self, regime: str, variable: str) -> Estimate:
        for estimate in self.residuals:
            if (estimate.regime, estimate.variable) == (regime, variable):
                return estimate
        if regime not in (regimes := [estimate.regime for estimate in self.residuals]):
            raise unknown("regime with residuals:", regime, regimes)
        if variable not in self.order:
            raise unknown("variable", variable, self.order)
        raise InputError(f"{variable} is a target of {regime}, so it has no residual there.")

    def to_dict(self) -> dict[str, Any]:
        return {
            "residuals": [asdict(estimate) for estimate in self.residuals],
            "order": list(self.order),
            "targets": {
                each.label: list(each.targets or ())
                for at, each in enumerate(self.atlas.table.experiments)
                if at != self.atlas.control
            },
            "engine": self.engine,
            "checks": [asdict(check) for check in self.checks],
            "notes": list(self.notes),
        }

    def figure(self) -> "Figure":
        """A heat map."""
        from kdc.draw.heatmap import residual_figure

        return residual_figure(self.residuals)

    def __str__(self) -> str:
        rows = [
            (each.regime, each.variable, each.value, each.stderr, each.p_value, each.note or "")
            for each in self.residuals
        ]
        noted = "note" if any(each.note for each in self.residuals) else ""
        text = tabulate(["regime", "variable", "residual", "stderr", "p-value", noted], rows)
        if not self.checks:
            return text
        checks = [
            (
                each.regime,
                each.verdict,
                _whole(each.effective_rows),
                each.largest_gap,
                each.note or "",
            )
            for each in self.checks
        ]
        header = ["regime", "ratio check", "effective rows", "largest gap", ""]
        return f"{text}\n\n{tabulate(header, checks)}"


def _whole(count: float | None) -> int | None:
    return None if count is None else round(count)


def residuals(
    data: Data,
    *,
    order: Sequence[str] | None = None,
    engine: str = "spline",
    check: bool = False,
    seed: int = 0,
    device: str = "cpu",
    save: PathLike | None = None,
    load: PathLike | None = None,
    progress: Progress | None = None,
    **reading: Unpack[DataOptions],
) -> Residuals:
    """Estimate how far each regime is from closing at each variable, and test that it closes.

    `order` is a causal order of the variables to use. Without it, BRIDGE finds one, as it finds the
    targets of regimes that declare none. `check` adds the check of the density ratios. `save`
    writes the flow engine's fit to a file, and `load` reads it back in place of training.
    """
    engine = "flow" if load else engine.lower()
    check_engine(engine)
    if save and engine != "flow":
        raise InputError("Only the flow engine has a fit to save. Add --engine flow.")
    budget, dataset = Budget(report=progress), read_dataset(data, reading)
    if load:
        atlas: Atlas = _flow_atlas(dataset.table, load, device)
        table = atlas.table
        if order and tuple(order) != table.names:
            raise InputError(f"{load} was fitted in the order {listing(table.names)}.")
    else:
        table, order = _ordered(dataset, order, seed, progress)
        atlas = fit_atlas(table, order, engine, seed, device, budget.spent)
    if save:
        _save(atlas, save)

    estimates: list[Estimate] = []
    total = (~atlas.table.targeted).sum() - len(atlas.table.names)
    for estimate in atlas.residuals():
        estimates.append(estimate)
        budget.spent("estimating residuals", len(estimates) / total)
    labels = [each.label for at, each in enumerate(table.experiments) if at != table.control]
    checks = [check_ratio(atlas, label) for label in labels if check]
    return Residuals(tuple(estimates), atlas.table.names, engine, tuple(checks), table.notes, atlas)


def _flow_atlas(table: Table, path: PathLike, device: str) -> Atlas:
    from kdc.geometry.estimated.flow.atlas import FlowAtlas
    from kdc.geometry.estimated.flow.storage import load_flow

    return FlowAtlas(table, load_flow(path, device))


def _save(atlas: Atlas, path: PathLike) -> None:
    from kdc.geometry.estimated.flow.atlas import FlowAtlas
    from kdc.geometry.estimated.flow.storage import flow_bytes

    assert isinstance(atlas, FlowAtlas)
    write_file(path, flow_bytes(atlas.flow))


def _ordered(
    dataset: Dataset, order: Sequence[str] | None, seed: int, progress: Progress | None
) -> tuple[Table, list[str]]:
    """The table with every regime's targets, and an order of its variables."""
    if len(dataset.table.experiments) < 2:
        raise InputError(
            "Residuals compare regimes, and the data have only one. "
            "Name the column of regime labels with --regime."
        )
    control_index(dataset.table)
    table, notes = (dataset if order else clean(dataset)).table, []
    named = _named(order, dataset) if order else []
    if named and (others := [name for name in table.names if name not in named]):
        notes.append(f"Not in the order, and so treated as hidden: {listing(others)}.")
    undeclared = [each.label for each in table.experiments if each.targets is None]
    if undeclared or not named:
        found = discover(replace(table, notes=()), seed=seed, progress=progress)
        experiments = tuple(
            each
            if each.targets is not None
            else Experiment(each.label, tuple(found.targets.get(each.label, ())))
            for each in table.experiments
        )
        table = replace(table, experiments=experiments)
        if undeclared:
            learned = [
                f"{label}: {'+'.join(found.targets.get(label, ())) or 'none'}"
                for label in undeclared
            ]
            notes.append(f"Targets learned by BRIDGE: {listing(learned)}.")
        if not named:
            named = list(found.details["order"])
            notes.append(f"The order is BRIDGE's: {listing(named)}.")
    return replace(table, notes=(*table.notes, *notes)), named


def _named(order: Sequence[str], dataset: Dataset) -> list[str]:
    if isinstance(order, str):
        raise InputError(f"The order is a list of names, such as ['X', 'Y']; not {order!r}.")
    header = Names(dataset.header)
    named = [header.require(name, "variable in the order:") for name in order]
    for name in named:
        if name in dataset.set_aside:
            raise InputError(f"The order names {name!r}, which is {dataset.set_aside[name]}.")
    return named
