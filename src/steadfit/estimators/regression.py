"""Regressions for scikit-learn."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.features import Features
from steadfit.base.frames import as_native
from steadfit.estimators.adapter import Adapter
from steadfit.regression.linear.elastic_net import elastic_net
from steadfit.regression.linear.ridge import ridge
from steadfit.regression.logistic.api import logistic_regression
from steadfit.regression.logistic.predictor import log_chances
from steadfit.regression.options import (
    ElasticNetOptions,
    LogisticOptions,
    QuantileOptions,
    RidgeOptions,
)
from steadfit.regression.quantile.api import solve_levels
from steadfit.regression.quantile.problem import make_problem

_INPUT: dict[str, Any] = {"accept_sparse": ("csr", "csc"), "dtype": (np.float64, np.float32)}
_OWN: dict[str, Any] = {"fit_intercept": True, "frequency_weights": None, "n_jobs": None}
_LEFT_OUT = ("intercept", "incomplete")


class _Linear(Adapter):
    def _features(self, X: Any) -> Features:
        return Features(X, list(getattr(self, "feature_names_in_", ())) or None)

    def _fitted(self, function: Callable, X: Any, y: Any, weights: Any, subject: Any) -> Any:
        """As everywhere in scikit-learn, whole-number weights count repeated rows."""
        options = self.get_params()
        options["intercept"] = options.pop("fit_intercept")
        if weights is not None:
            weights = np.asarray(as_native(weights), dtype=float)[()]
        if options["frequency_weights"] is None:
            options["frequency_weights"] = weights is not None and bool(np.all(weights % 1 == 0))
        fit = function(self._features(X), y, sample_weight=weights, subject=subject, **options)
        self.coef_, self.intercept_, self.alpha_ = fit.coef.T, fit.intercept, fit.alpha
        return fit

    def _linear(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._validated(X, reset=False, **_INPUT) @ self.coef_.T + self.intercept_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class _Regressor(RegressorMixin, _Linear):
    def predict(self, X: Any) -> np.ndarray:
        return self._linear(X)


class Ridge(
    MultiOutputMixin,
    _Regressor,
    options=RidgeOptions,
    without=[*_LEFT_OUT, "confidence"],
    own={"alpha": None} | _OWN,
):
    """`steadfit.ridge`, whose options these are: by default standardised, and tuned by exact
    leave-one-out. With penalty="identity", α means what it does in scikit-learn.

    As everywhere in scikit-learn, whole-number sample weights count repeated rows. Other weights
    are inverse variances. `frequency_weights` set to True or False settles it either way.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, subject: Any = None) -> Self:
        X, y = self._validated(X, y, multi_output=True, y_numeric=True, **_INPUT)
        self.df_ = self._fitted(ridge, X, y, sample_weight, subject).df
        return self


class _Net(MultiOutputMixin, _Regressor):
    def fit(self, X: Any, y: Any, sample_weight: Any = None, subject: Any = None) -> Self:
        X, y = self._validated(X, y, multi_output=True, y_numeric=True, **_INPUT)
        self._fitted(partial(elastic_net, l1_ratio=1), X, y, sample_weight, subject)
        return self


class ElasticNet(_Net, options=ElasticNetOptions, without=_LEFT_OUT, own={"alpha": "cv"} | _OWN):
    """`steadfit.elastic_net`: by default standardised, and tuned by 10-fold cross-validation.

    With penalty="identity", α is 2n times scikit-learn's. Weights are as in `Ridge`.
    """


class Lasso(
    _Net, options=ElasticNetOptions, without=[*_LEFT_OUT, "l1_ratio"], own={"alpha": "cv"} | _OWN
):
    """`ElasticNet` at an L1 ratio of 1."""


class LogisticRegression(
    ClassifierMixin, _Linear, options=LogisticOptions, without=_LEFT_OUT, own={"alpha": "cv"} | _OWN
):
    """`steadfit.logistic_regression`: by default a ridge penalty, tuned by cross-validation.

    With penalty="identity", α is 2 / C of scikit-learn. Weights are as in `Ridge`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, subject: Any = None) -> Self:
        X, y = self._validated(X, y, **_INPUT)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        fit = self._fitted(logistic_regression, X, codes, sample_weight, subject)
        self.classes_ = classes[list(map(int, fit.classes))]
        self.coef_, self.intercept_ = np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        eta = self._linear(X)
        return eta[:, 0] if eta.shape[1] == 1 else eta

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(log_chances(self._linear(X), axis=1))

    def predict(self, X: Any) -> np.ndarray:
        chances = self.predict_proba(X)
        return self.classes_[chances.argmax(axis=1)]


class QuantileRegressor(
    _Regressor,
    options=QuantileOptions,
    without=_LEFT_OUT,
    own={"tau": 0.5, "fit_intercept": True, "jitter": False},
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
