"""The options of a path model, checked once and with their defaults filled in."""

from dataclasses import asdict, dataclass
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np

from steadfit.base.errors import InputError, check_choice
from steadfit.base.missing import Codes, missing_codes
from steadfit.base.seeds import stream
from steadfit.pathmodel.engine import SCHEMES

MOST_LEVELS = 99
MOST_REPLICATES = 100_000


@dataclass(frozen=True, kw_only=True)
class Options:
    """`path_model`'s keywords under the same names. `tau` is () for least squares."""

    tau: tuple[float, ...]
    bootstrap: int
    scheme: str
    smoothing: float | str
    robust: bool
    ratings: tuple[str, ...] | bool | str
    median_outer: bool
    higher_order: str
    consistent: tuple[str, ...] | bool
    ridge: float | str | None
    missing: str
    missing_codes: tuple[float | str, ...]
    check_codes: bool
    interval: str
    confidence: float
    prune: float | None
    group: str | None
    permutations: int | None
    folds: int
    repeats: int
    antecedents: str
    tol: float
    max_iterations: int
    seed: int

    @property
    def codes(self) -> Codes:
        return missing_codes(self.missing_codes)

    def nearest_level(self, tau: float = 0.5) -> int:
        return int(np.abs(np.subtract(self.tau or (tau,), tau)).argmin())

    def settings(self) -> dict[str, Any]:
        plain = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}
        return plain | {"tau": list(self.tau) or None}


def check_options(**given: Any) -> Options:
    taus = _levels(given["tau"])
    defaults = {
        "scheme": "centroid" if taus else "path",
        "tol": 1e-5 if taus else 1e-7,
        "max_iterations": 200 if taus else 300,
    }
    given |= {name: value for name, value in defaults.items() if given[name] is None}
    for name, choices in {
        "scheme": SCHEMES,
        "robust": ("auto", True, False),
        "higher_order": ("auto", "repeated", "two-stage"),
        "missing": ("mean", "listwise"),
        "interval": ("percentile", "bca"),
        "antecedents": ("earliest", "direct"),
    }.items():
        given[name] = given[name].lower() if isinstance(given[name], str) else given[name]
        check_choice(name, given[name], choices)
    for name, least in {"bootstrap": 2, "folds": 2}.items():
        given[name] = _count(name, given[name], least) if given[name] else 0
    for name in ("repeats", "max_iterations", "permutations"):
        given[name] = None if given[name] is None else _count(name, given[name], 1)
    given["tol"] = _number("tol", given["tol"], 0, 1, "between 0 and 1")
    given["confidence"] = _number("confidence", given["confidence"], 0.5, 1, "such as 0.95")
    if given["prune"] is not None:
        given["prune"] = _number("prune", given["prune"], 0, 1, "between 0 and 1, such as 0.4")
    if given["smoothing"] not in ("auto", 0):
        what = "of SDs above 0, or 0, or 'auto'"
        given["smoothing"] = _number("smoothing", given["smoothing"], 0, np.inf, what)
    if given["ridge"] not in (None, "loo", 0):
        given["ridge"] = _number("ridge", given["ridge"], 0, np.inf, "above 0, or 'loo'")
    stream(given["seed"])
    given |= {
        "tau": taus,
        "robust": bool(taus) if given["robust"] == "auto" else bool(given["robust"]),
        "ratings": "auto" if _is_auto(given["ratings"]) else _names(given["ratings"]),
        "consistent": _names(given["consistent"]),
        "ridge": given["ridge"] or None,
        "missing_codes": tuple(chain(*missing_codes(given["missing_codes"]))),
        "seed": int(given["seed"]),
        "median_outer": bool(given["median_outer"]),
        "check_codes": bool(given["check_codes"]),
    }
    options = Options(**given)
    _check_kind(options)
    return options


def _check_kind(options: Options) -> None:
    """Refuse an option that the chosen kind of regression would ignore."""
    if options.tau:
        misplaced = {"consistent": options.consistent, "ridge": options.ridge}
        advice = "is for least squares. Leave it out, or leave out tau"
    else:
        misplaced = {
            "scheme 'quantile'": options.scheme == "quantile",
            "smoothing": options.smoothing not in ("auto", 0),
            "ratings": options.ratings not in ("auto", False),
            "median_outer": options.median_outer,
        }
        advice = "is for quantile fits. Give tau too, such as 0.25,0.5,0.75"
    for name, used in misplaced.items():
        if used:
            raise InputError(f"The option {name} {advice}.")


def _levels(tau: Any) -> tuple[float, ...]:
    if tau is None:
        return ()
    levels = np.ravel(np.asarray(tau, dtype=object))
    what = "between 0 and 1, such as 0.5"
    taus = tuple(sorted({_number("tau", level, 0, 1, what) for level in levels}))
    if not 0 < len(taus) <= MOST_LEVELS:
        raise InputError(f"tau takes 1 to {MOST_LEVELS} levels, or None for least squares.")
    return taus


def _number(name: str, value: Any, above: float, below: float, what: str) -> float:
    if not isinstance(value, Real) or not above < float(value) < below:
        raise InputError(f"{name} must be a number {what}, not {value!r}.")
    return float(value)


def _count(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= MOST_REPLICATES:
        raise InputError(
            f"{name} must be a whole number from {least} to {MOST_REPLICATES:,}, not {value!r}."
        )
    return int(value)


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _names(value: Any) -> tuple[str, ...] | bool:
    """True, False, or some names."""
    if value is None or isinstance(value, bool | np.bool_):
        return bool(value)
    return (value,) if isinstance(value, str) else tuple(map(str, value)) or False
