"""The engines by name."""

from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec

from kdc.core.errors import InputError, unknown
from kdc.core.table import Table
from kdc.geometry.estimated.atlas import Atlas, Progress, unwatched
from kdc.geometry.estimated.splines.atlas import SplineAtlas
from kdc.geometry.estimated.splines.chart import FLEXIBLE, GAUSSIAN

FORMS = {"spline": FLEXIBLE, "gaussian": GAUSSIAN}
ENGINES = (*FORMS, "flow")


def require_torch() -> None:
    if find_spec("torch") is None:
        raise InputError("The flow engine needs torch. Install it with: pip install 'kdc[flow]'")


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise unknown("engine", engine, ENGINES)
    if engine not in FORMS:
        require_torch()


def fit_atlas(
    table: Table,
    order: Sequence[str],
    engine: str = "spline",
    seed: int = 0,
    device: str = "cpu",
    progress: Progress = unwatched,
) -> Atlas:
    """The charts of the variables in `order`. Only the flow engine draws at random."""
    check_engine(engine)
    for name, count in Counter(order).items():
        if count > 1:
            raise InputError(f"The order names {name!r} {count} times.")
    if engine in FORMS:
        return SplineAtlas(table.select(order), FORMS[engine])
    from kdc.geometry.estimated.flow.atlas import FlowAtlas
    from kdc.geometry.estimated.flow.fitting import fit_flow

    return FlowAtlas(table, fit_flow(table.select(order), seed, device, progress))
