"""Causal models with hidden causes: write them, prove facts about them, discover them from data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kdc.api.agreement import agree as agree
    from kdc.api.derivation import derive as derive
    from kdc.api.discover import discover as discover
    from kdc.api.effect import effect as effect
    from kdc.api.falsify import falsify as falsify
    from kdc.api.identify import identify as identify
    from kdc.api.latents import latents as latents
    from kdc.api.model import load as load
    from kdc.api.model import parse as parse
    from kdc.api.residuals import residuals as residuals
    from kdc.api.suggest import suggest as suggest
    from kdc.core.errors import InputError as InputError
    from kdc.core.exact.limit import OutOfReach as OutOfReach
    from kdc.core.knowledge import Knowledge as Knowledge
    from kdc.discovery.result import Result as Result
    from kdc.discovery.storage import load_result as load_result

_HOMES = {
    "InputError": "kdc.core.errors",
    "Knowledge": "kdc.core.knowledge",
    "OutOfReach": "kdc.core.exact.limit",
    "Result": "kdc.discovery.result",
    "agree": "kdc.api.agreement",
    "derive": "kdc.api.derivation",
    "discover": "kdc.api.discover",
    "effect": "kdc.api.effect",
    "falsify": "kdc.api.falsify",
    "identify": "kdc.api.identify",
    "latents": "kdc.api.latents",
    "load": "kdc.api.model",
    "load_result": "kdc.discovery.storage",
    "parse": "kdc.api.model",
    "residuals": "kdc.api.residuals",
    "suggest": "kdc.api.suggest",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kdc' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
