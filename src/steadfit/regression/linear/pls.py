"""PLS regression, by scikit-learn, for the comparison that chemists expect."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from steadfit.base.features import Features
from steadfit.base.matrix import dense, read
from steadfit.base.seeds import stream
from steadfit.regression.data import assign_folds

MOST_COMPONENTS, FOLDS = 20, 5


class PlsFit(NamedTuple):
    """By target."""

    slopes: np.ndarray
    intercept: np.ndarray
    components: np.ndarray


def pls(
    features: Features, Y: np.ndarray, *, scale: bool, seed: int, subject: Any = None, **_: Any
) -> PlsFit:
    """Each target alone, with the number of components that predicts best in five folds."""
    X, found = dense(read(features.values)).astype(float), []
    fold = assign_folds(np.ones(len(X)), subject, FOLDS, seed)
    most = max(1, min(MOST_COMPONENTS, X.shape[1], len(X) - np.bincount(fold).max() - 1))
    for y in Y.T:
        errors = np.zeros(most)
        for held in (fold == index for index in range(fold.max() + 1)):
            slopes, intercepts = _by_components(X[~held], y[~held], most, scale)
            errors += ((y[held, None] - X[held] @ slopes - intercepts) ** 2).sum(axis=0)
        slopes, intercepts = _by_components(X, y, count := int(errors.argmin()) + 1, scale)
        found.append((slopes[:, -1], intercepts[-1], count))
    return PlsFit(*(np.transpose(each) for each in zip(*found, strict=True)))


def _by_components(
    X: np.ndarray, y: np.ndarray, most: int, scale: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and the intercept with 1 to `most` components, from one fit."""
    from sklearn.cross_decomposition import PLSRegression

    sd = X.std(axis=0) if scale else np.ones(X.shape[1])
    sd, slopes = (
        np.where(sd > 1e-12 * np.abs(X).max(axis=0), sd, np.inf),
        np.zeros((X.shape[1], most)),
    )
    Z = (X - X.mean(axis=0)) / sd
    sketch = Z @ stream(0).standard_normal((Z.shape[1], most))  # has Z's rank, up to `most`
    if count := np.linalg.matrix_rank(sketch) * bool(y.std()):
        with warnings.catch_warnings(action="ignore"):  # that nothing is left to explain
            fit = PLSRegression(count, scale=False).fit(Z, (y - y.mean()) / y.std())
        slopes[:, :count] = fit.x_rotations_ * fit.y_loadings_ * y.std() / sd[:, None]
    slopes = slopes.cumsum(axis=1)
    return slopes, y.mean() - X.mean(axis=0) @ slopes
