"""The one decorator that compiles kernels.

Kernels are serial and release the GIL; `blocks.Pool` runs them side by side. numba's own
`parallel=True` aborts under threads or after a fork, depending on its threading layer.
"""

import contextlib
import functools
import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

# Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "nsz", "arcp"}
_COMPILED = (Dispatcher, _Intrinsic)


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
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in every process
        kernel._cache = _CalleeAwareCache(function)
    return kernel


class _CalleeAwareCache(FunctionCache):
    """numba watches only a kernel's own file; this also watches those of the kernels it calls."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple:
        sources = sorted({callee.__code__.co_filename for callee in _reachable(self._py_func)})
        return (*super()._index_key(sig, codegen), *map(_digest, sources))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            compiled = super().load_overload(sig, target_context)
        except Exception:  # damaged, or left by a release whose classes had other names
            compiled = None
            with contextlib.suppress(OSError):
                self.flush()
        if compiled is None:
            _announce_compiling()
        return compiled


def _reachable(function: Callable) -> set[Callable]:
    """The function and every kernel that it calls, by name or as `module.name`, at any depth."""
    found, pending = set(), [function]
    while pending:
        current = pending.pop()
        if current in found:
            continue
        found.add(current)
        names = _names(current.__code__)
        values = [current.__globals__.get(name) for name in names]
        modules = [vars(value) for value in values if isinstance(value, type(sys))]
        values += [module.get(name) for module in modules for name in names]
        pending += [inspect.unwrap(value) for value in values if isinstance(value, _COMPILED)]
    return found


def _names(code: CodeType) -> set[str]:
    nested = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*nested)


@functools.cache
def _digest(source: str) -> str:
    return hashlib.sha256(Path(source).read_bytes()).hexdigest()


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("steadfit").warning("Compiling for this machine; later runs skip this.")
