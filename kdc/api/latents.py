"""From data to the hidden causes: how many, what they touch, and their value in each row."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from kdc.api.discover import Progress
from kdc.core.display import Displayed
from kdc.core.knowledge import Knowledge
from kdc.core.text import cell, tabulate
from kdc.discovery.prepare import prepare
from kdc.discovery.problem import Budget, Problem, Settings
from kdc.discovery.result import Latent, Result
from kdc.discovery.run import finish
from kdc.geometry.estimated.engines import require_torch
from kdc.io.tables.dataset import read_dataset
from kdc.io.tables.options import Data, DataOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Latents(Displayed):
    """The hidden causes that SKFM finds, named L1, L2, ..."""

    result: Result
    """SKFM's graph. `details["spectrum"]` has each district's curvature and eigenvalues."""
    scores: pd.DataFrame = field(compare=False)
    """A row for each row of the data, and a column for each hidden cause."""

    @property
    def latents(self) -> dict[str, Latent]:
        return dict(zip(self.scores.columns, self.result.latents, strict=True))

    def to_dict(self) -> dict[str, Any]:
        whole = self.result.to_dict()
        named = zip(self.latents, whole["latents"], strict=True)
        return {
            "latents": [{"name": name, **latent} for name, latent in named],
            "spectrum": whole["details"]["spectrum"],
            "notes": whole["notes"],
        }

    def figure(self) -> "Figure":
        """A scree plot."""
        from kdc.draw.scree import scree_figure

        return scree_figure(
            {
                ", ".join(each["variables"]): (each["eigenvalues"], each["thresholds"])
                for each in self.result.details["spectrum"]
                if each["eigenvalues"]
            }
        )

    def __str__(self) -> str:
        rows = [(name, _children(latent)) for name, latent in self.latents.items()]
        if not rows:
            return "No hidden common cause was found."
        return tabulate(["hidden cause", "children (loading)"], rows)


def _children(latent: Latent) -> str:
    pairs = zip(latent.children, latent.loadings, strict=False)
    return ", ".join([f"{child} ({cell(loading)})" for child, loading in pairs] or latent.children)


def latents(
    data: Data,
    *,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress | None = None,
    **reading: Unpack[DataOptions],
) -> Latents:
    """Count the hidden causes by SKFM, with their children, their loadings and a score a row.

    A score is NaN in a row that has none of the children, or whose regime targets them all.
    """
    require_torch()
    from kdc.discovery.skfm.findings import report
    from kdc.discovery.skfm.pipeline import fit

    dataset = read_dataset(data, reading)
    prepared = prepare(dataset, Knowledge())
    table, settings = prepared.dataset.table, Settings(seed=seed, device=device)
    fitted = fit(Problem(table, prepared.constraints, settings, Budget(report=progress)))
    result = finish(report(fitted), prepared, stopped=False)

    labels = {each.label for each in table.experiments}
    used = np.array([each.label in labels for each in dataset.table.experiments])
    scores = np.full((len(dataset.table.values), len(result.latents)), np.nan)
    if fitted.districts:
        scores[used[dataset.table.regime]] = np.hstack([each.scores for each in fitted.districts])
    names = [f"L{number}" for number, _ in enumerate(result.latents, start=1)]
    recorded = replace(result, settings={"method": "skfm", "seed": seed, **result.settings})
    return Latents(recorded, pd.DataFrame(scores, columns=names))
