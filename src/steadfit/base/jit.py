"""The one decorator that compiles kernels.

Kernels are serial and release the GIL; `blocks.Pool` runs them side by side. numba's own
`parallel=True` aborts under threads or after a fork, depending on its threading layer.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "nsz", "arcp"}


def jit(function: Callable | None = None, *, reorder: bool = False, inline: bool = False) -> Any:
    """Compile on first use, and cache on disk where a cache can be written."""
    if function is None:
        return functools.partial(jit, reorder=reorder, inline=inline)
    kernel: Any = numba.njit(
        nogil=True,
        error_model="numpy",
        fastmath=_REORDER if reorder else False,
        inline="always" if inline else "never",
    )(function)
    # With no folder to write to, or if numba's private class has changed, compile in each process.
    with contextlib.suppress(RuntimeError, ImportError, AttributeError, TypeError):
        from steadfit.base.jit_cache import CalleeAwareCache

        kernel._cache = CalleeAwareCache(function)
    return kernel
