"""Screening in scikit-learn pipelines."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from steadfit.base.blocks import Pool
from steadfit.base.columns import as_series
from steadfit.estimators.adapter import Adapter
from steadfit.screening.api import screen
from steadfit.screening.classifier.tuning import tune
from steadfit.screening.options import ScreenOptions, SelectionOptions
from steadfit.screening.problem import classes_of, make_problem

_ACCEPTED: dict[str, Any] = {"accept_sparse": ("csc", "csr"), "ensure_all_finite": False}
_OWN = {"method": "ad-rerank", "n_jobs": None}


class _Screens(Adapter):
    def _validate_training(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        return self._validated(X, y, ensure_min_samples=2, **_ACCEPTED)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags


class Screener(SelectorMixin, _Screens, options=ScreenOptions, without=["scale"], own=_OWN):
    """Keep the columns that `steadfit.screen` selects. Fits `selected_` and `scores_`.

    In grouped folds, pass the groups to `fit` as `subject` too.
    """

    slices: int | None

    def fit(self, X: Any, y: Any, subject: Any = None, covariates: Any = None) -> Self:
        X, y = self._validate_training(X, y)
        target = y if self.slices else _as_given(y)
        found = screen(X, target, subject=subject, covariates=covariates, **self.get_params())
        self.selected_, self.scores_ = found.selected, found.scores
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)


class ScreenedClassifier(
    ClassifierMixin,
    _Screens,
    options=SelectionOptions,
    without=["slices", "depth", "scale"],
    own=_OWN,
):
    """The classifier of `steadfit.classify`, without its outer cross-validation.

    Fits `classes_`, `selected_`, `shrinkage_` and `predictor_`.
    """

    def fit(self, X: Any, y: Any, subject: Any = None, covariates: Any = None) -> Self:
        X, y = self._validate_training(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        options = SelectionOptions.among(vars(self))
        problem = make_problem(X, pd.Categorical(codes), options, covariates, subject)
        outcome = classes_of(problem, "a classifier needs")
        tuned = tune(problem, outcome, outcome.rows, Pool(self.n_jobs))
        self.predictor_, self.selected_, self.shrinkage_ = tuned
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.predictor_.predict_proba(self._validated(X, reset=False, **_ACCEPTED))

    def predict(self, X: Any) -> np.ndarray:
        chances = self.predict_proba(X)
        return self.classes_[chances.argmax(axis=1)]


def mv_score(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The MV index and its p-value for each column, for SelectKBest, SelectFdr and their kin."""
    return _scores(X, y, "mv-sis")


def ad_score(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """As `mv_score`, for the Anderson–Darling index."""
    return _scores(X, y, "ad-sis")


def ks_score(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """As `mv_score`, for the Kolmogorov filter."""
    return _scores(X, y, "ks-sis")


def _scores(X: Any, y: Any, method: str) -> tuple[np.ndarray, np.ndarray]:
    found = screen(X, _as_given(y), method=method, keep=1)
    return found.scores, found.p_values


def _as_given(y: Any) -> pd.Series:
    """As scikit-learn takes labels: each spelling is a class, and so is 'NA'."""
    labels = as_series(y, "y")
    return labels.astype("category") if labels.dtype.kind == "O" else labels
