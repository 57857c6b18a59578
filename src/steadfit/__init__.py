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
    "classify": "screening.classify",
    "least_squares": "shrinkage.least_squares",
    "ridge": "shrinkage.ridge",
    "lp_regression": "shrinkage.lp",
    "collinearity": "shrinkage.collinearity",
    "risk": "shrinkage.risk",
    "oracle": "shrinkage.risk",
    "minimax": "shrinkage.minimax",
    "bayes_regression": "shrinkage.ridge",
    "ridge_risk": "shrinkage.risk",
    "worst_case_risk": "shrinkage.risk",
    "maximin_risk": "shrinkage.risk",
    "compare_estimators": "shrinkage.compare",
    "shrink_mean": "shrinkage.means",
    "james_stein": "shrinkage.means",
    "shrink_variance": "shrinkage.means",
    "quantile_regression": "quantile.api",
    "path_model": "pathmodel.api",
    "vitals": "sensors.api",
    "read_table": "io.table",
    "read_dataset": "io.dataset",
    "save": "io.saved",
    "load": "io.saved",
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
