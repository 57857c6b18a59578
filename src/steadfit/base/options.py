"""Options, declared once. Checks, `settings`, docstrings, flags and forms are made from them.

Modules of options import nothing heavy, so that `steadfit --help` is quick.
"""

import inspect
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from functools import partial
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

from steadfit.base.checks import checked
from steadfit.base.errors import InputError
from steadfit.base.plain import plain

F = TypeVar("F", bound=Callable)
MOST_RECORDED_CELLS = 100_000


@dataclass(frozen=True)
class Option:
    """`group` is its heading among many. `parse` reads texts for a type that cannot say how."""

    name: str
    kind: Any
    default: Any
    help: str
    group: str | None
    parse: Callable[[list[str]], Any] | None
    bounds: dict[str, float]


def option(
    default: Any, help: str, group: str | None = None, parse: Any = None, **bounds: float
) -> Any:
    """A field of `Options`. Its annotation and `bounds` are those of `checks.checked`."""
    about = {"help": help, "group": group, "parse": parse, "bounds": bounds}
    return field(default=default, metadata=about)


class _Signature:
    """A class's fields as its signature, for `help` and notebooks, made when asked for."""

    def __get__(self, _: object, owner: Any) -> inspect.Signature:
        keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
        defaults = {k: v for k, v in owner._defaults.items() if v is not MISSING}
        empty = inspect.Parameter.empty
        return inspect.Signature(
            [keyword(k, default=defaults.get(k, empty)) for k in owner._defaults]
        )


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Options:
    """A subclass is a frozen dataclass of `option` fields, checked when it is made."""

    declared: ClassVar[dict[str, Option]]
    _defaults: ClassVar[dict[str, Any]] = {}
    __signature__ = _Signature()

    def __init_subclass__(cls) -> None:
        # Methods generated for each class would make every command 15 ms slower to start.
        cls.__doc__ = cls.__doc__ or cls.__name__
        made = fields(dataclass(init=False, repr=False, eq=False, kw_only=True)(cls))  # type: ignore[arg-type]
        cls._defaults = {each.name: each.default for each in made}
        cls.declared = {
            each.name: Option(each.name, each.type, each.default, **each.metadata)
            for each in made
            if each.metadata
        }

    def __init__(self, **given: Any) -> None:
        if unknown := given.keys() - self._defaults.keys():
            raise TypeError(f"{type(self).__name__} has no option '{min(unknown)}'.")
        vars(self).update(self._defaults | given)
        self.__post_init__()

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError(name)

    def __post_init__(self) -> None:
        """A subclass extends this to check options together, and to fill in defaults."""
        values = vars(self)
        for name, each in self.declared.items():
            if values[name] is MISSING:
                raise InputError(f"`{name}` is needed. {each.help}")
            if values[name] is not each.default:
                values[name] = checked(name, values[name], each.kind, **each.bounds)

    def _fill(self, **values: Any) -> None:
        vars(self).update(values)

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> Self:
        """These options among other things, such as a function's `locals()`."""
        return cls(**{name: given[name] for name in cls.declared if name in given})

    def settings(self) -> dict[str, Any]:
        """The keywords that repeat the run, as JSON values."""
        return {name: plain(getattr(self, name), _recorded) for name in self.declared}


def _recorded(array: Any) -> Any:
    """Labelled values by name, and others in order. Of a huge array, only its shape."""
    if not hasattr(array, "shape"):
        return plain(list(array)) if isinstance(array, Iterable) else str(array)
    if math.prod(array.shape) > MOST_RECORDED_CELLS:
        return f"given ({' × '.join(map(str, array.shape))})"
    if hasattr(array, "loc") and type(array.index).__name__ != "RangeIndex":
        return plain(array.T.to_dict())
    import numpy as np

    return plain(np.asarray(array.toarray() if hasattr(array, "toarray") else array).tolist())


def documented(options: type[Options]) -> Callable[[F], F]:
    """End a function's docstring with the help of its options."""

    def decorate(function: F) -> F:
        lines = [f"{name}: {each.help}" for name, each in options.declared.items()]
        wrapped = (textwrap.fill(line, 96, subsequent_indent="    ") for line in lines)
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", *wrapped])
        return function

    return decorate


class Seeded(Options):
    seed: int = option(0, "The seed of anything random.", "Computing", least=0)
