"""The discovery methods by name. Each is a function from a `Problem` to a `Result`."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, cast

from kdc.core.errors import unknown

if TYPE_CHECKING:
    from kdc.discovery.problem import Problem
    from kdc.discovery.result import Result

# Each module has a function `discover`, and is imported only when it is asked for.
METHODS = {
    "bridge": "bridge",
    "skfm": "skfm",
    "pc": "constraint.pc",
    "rsl": "constraint.rsl",
    "fci": "constraint.fci",
    "lmarvel": "constraint.lmarvel",
    "cdnod": "constraint.cdnod",
    "lingam": "functional.lingam",
    "parcelingam": "functional.parcelingam",
    "rcd": "functional.rcd",
    "camuv": "functional.camuv",
    "bowfree": "functional.bowfree",
    "anm": "functional.anm",
    "cam": "functional.cam",
    "pnl": "functional.pnl",
    "lsnm": "functional.lsnm",
    "grouplingam": "functional.grouplingam",
    "grouplsnm": "functional.grouplsnm",
    "longitudinal": "functional.longitudinal",
    "mixedlingam": "functional.mixedlingam",
}


def method(name: str) -> "Callable[[Problem], Result]":
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    module = import_module(f"kdc.discovery.{METHODS[name]}")
    return cast("Callable[[Problem], Result]", module.discover)
