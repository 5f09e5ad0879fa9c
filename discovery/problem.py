"""What every discovery method is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from time import monotonic

import numpy as np

from kdc.core.errors import InputError
from kdc.core.knowledge import Constraints
from kdc.core.table import Table


@dataclass
class Budget:
    """Time for a search. Methods call `spent` between steps, and return what they have once true.

    The caller then reads `exhausted` to label the result partial. Ctrl-C sets it too.
    """

    deadline: float = inf
    report: Callable[[str, float | None], None] | None = None
    exhausted: bool = False

    def spent(self, step: str, done: float | None = None) -> bool:
        """Report the step under way and the share of it that is done; say whether to stop."""
        if self.report:
            self.report(step, done)
        self.exhausted = self.exhausted or monotonic() > self.deadline
        return self.exhausted


@dataclass(frozen=True)
class Settings:
    """The user's choices. None leaves the choice to the method."""

    alpha: float | None = None
    seed: int = 0
    engine: str | None = None
    test: str | None = None
    context: str | None = None
    groups: tuple[tuple[str, ...], ...] = ()
    lags: int = 0
    device: str = "cpu"
    screen_only: bool = False

    def only(self, *takes: str) -> None:
        """Refuse the optional settings that a method has no use for."""
        for name in ("test", "engine", "context", "groups", "lags"):
            if getattr(self, name) and name not in takes:
                raise InputError(f"This method has no use for {name}. Leave that option out.")


@dataclass(frozen=True, eq=False)
class Problem:
    """A table without constant or redundant columns, and the knowledge that binds its graph."""

    table: Table
    constraints: Constraints
    settings: Settings = Settings()
    budget: Budget = field(default_factory=Budget)

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.settings.seed)
