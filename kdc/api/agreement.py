"""Exact residuals beside those estimated from the model's own samples."""

from dataclasses import asdict, dataclass, field, replace
from math import hypot
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from kdc.api.geometry import Spec, check_readable, geometry_of
from kdc.api.residuals import residuals
from kdc.api.sampling import sample_frame
from kdc.core.display import Displayed
from kdc.core.errors import InputError
from kdc.core.model.models import Model
from kdc.core.text import tabulate
from kdc.geometry.estimated.atlas import Estimate
from kdc.geometry.exact import Residual
from kdc.geometry.exact.expectation import STANDARD_ERRORS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROWS = 20_000
FALSE_ALARMS = 0.001  # the chance that a sound estimator fails on any pair of a model
LEAST_LIMIT = 4.0  # standard errors
LADDER = (64, 16, 4)  # the plot also takes these fractions of the rows
FEWEST_ROWS = 100  # on the ladder
REPEATS = 4  # samples at each step of it
VAGUE = 3  # an estimate whose standard error is this many times 1 + R would agree with anything


@dataclass(frozen=True)
class Pair:
    """One residual, twice. `agrees` is None where one side has nothing to compare.

    Where the exact residual is 0, `z` is the normal score of the p-value of the residual test.
    """

    regime: str
    variable: str
    exact: float | None
    estimate: float | None
    stderr: float | None
    p_value: float | None
    z: float | None = None
    agrees: bool | None = None
    note: str = ""


@dataclass(frozen=True, repr=False)
class Agreement(Displayed):
    """A pair agrees if its z-score is within `limit`, which grows with the number of pairs."""

    pairs: tuple[Pair, ...]
    limit: float
    rows: int
    seed: int
    engine: str
    model: Model = field(compare=False)

    @property
    def agrees(self) -> bool:
        return all(pair.agrees is not False for pair in self.pairs)

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        words = {True: "agree", False: "DISAGREE", None: "not compared"}
        header = ["regime", "variable", "exact", "estimate", "stderr", "z", "verdict"]
        rows = [
            (
                *(pair.regime, pair.variable, pair.exact, pair.estimate, pair.stderr),
                None if pair.z is None else f"{pair.z:+.1f}",
                words[pair.agrees] + (pair.note and f" ({pair.note})"),
            )
            for pair in self.pairs
        ]
        verdicts = [pair.agrees for pair in self.pairs if pair.agrees is not None]
        summary = (
            f"{sum(verdicts)} of {len(verdicts)} agree within |z| <= {self.limit:.1f}, "
            f"from {self.rows:,} rows a regime and the {self.engine} engine."
        )
        return f"{tabulate(header, rows)}\n\n{summary}"

    def to_dict(self) -> dict[str, Any]:
        settings = {"rows": self.rows, "seed": self.seed, "engine": self.engine}
        pairs = [asdict(pair) for pair in self.pairs]
        return {
            "agrees": self.agrees,
            "residuals": pairs,
            "limit": self.limit,
            "settings": settings,
        }

    def figure(self) -> "Figure":
        """Estimates against exact values, and error against rows, from fresh smaller samples."""
        from kdc.draw.agreement import agreement_figure

        sizes = [self.rows // share for share in LADDER if self.rows // share >= FEWEST_ROWS]
        sizes = sorted(sizes * REPEATS)
        runs = [
            _estimates(self.model, size, seed, self.engine)
            for seed, size in enumerate(sizes, start=self.seed + 1)
        ]
        curves = {}
        for pair in self.pairs:
            if pair.exact is not None and pair.estimate is not None:
                smaller = [run.get((pair.regime, pair.variable)) for run in runs]
                found = [(each.value, each.stderr) if each else (None, None) for each in smaller]
                values, stderrs = np.array([*found, (pair.estimate, pair.stderr)], dtype=float).T
                curves[f"R({pair.regime}, {pair.variable})"] = (pair.exact, values, stderrs)
        return agreement_figure([*sizes, self.rows], curves)


def agree(
    spec: Spec, model: str | None = None, *, rows: int = ROWS, seed: int = 0, engine: str = "spline"
) -> Agreement:
    """Sample each regime of a model, estimate its residuals, and compare them with the exact."""
    geometry = geometry_of(spec, model).numeric
    if not geometry.model.regimes:
        raise InputError(f"{geometry.model.name} has no regime, so it has no residuals to compare.")
    check_readable(geometry)
    estimates = _estimates(geometry.model, rows, seed, engine)
    pairs = [
        _pair(each, estimates.get((each.regime, each.variable))) for each in geometry.residuals()
    ]
    if not (count := sum(pair.z is not None for pair in pairs)):
        reason = pairs[0].note if pairs else "every regime targets every variable"
        raise InputError(f"No residual of {geometry.model.name} can be compared: {reason}.")
    limit = max(LEAST_LIMIT, -float(ndtri(FALSE_ALARMS / count / 2)))
    judged = (p if p.z is None else replace(p, agrees=abs(p.z) <= limit) for p in pairs)
    return Agreement(tuple(judged), limit, rows, seed, engine, geometry.model)


def _estimates(model: Model, rows: int, seed: int, engine: str) -> dict[tuple[str, str], Estimate]:
    found = residuals(
        sample_frame(model, rows, seed),
        targets={regime.name: list(regime.targets) for regime in model.regimes},
        order=model.visible,
        engine=engine,
        seed=seed,
    )
    return {(each.regime, each.variable): each for each in found.residuals}


def _pair(exact: Residual, estimate: Estimate | None) -> Pair:
    found = estimate or Estimate(exact.regime, exact.variable, note="it is not estimated")
    pair = Pair(exact.regime, exact.variable, exact.value, found.value, found.stderr, found.p_value)
    if exact.closes and found.p_value is not None:
        return replace(pair, z=-float(ndtri(max(found.p_value, 1e-300) / 2)))
    if exact.value is None:
        return replace(pair, note=str(exact))
    if found.value is None or not found.stderr:
        return replace(pair, note=found.note or "it has no standard error")
    if found.stderr > VAGUE * (1 + exact.value):
        return replace(pair, note="its standard error is too large")
    spread = hypot(found.stderr, exact.error / STANDARD_ERRORS)
    return replace(pair, z=(found.value - exact.value) / spread)
