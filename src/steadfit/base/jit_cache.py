"""Compiled kernels on disk. Whatever goes wrong with them, the kernel is compiled again."""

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

from numba.core.caching import FunctionCache


class CalleeAwareCache(FunctionCache):
    """numba watches only a kernel's own file; this also watches those of the kernels it calls."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple:
        sources = sorted({callee.__code__.co_filename for callee in _reachable(self._py_func)})
        return (*super()._index_key(sig, codegen), *map(_digest, sources))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            compiled = super().load_overload(sig, target_context)
        except Exception:  # damaged, or left by a release whose classes had other names
            compiled = None
            with contextlib.suppress(Exception):
                self.flush()
        if compiled is None:
            _announce_compiling()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):  # a full disk, say
            super().save_overload(sig, data)


def _reachable(function: Callable) -> set[Callable]:
    """The function and every kernel that it calls, by name or as `module.name`, at any depth."""
    found, pending = set(), [function]
    while pending:
        current = pending.pop()
        if current in found:
            continue
        found.add(current)
        names = _names(current.__code__)
        values: list[Any] = [current.__globals__.get(name) for name in names]
        modules = [vars(value) for value in values if isinstance(value, type(sys))]
        values += [module.get(name) for module in modules for name in names]
        pending += [inspect.unwrap(value) for value in values if _is_compiled(value)]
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


def _is_compiled(value: object) -> bool:
    return type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__")
