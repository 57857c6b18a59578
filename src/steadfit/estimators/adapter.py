"""An estimator whose parameters are a function's options."""

from collections.abc import Collection, Mapping
from dataclasses import field, make_dataclass
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from steadfit.base.frames import as_native
from steadfit.base.options import Options


class Adapter(BaseEstimator):
    """`own` adds parameters with their defaults, and the first may be given by position."""

    def __init__(self, *first: Any, **options: Any) -> None:
        """Each subclass gets its own, which stores every parameter unchecked."""

    def __init_subclass__(
        cls,
        options: type[Options] = Options,
        without: Collection[str] = (),
        own: Mapping[str, Any] | None = None,
    ) -> None:
        defaults = dict(own or {})
        for name, each in getattr(options, "declared", {}).items():
            if name not in without:
                defaults.setdefault(name, each.default)
        parameters = [
            (name, Any, field(default=default, kw_only=place > 0))
            for place, (name, default) in enumerate(defaults.items())
        ]
        if parameters:
            cls.__init__ = vars(make_dataclass(cls.__name__, parameters))["__init__"]  # type: ignore[method-assign]
        super().__init_subclass__()

    def _validated(self, *data: Any, **rules: Any) -> Any:
        """X, or X and y, under scikit-learn's checks, which would drop a mask."""
        return validate_data(self, *map(as_native, data), **rules)
