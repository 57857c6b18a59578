"""Ridge regression for scikit-learn."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from steadfit.base.features import Features
from steadfit.regression.linear.ridge import ridge

_INPUT: dict[str, Any] = {"accept_sparse": ("csr", "csc"), "dtype": (np.float64, np.float32)}


class Ridge(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """`steadfit.ridge`, whose options these are: by default standardised, and tuned by exact
    leave-one-out. With penalty="identity", α means what it does in scikit-learn.

    As everywhere in scikit-learn, whole-number sample weights count repeated rows. Other weights
    are inverse variances. `frequency_weights` set to True or False settles it either way.
    """

    def __init__(
        self,
        alpha: Any = "loo",
        *,
        alphas: Any = None,
        penalty: Any = "variance",
        unpenalised: Any = (),
        prior_mean: Any = None,
        fit_intercept: bool = True,
        frequency_weights: bool | None = None,
        df: float | None = None,
        folds: int = 10,
        shared_alpha: bool = False,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.alphas = alphas
        self.penalty = penalty
        self.unpenalised = unpenalised
        self.prior_mean = prior_mean
        self.fit_intercept = fit_intercept
        self.frequency_weights = frequency_weights
        self.df = df
        self.folds = folds
        self.shared_alpha = shared_alpha
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Ridge":
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True, **_INPUT)
        options = self.get_params()
        options["intercept"] = options.pop("fit_intercept")
        if sample_weight is not None:
            sample_weight = np.asarray(sample_weight, dtype=float)[()]
            if self.frequency_weights is None:
                options["frequency_weights"] = bool(np.all(sample_weight % 1 == 0))
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        fit = ridge(Features(X, names), y, sample_weight=sample_weight, **options)
        self.coef_, self.intercept_ = fit.coef.T, fit.intercept
        self.alpha_, self.df_ = fit.alpha, fit.df
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **_INPUT) @ self.coef_.T + self.intercept_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
