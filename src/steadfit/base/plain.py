"""Values as strict JSON, which has no NaN or infinity."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any


def plain(value: Any, other: Callable[[Any], Any] = str, nan: str | None = None) -> Any:
    """Infinity becomes text, NaN becomes `nan`, and what JSON has no form for, other(value)."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        if math.isinf(value):
            return "Infinity" if value > 0 else "-Infinity"
        return nan if math.isnan(value) else float(value)
    if isinstance(value, list | tuple):
        kinds = set(map(type, value))
        as_is = kinds <= {int, str} or (kinds == {float} and math.isfinite(sum(value)))
        return list(value) if as_is else [plain(each, other, nan) for each in value]
    if isinstance(value, Mapping):
        return {str(key): plain(each, other, nan) for key, each in value.items()}
    if dataclasses.is_dataclass(value):
        names = (each.name for each in dataclasses.fields(value))
        return {name: plain(getattr(value, name), other, nan) for name in names}
    if type(value).__module__ == "numpy" and not hasattr(value, "__len__"):
        return plain(value.item(), other, nan)
    return other(value)
