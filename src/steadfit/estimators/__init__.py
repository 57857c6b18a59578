"""scikit-learn adapters, with no mathematics of their own."""

import importlib
from typing import Any

_HOMES = {
    "Screener": "screening",
    "ScreenedClassifier": "screening",
    "ad_score": "screening",
    "ks_score": "screening",
    "mv_score": "screening",
    "Ridge": "shrinkage",
    "QuantileRegressor": "quantile",
    "PathModel": "paths",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
