"""Regressions for scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.features import Features
from steadfit.base.frames import as_native
from steadfit.estimators.adapter import Adapter
from steadfit.regression.linear.ridge import ridge
from steadfit.regression.options import QuantileOptions, RidgeOptions
from steadfit.regression.quantile.api import solve_levels
from steadfit.regression.quantile.problem import make_problem

_INPUT: dict[str, Any] = {"accept_sparse": ("csr", "csc"), "dtype": (np.float64, np.float32)}


class _Linear(RegressorMixin, Adapter):
    def _features(self, X: Any) -> Features:
        return Features(X, list(getattr(self, "feature_names_in_", ())) or None)

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._validated(X, reset=False, **_INPUT) @ self.coef_.T + self.intercept_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class Ridge(
    MultiOutputMixin,
    _Linear,
    options=RidgeOptions,
    without=["intercept", "confidence"],
    own={"alpha": None, "fit_intercept": True, "frequency_weights": None, "n_jobs": None},
):
    """`steadfit.ridge`, whose options these are: by default standardised, and tuned by exact
    leave-one-out. With penalty="identity", α means what it does in scikit-learn.

    As everywhere in scikit-learn, whole-number sample weights count repeated rows. Other weights
    are inverse variances. `frequency_weights` set to True or False settles it either way.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Ridge":
        X, y = self._validated(X, y, multi_output=True, y_numeric=True, **_INPUT)
        options = self.get_params()
        options["intercept"] = options.pop("fit_intercept")
        options["frequency_weights"] = bool(self.frequency_weights)
        if sample_weight is not None:
            sample_weight = np.asarray(as_native(sample_weight), dtype=float)[()]
            if self.frequency_weights is None:
                options["frequency_weights"] = bool(np.all(sample_weight % 1 == 0))
        fit = ridge(self._features(X), y, sample_weight=sample_weight, **options)
        self.coef_, self.intercept_ = fit.coef.T, fit.intercept
        self.alpha_, self.df_ = fit.alpha, fit.df
        return self


class QuantileRegressor(
    _Linear, options=QuantileOptions, without=["intercept"], own={"tau": 0.5, "fit_intercept": True}
):
    """The exact, unpenalised regression quantile at level `tau`.

    Fitting sets `coef_`, `intercept_`, and `result_`, which has standard errors and tables.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if np.ndim(self.tau):
            raise InputError("`tau` must be one level. For several, use quantile_regression.")
        X, y = self._validated(X, y, y_numeric=True, **_INPUT)
        weights = None if sample_weight is None else np.asarray(as_native(sample_weight))
        options = QuantileOptions.among(vars(self) | {"intercept": self.fit_intercept})
        problem = make_problem(self._features(X), y, weights, options)
        self.result_ = solve_levels(problem, options, Pool(1))
        self.coef_, self.intercept_ = self.result_.coef, self.result_.intercept
        return self
