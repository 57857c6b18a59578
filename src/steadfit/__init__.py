"""Statistics for data on which ordinary least squares fails.

The public names are imported on first use, so that `import steadfit` and `steadfit --help` are
quick.
"""

import importlib
from typing import Any

from steadfit.base.version import VERSION as __version__

_HOMES = {
    "InputError": "base.errors",
    "ConvergenceWarning": "base.errors",
    "screen": "screening.api",
    "classify": "screening.classifier.api",
    "least_squares": "regression.linear.least_squares",
    "ridge": "regression.linear.ridge",
    "lp_regression": "regression.linear.lp",
    "collinearity": "regression.linear.collinearity",
    "risk": "regression.linear.risk",
    "oracle": "regression.linear.risk",
    "minimax": "regression.linear.minimax",
    "bayes_regression": "regression.linear.ridge",
    "ridge_risk": "regression.linear.risk",
    "worst_case_risk": "regression.linear.risk",
    "maximin_risk": "regression.linear.risk",
    "compare_estimators": "regression.linear.compare",
    "shrink_mean": "regression.linear.means",
    "james_stein": "regression.linear.means",
    "shrink_variance": "regression.linear.means",
    "quantile_regression": "regression.quantile.api",
    "path_model": "pathmodel.api",
    "vitals": "sensors.api",
    "read_table": "io.table",
    "read_dataset": "io.dataset",
    "save": "saved.file",
    "load": "saved.file",
    "plot": "report.plot",
    "write_report": "report.write",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'steadfit' has no attribute '{name}'")
    return getattr(importlib.import_module(f"steadfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
