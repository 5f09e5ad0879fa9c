"""The decorator for inner loops. Importing this module imports numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later processes.

    Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    """
    jit = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(Function, jit(function))
