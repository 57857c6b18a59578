"""Dataclasses and arrays as strict JSON, and back under the check of their annotations.

Python writes a float with the fewest digits that read back as the same float, so nothing is lost.
JSON has no NaN or infinity: those are the texts "NaN", "Infinity" and "-Infinity".
"""

import contextlib
import dataclasses
import math
import types
import typing
from typing import Any

import numpy as np

from steadfit.base.plain import plain

_NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
_WIDTHS = (8, 16, 32, 64)
CELL_TYPES: dict[str, set[type]] = {
    "bool": {bool},
    **{f"{sign}int{bits}": {int} for sign in ("", "u") for bits in _WIDTHS},
    **{f"float{bits}": {int, float} for bits in _WIDTHS[1:]},
    "str": {str},
    "object": {bool, int, float, str, type(None)},
}


class Malformed(Exception):
    """Part of a saved model is not what the format says. The message names the part."""


def encode(value: Any) -> Any:
    return plain(value, _encode_array, "NaN")


def decode(value: Any, kind: Any, where: str) -> Any:
    """The value as the annotation `kind`. `where` names it for a message."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        faults = []
        for part in sorted(parts, key=lambda part: part is not type(value)):
            try:
                return decode(value, part, where)
            except Malformed as fault:
                faults.append(fault)
        raise next((fault for fault in faults if "wrong type" not in str(fault)), faults[0])
    if kind is Any or kind is type(value):
        return value
    if kind is float and (type(value) is int or (type(value) is str and value in _NOT_FINITE)):
        with contextlib.suppress(OverflowError):
            return float(value)
    if origin is tuple and type(value) is list:
        if parts[-1] is ... and set(map(type, value)) <= {parts[0]}:
            return tuple(value)
        kinds = parts[:1] * len(value) if parts[-1] is ... else parts
        if len(kinds) == len(value):
            pairs = enumerate(zip(value, kinds, strict=True))
            return tuple(decode(each, part, f"{where}[{at}]") for at, (each, part) in pairs)
    if type(value) is dict:
        if origin is dict:
            return {key: decode(each, parts[1], f"{where}.{key}") for key, each in value.items()}
        if np.ndarray in (kind, origin):
            return _decode_array(decode(value, _Array, where), where)
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            return _decode_fields(value, kind, where)
    raise Malformed(f"'{where}' has the wrong type")


def _decode_fields(value: dict, kind: type, where: str) -> Any:
    hints, lead = typing.get_type_hints(kind), f"{where}." if where else ""
    names = [each.name for each in dataclasses.fields(kind)]
    if lacking := [name for name in names if name not in value]:
        raise Malformed(f"'{lead}{lacking[0]}' is missing")
    if unknown := [name for name in value if name not in names]:
        raise Malformed(f"'{lead}{unknown[0]}' is not part of the format")
    return kind(**{name: decode(value[name], hints[name], lead + name) for name in names})


@dataclasses.dataclass(frozen=True)
class _Array:
    dtype: str
    shape: tuple[int, ...]
    order: str  # kept because a matrix product's last digit may depend on it
    values: list


def _encode_array(array: Any) -> dict[str, Any]:
    if not isinstance(array, np.ndarray):
        raise Malformed(f"a value of type {type(array).__name__}, {array!r}, has no JSON form")
    dtype = "str" if array.dtype.kind == "U" else array.dtype.name
    if dtype not in CELL_TYPES:
        raise Malformed(f"an array of {dtype} has no JSON form")
    order: Any = "F" if array.ndim > 1 and array.strides[0] < array.strides[-1] else "C"
    values = array.ravel(order).tolist()
    if dtype == "object" or (array.dtype.kind == "f" and not np.isfinite(array).all()):
        values = encode(values)
    return {"dtype": dtype, "shape": list(array.shape), "order": order, "values": values}


def _decode_array(saved: _Array, where: str) -> np.ndarray:
    if saved.dtype not in CELL_TYPES or saved.order not in ("C", "F"):
        raise Malformed(f"'{where}' has an unknown dtype or order")
    values = saved.values
    if saved.dtype.startswith("float") and str in set(map(type, values)):
        values = [_NOT_FINITE.get(each, each) if type(each) is str else each for each in values]
    if not set(map(type, values)) <= CELL_TYPES[saved.dtype]:
        raise Malformed(f"'{where}' holds a value that is no {saved.dtype}")
    if min(saved.shape, default=0) < 0 or math.prod(saved.shape) != len(values):
        raise Malformed(f"'{where}' has {len(values):,} values for the shape {list(saved.shape)}")
    try:
        return np.array(values, saved.dtype).reshape(saved.shape, order=saved.order)  # type: ignore[call-overload]
    except (OverflowError, ValueError) as error:
        raise Malformed(f"'{where}' does not fit its dtype and shape") from error
