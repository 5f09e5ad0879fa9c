"""Generated models with known answers, for testing a method. The strategies need Hypothesis."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kdc.testing.score import Score, score

if TYPE_CHECKING:
    from kdc.testing.example import Example as Example
    from kdc.testing.example import generate as generate
    from kdc.testing.families import FAMILIES as FAMILIES
    from kdc.testing.families import Family as Family
    from kdc.testing.families import simulate as simulate
    from kdc.testing.strategies import datasets as datasets
    from kdc.testing.strategies import graphs as graphs
    from kdc.testing.strategies import models as models
    from kdc.testing.strategies import regimes as regimes

_HOMES = {
    **dict.fromkeys(("Example", "generate"), "example"),
    **dict.fromkeys(("FAMILIES", "Family", "simulate"), "families"),
    **dict.fromkeys(("datasets", "graphs", "models", "regimes"), "strategies"),
}

__all__ = ["Score", "score"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "families":
        return import_module(f"{__name__}.families")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
