"""Quantile regression for scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.features import Features
from steadfit.regression.quantile.api import fit
from steadfit.regression.quantile.problem import make_problem

_SPARSE = ("csr", "csc")


class QuantileRegressor(RegressorMixin, BaseEstimator):
    """The exact, unpenalised regression quantile at level `tau`.

    Fitting sets `coef_`, `intercept_`, and `result_`, which has standard errors and tables.
    """

    def __init__(self, tau: float = 0.5, *, fit_intercept: bool = True, se: str = "nid") -> None:
        self.tau = tau
        self.fit_intercept = fit_intercept
        self.se = se

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if np.ndim(self.tau):
            raise InputError("tau must be one level. For several, use quantile_regression.")
        X, y = validate_data(self, X, y, accept_sparse=_SPARSE, y_numeric=True)
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        weights = None if sample_weight is None else np.asarray(sample_weight)
        problem = make_problem(
            Features(X, names), y, bool(self.fit_intercept), weights, counts=False
        )
        self.result_ = fit(problem, self.tau, self.se, 0.95, Pool(1))
        self.coef_, self.intercept_ = self.result_.coef, self.result_.intercept
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.result_.predict(validate_data(self, X, accept_sparse=_SPARSE, reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
