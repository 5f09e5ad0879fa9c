"""The exact geometry of a model, however the model is given."""

from functools import lru_cache
from pathlib import Path
from typing import Protocol

from kdc.core.errors import InputError
from kdc.core.exact.limit import OutOfReach
from kdc.core.model.models import Model
from kdc.core.model.regimes import CONTROL, Regime
from kdc.geometry.exact import Geometry
from kdc.io.files import PathLike


class HasGeometry(Protocol):
    """What `kdc.load` returns, or a generated example."""

    @property
    def geometry(self) -> Geometry: ...


Spec = PathLike | Model | HasGeometry

_shared = lru_cache(maxsize=8)(Geometry)  # the assertions of one model use the same charts


def geometry_of(spec: Spec, model: str | None = None) -> Geometry:
    """`model` picks among the models of a file."""
    if isinstance(spec, Model):
        return _shared(spec)
    if hasattr(spec, "geometry"):
        return spec.geometry
    from kdc.dsl import read

    return Geometry(read(Path(spec)).model(model))


def check_readable(geometry: Geometry) -> None:
    """A report on a model needs at least its equations."""
    try:
        for regime in (Regime(CONTROL), *geometry.model.regimes):
            geometry.law(regime)
    except OutOfReach as obstacle:
        raise InputError(f"Cannot work out {geometry.model.name}: {obstacle}.") from None
