"""The one way in which the acoustics compiles its inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, but infinities and NaN keep their meaning: the root finder
# relies on them to reject a step.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later processes."""
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST_MATH)
    return cast("Function", compiler(function))
