"""A generated model, with its truth and its data."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from kdc.core.display import Displayed
from kdc.core.graph.mixed import MixedGraph
from kdc.core.graph.projection import visible_graph
from kdc.core.model.models import Model
from kdc.dsl import unparse
from kdc.testing.generator import Shape, ShapeOptions, random_model, seeded

if TYPE_CHECKING:
    import pandas as pd

    from kdc.geometry.exact import Geometry

ROWS = 1000


@dataclass(frozen=True, repr=False)
class Example(Displayed):
    """It prints as a `.kdc` file. `data` are `rows` rows of each regime, drawn with `seed`."""

    model: Model
    rows: int | None = None
    seed: int = 0

    def __str__(self) -> str:
        drawn = f"# Data: kdc sample FILE --rows {self.rows} --seed {self.seed} --out FOLDER\n"
        return (drawn if self.rows else "") + unparse(self.model)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """How Hypothesis and IPython show it."""
        printer.text(f"\n{self}")

    @cached_property
    def truth(self) -> MixedGraph:
        return visible_graph(self.model)

    @property
    def targets(self) -> dict[str, list[str]]:
        return {regime.name: list(regime.targets) for regime in self.model.regimes}

    @cached_property
    def geometry(self) -> "Geometry":
        from kdc.geometry.exact import Geometry

        return Geometry(self.model)

    def sample(self, rows: int, seed: int = 0) -> "pd.DataFrame":
        from kdc.api.sampling import sample_frame

        return sample_frame(self.model, rows, seed)

    @cached_property
    def data(self) -> "pd.DataFrame":
        return self.sample(self.rows or ROWS, self.seed)


def generate(seed: int = 0, **shape: Unpack[ShapeOptions]) -> Example:
    """The same seed and shape give the same model."""
    return Example(random_model(Shape(**shape), seeded(seed)))
