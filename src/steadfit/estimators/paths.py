"""PLS path models for scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from steadfit.base.errors import InputError
from steadfit.base.frames import as_native
from steadfit.estimators.adapter import Adapter
from steadfit.pathmodel.api import path_model
from steadfit.pathmodel.data import as_table
from steadfit.pathmodel.options import PathOptions


class PathModel(TransformerMixin, Adapter, options=PathOptions, own={"model": "", "n_jobs": None}):
    """Turns indicators into construct scores. The options are those of `path_model`.

    The model names a DataFrame's columns, or an array's as x0, x1, … Fitting sets `result_`, which
    has the paths and every table.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        if not hasattr(X := as_native(X), "iloc"):
            X = check_array(
                X, ensure_all_finite="allow-nan", ensure_min_samples=2, ensure_min_features=2
            )
        self._validated(X, skip_check_array=True)
        self.result_ = path_model(data=self._table(X), **self.get_params())
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if not hasattr(X := as_native(X), "iloc"):
            X = check_array(X, ensure_all_finite="allow-nan")
        self._validated(X, skip_check_array=True, reset=False)
        return self.result_.predict(self._table(X)).to_numpy(copy=True)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        if input_features is not None:
            names = getattr(self, "feature_names_in_", input_features)
            if len(input_features) != self.n_features_in_ or list(names) != list(input_features):
                raise InputError("input_features is not equal to feature_names_in_.")
        return np.array(self.result_.predictor.outputs, object)

    def _table(self, X: Any) -> Any:
        """The data under the names that it had in fitting."""
        unnamed = [f"x{j}" for j in range(self.n_features_in_)]
        return as_table(X).set_axis(getattr(self, "feature_names_in_", unnamed), axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
