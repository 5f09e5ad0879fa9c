"""Causal models with hidden causes: write them, prove facts about them, discover them from data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kdc.core.errors import InputError as InputError
    from kdc.core.knowledge import Knowledge as Knowledge
    from kdc.discovery.result import Result as Result

_HOMES = {
    "InputError": "kdc.core.errors",
    "Knowledge": "kdc.core.knowledge",
    "Result": "kdc.discovery.result",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kdc' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
