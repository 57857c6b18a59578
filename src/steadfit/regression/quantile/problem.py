"""A user's quantile regression, checked and labelled once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from steadfit.base.errors import InputError, column_error
from steadfit.base.features import Features, Schema, as_features
from steadfit.base.matrix import dense, read, spans
from steadfit.base.words import counted, listing
from steadfit.regression.data import missing_cell, responses, row_weights
from steadfit.regression.options import QuantileOptions
from steadfit.regression.quantile.whiten import Whitened, whiten

INTERCEPT = "(intercept)"
MOST_CELLS = 1 << 28
MOST_COLUMNS = 2000
_LARGEST = 1e150


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows of positive weight, copied. The response is y × `unit`, and weights have mean 1.

    `size` is the number of observations: the rows, or the weights' sum if they are `counts`.
    """

    schema: Schema
    terms: list[str]
    response: str
    intercept: bool
    whitened: Whitened
    y: np.ndarray
    unit: float
    weights: np.ndarray
    mean_weight: float
    counts: bool
    notes: tuple[str, ...]

    @property
    def size(self) -> float:
        return len(self.y) * (self.mean_weight if self.counts else 1)

    def coefficients(self, solutions: np.ndarray) -> np.ndarray:
        """(terms, levels) in the user's units. What is only rounding error becomes 0."""
        back = self.whitened.back
        coef = back @ solutions
        noise = 4e-15 * np.abs(back).sum(axis=1, keepdims=True) * np.abs(solutions).max(axis=0)
        return np.where(np.abs(coef) > noise, coef * self.unit, 0.0)


def make_problem(X: Any, y: Any, sample_weight: Any, options: QuantileOptions) -> Problem:
    intercept, counts = options.intercept, options.frequency_weights
    features = as_features(X)
    n, p = features.shape
    if n * p > MOST_CELLS or p > MOST_COLUMNS:
        raise InputError(
            f"X is {n:,} × {p:,}, and quantile regression takes at most {MOST_COLUMNS:,} columns "
            f"and {MOST_CELLS:,} cells. Screen the columns, or take a sample of the rows."
        )
    Y, outputs, _ = responses(y, features)
    if len(outputs) > 1:
        raise InputError(f"y must be one column, but has {len(outputs)}. Fit each in turn.")
    response, given = Y[:, 0], row_weights(features, sample_weight)
    weights = np.ones(n) if given is None else given
    terms = np.empty((intercept + p, n))
    terms[0] = 1
    for rows in spans(n, max(16, (1 << 15) // p)):
        terms[intercept:, rows] = dense(read(features.values, rows)).T
    names = [INTERCEPT] * intercept + features.labels()
    _check_cells(terms, names, features)
    notes = features.notes
    if not (used := weights > 0).all():
        terms, response, weights = terms.compress(used, axis=1), response[used], weights[used]
        notes += (f"{counted(n - len(weights), 'row')} of weight 0 took no part in the fit.",)
    mean_weight = float(weights.mean())
    weights = weights / mean_weight
    whitened = whiten(terms, weights, intercept)
    if not len(whitened.design):
        raise InputError("Every column of X is 0, and there is no intercept: nothing to fit.")
    unit = float(2.0 ** np.frexp(np.abs(response).max())[1])
    return Problem(
        schema=features.schema(),
        terms=names,
        response=outputs[0],
        intercept=intercept,
        whitened=whitened,
        y=response / unit,
        unit=unit,
        weights=weights,
        mean_weight=mean_weight,
        counts=counts,
        notes=notes + _dependencies(whitened, names),
    )


def _check_cells(terms: np.ndarray, names: list[str], features: Features) -> None:
    if -_LARGEST < terms.min() <= terms.max() < _LARGEST:
        return
    row, term = np.argwhere(~(np.abs(terms.T) < _LARGEST))[0]
    if np.isfinite(terms[term, row]):
        raise column_error(names[term], " is too large to square. Change its units.")
    raise missing_cell(names[term], features.rows, row, terms[term, row])


def _dependencies(whitened: Whitened, names: list[str]) -> tuple[str, ...]:
    def cause(others: list[int]) -> str:
        if not others:
            return "does not vary"
        return f"is an exact linear function of {listing([names[j] for j in others])}"

    notes = [
        f"'{names[j]}' {cause(others)}, so it has no estimate and was left out."
        for j, others in whitened.dependent.items()
    ]
    if len(notes) > 5:
        rest = listing([names[j] for j in whitened.dependent][4:])
        notes[4:] = [f"Also left out, as functions of other columns: {rest}."]
    return tuple(notes)
