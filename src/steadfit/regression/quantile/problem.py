"""A user's quantile regression, checked and labelled once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.features import as_features
from steadfit.base.magnitudes import LARGEST
from steadfit.base.matrix import dense, read, spans
from steadfit.base.seeds import stream
from steadfit.base.words import listing
from steadfit.regression.data import Data, bad_cell
from steadfit.regression.options import QuantileOptions
from steadfit.regression.quantile import jitter
from steadfit.regression.quantile.whiten import Whitened, whiten

MOST_CELLS = 1 << 28
MOST_COLUMNS = 2000


@dataclass(frozen=True, eq=False)
class Problem(Data):
    """The rows of positive weight, copied. The response is y × `unit`, and `w` has mean 1.

    What is fitted is each of `draws`: y itself, or y spread over its `step`.
    """

    whitened: Whitened
    y: np.ndarray
    draws: np.ndarray
    step: float
    unit: float
    w: np.ndarray
    mean_weight: float

    @property
    def notes(self) -> tuple[str, ...]:
        dependent = self.whitened.dependent
        return super().notes + (_dependencies(dependent, self.terms) if dependent else ())

    def coefficients(self, solutions: np.ndarray) -> np.ndarray:
        """(terms, levels) in the user's units. What is only rounding error becomes 0."""
        back = self.whitened.back
        coef = back @ solutions
        noise = 4e-15 * np.abs(back).sum(axis=1, keepdims=True) * np.abs(solutions).max(axis=0)
        return np.where(np.abs(coef) > noise, coef * self.unit, 0.0)


def make_problem(X: Any, y: Any, sample_weight: Any, options: QuantileOptions) -> Problem:
    features, intercept = as_features(X), options.intercept
    n, p = features.shape
    if n * p > MOST_CELLS or p > MOST_COLUMNS:
        raise InputError(
            f"X is {n:,} × {p:,}, and quantile regression takes at most {MOST_COLUMNS:,} columns "
            f"and {MOST_CELLS:,} cells. Screen the columns, or take a sample of the rows."
        )
    data = Data.of(features, y, sample_weight, intercept, options.frequency_weights)
    if len(data.outputs) > 1:
        raise InputError(f"y must be one column, but has {len(data.outputs)}. Fit each in turn.")
    response, weights = data.response[:, 0], data.precisions
    terms = np.empty((intercept + p, n))
    terms[0] = 1
    for rows in spans(n, max(16, (1 << 15) // p)):
        terms[intercept:, rows] = dense(read(features.values, rows)).T
    if not -LARGEST < terms.min() <= terms.max() < LARGEST:
        raise bad_cell(features)
    if not (used := weights > 0).all():
        terms, response, weights = terms.compress(used, axis=1), response[used], weights[used]
    unit = float(2.0 ** np.frexp(np.abs(response).max())[1])
    y, whitened = response / unit, whiten(terms, weights / weights.mean(), intercept)
    if not len(whitened.design):
        raise InputError("Every column of X is 0, and there is no intercept: nothing to fit.")
    step = jitter.step_of(y, _residual_sd(whitened.design, y, weights), data.n, options.jitter)
    if step and data.counts:
        copies = jitter.copies(weights, len(terms))
        y, weights = y.repeat(copies), (weights / copies).repeat(copies)
        whitened = whiten(terms.repeat(copies, axis=1), weights / weights.mean(), intercept)
    mean_weight = float(weights.mean())
    return Problem(
        **vars(data),
        whitened=whitened,
        y=y,
        draws=jitter.draws(y, step, stream(options.seed)) if step else y[None],
        step=step * unit,
        unit=unit,
        w=weights / mean_weight,
        mean_weight=mean_weight,
    )


def _residual_sd(design: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    shares = weights / weights.sum()
    return float(np.sqrt(shares @ (y - design @ (shares * y) @ design) ** 2))


def _dependencies(dependent: dict[int, list[int]], names: list[str]) -> tuple[str, ...]:
    def cause(others: list[int]) -> str:
        if not others:
            return "does not vary"
        return f"is an exact linear function of {listing([names[j] for j in others])}"

    notes = [
        f"'{names[j]}' {cause(others)}, so it has no estimate and was left out."
        for j, others in dependent.items()
    ]
    if len(notes) > 5:
        rest = listing([names[j] for j in dependent][4:])
        notes[4:] = [f"Also left out, as functions of other columns: {rest}."]
    return tuple(notes)
