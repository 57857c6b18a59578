"""A user's regression, checked, labelled and decomposed once. Every estimator starts here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.features import Features, as_features
from steadfit.base.magnitudes import LARGEST
from steadfit.base.matrix import dense, in_memory, is_sparse, read
from steadfit.base.words import listing
from steadfit.regression.data import Data, assign_folds, bad_cell
from steadfit.regression.gaps import settled
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra.decompose import centred, decompose, is_streamed, is_tall
from steadfit.regression.linear.algebra.design import (
    Design,
    NotFiniteError,
    column_squares,
)
from steadfit.regression.linear.algebra.penalty import Penalty, unit_vectors
from steadfit.regression.linear.algebra.spectrum import HeldAxes, Spectrum
from steadfit.regression.linear.algebra.subjects import Subjects

LONGEST_SHORT_SIDE = 12_000
MOST_HELD_CELLS = 1 << 27
MOST_COPIED_CELLS = 1 << 18


@dataclass(frozen=True, eq=False)
class Problem(Data):
    """`design` is the regression of y − Xγ, so that every estimator shrinks toward 0.

    A large X is not copied. What is computed from it later goes through `reread`.
    """

    prior_mean: np.ndarray
    design: Design
    penalty: Penalty | None
    spectrum: Spectrum

    @property
    def precisions(self) -> np.ndarray:
        return self.design.precisions

    @property
    def notes(self) -> tuple[str, ...]:
        if (squares := self.spectrum.moments.squares).all():
            return super().notes
        constant = listing(self.features.labels(np.flatnonzero(squares == 0)))
        return *super().notes, f"No variation, and so no estimate from the data: {constant}."

    def shaped(self, by_target: np.ndarray) -> Any:
        """An array whose last axis is the targets, without that axis if y was a vector."""
        if not self.single:
            return by_target
        return float(by_target[0]) if by_target.ndim == 1 else by_target[..., 0]

    def estimates(self, shift: np.ndarray, intercept: np.ndarray | None = None) -> dict[str, Any]:
        """A result's fields, from b − γ by target."""
        intercept = self.spectrum.intercept(shift) if intercept is None else intercept
        coef = self.shaped(shift + self.prior_mean)
        return {"problem": self.local(), "coef": coef, "intercept": self.shaped(intercept)}

    def local(self) -> "Problem":
        """Without the client and the progress bar, which a result outlives."""
        pool = self.design.pool
        if pool.client is None and pool.progress is None:
            return self
        design = replace(self.design, pool=Pool(pool.n_jobs))
        spectrum = replace(self.spectrum, axes=self.spectrum.axes.on(design))
        return replace(self, design=design, spectrum=spectrum)

    def reread(self) -> Design:
        """The design, for another pass over X, once X is known not to have changed."""
        if not _is_copied(self.features) and not self._is_unchanged():
            raise InputError(
                "X has been changed since this model was fitted, and this figure is computed from "
                "it on first use. Fit again, or fit on X.copy()."
            )
        return self.design

    def _is_unchanged(self) -> bool:
        try:
            now, then = decompose(self.design, self.penalty).moments, self.spectrum.moments
        except NotFiniteError:
            return False
        length = np.sqrt(then.squares)
        y_length = np.sqrt(self.spectrum.rss[0] + column_squares(self.spectrum.z)[0])
        return bool(
            (np.abs(now.x_mean - then.x_mean) * np.sqrt(then.weight) <= 1e-10 * then.sizes).all()
            and (np.abs(now.squares - then.squares) <= 1e-10 * then.squares).all()
            and (np.abs(now.cross - then.cross) <= 1e-10 * length * y_length).all()
        )

    @property
    def can_hold(self) -> bool:
        """Whether the basis, which standard errors need, fits in memory."""
        cells = self.spectrum.rank * self.features.shape[1]
        return isinstance(self.spectrum.axes, HeldAxes) or cells <= MOST_HELD_CELLS

    @cached_property
    def held(self) -> Spectrum:
        """The spectrum with its axes in memory, so that it needs X no more."""
        axes = self.spectrum.axes
        if isinstance(axes, HeldAxes):
            return self.spectrum
        if not self.can_hold:
            raise InputError(_too_large("This figure", self.features))
        self.reread()
        return replace(self.spectrum, axes=axes.held())

    @cached_property
    def by_subject(self) -> Subjects | None:
        """For leaving each subject out in closed form, which needs independent errors."""
        if self.subjects is None or self.design.covariance is not None:
            return None
        self.fold_count(2)
        if len(self.response) * self.spectrum.rank > MOST_HELD_CELLS:
            raise InputError(
                _too_large("Leaving out each subject", self.features) + " Or give `folds`."
            )
        return Subjects.of(self.design, self.spectrum, self.subjects)

    def folds(self, count: int, seed: int) -> np.ndarray:
        return assign_folds(self.precisions, self.subjects, count, seed)

    @cached_property
    def total_squares(self) -> np.ndarray:
        """The response's sum of squares about its mean, or about 0 without an intercept."""
        return column_squares(centred(self.design, self.response)[0])

    @property
    def is_wide(self) -> bool:
        """Too few rows for least squares to leave a residual."""
        return not is_tall(self.design)


def make_problem(
    X: Any,
    y: Any,
    options: Mapping[str, Any],
    sample_weight: Any,
    error_cov: Any,
    pool: Pool,
    subject: Any = None,
) -> Problem:
    """`options` has `intercept`, and may have those of a penalty and of the rows."""
    penalty, prior_mean = options.get("penalty", "variance"), options.get("prior_mean")
    features, y, sample_weight, error_cov, subject = settled(
        X, y, options.get("incomplete", "refuse"), pool, sample_weight, error_cov, subject
    )
    features, counts = _stored(features), bool(options.get("frequency_weights"))
    data = Data.of(features, y, sample_weight, options["intercept"], counts, subject)
    if data.counts and error_cov is not None:
        raise InputError("`frequency_weights` cannot be used with `error_cov`.")
    Y, (weights, covariance) = data.response, checks.error_model(features, data.weights, error_cov)
    design = Design(features.values, Y, weights, covariance, data.intercept, data.counts, pool)
    standard_form = as_penalty(penalty, features)
    _check_size(design, standard_form, features)
    centre = _prior_mean(prior_mean, features, len(data.outputs))
    if prior_mean is not None:
        design = replace(design, Y=Y - design.times(centre))
    try:
        spectrum = decompose(design, standard_form)
        if free := options.get("unpenalised"):
            standard_form = _freed(spectrum.penalty, checks.places("unpenalised", free, features))
            _check_size(design, standard_form, features)
            spectrum = decompose(design, standard_form)
    except NotFiniteError:
        raise bad_cell(features) from None
    known: dict[str, Any] = vars(data) | {"weights": weights}
    return Problem(
        **known, prior_mean=centre, design=design, penalty=standard_form, spectrum=spectrum
    )


def problem_of_columns(X: Any, *model: Any) -> Problem:
    """The problem of X alone, for what does not depend on a response."""
    features = as_features(X)
    return make_problem(features, np.zeros(features.shape[0]), *model)


def as_penalty(penalty: Any, features: Features) -> Penalty | None:
    """None stands for the columns' variances, which the decomposition finds."""
    if isinstance(penalty, Penalty):
        return penalty
    if isinstance(penalty, str):
        return None if penalty == "variance" else Penalty.of(np.ones(features.shape[1]))
    return Penalty.of(checks.quadratic_form("penalty", penalty, features))


def _freed(penalty: Penalty, columns: list[int]) -> Penalty:
    if not penalty.is_diagonal:
        raise InputError("With a penalty matrix, free a column by setting its row and column to 0.")
    free = penalty.free_columns
    free[columns] = True
    return Penalty(penalty.transform * ~free, unit_vectors(len(free), np.flatnonzero(free)))


def _is_copied(features: Features) -> bool:
    return math.prod(features.shape) <= MOST_COPIED_CELLS


def _stored(features: Features) -> Features:
    """Small data copied, and sparse data in the order in which it will be cut."""
    X, (n, p) = features.values, features.shape
    if _is_copied(features):
        X = np.array(dense(read(X)), dtype=float, order="C")
    elif is_sparse(X):
        X = X.asformat("csr" if n > p else "csc").astype(float, copy=False)
    elif in_memory(X) and X.dtype.itemsize > 8:
        X = X.astype(float)
    return replace(features, values=X)


def _check_size(design: Design, penalty: Penalty | None, features: Features) -> None:
    n, p = features.shape
    if design.rows < 2:
        raise InputError("A regression needs 2 rows or more, and the data has 1 sample.")
    if min(n, p) > LONGEST_SHORT_SIDE:
        raise InputError(
            f"X is {n:,} × {p:,}, and either its rows or its columns must number "
            f"{LONGEST_SHORT_SIDE:,} or fewer. Screen the columns first."
        )
    if not is_streamed(design, penalty) and n * p > MOST_HELD_CELLS:
        raise InputError(_too_large("A full error_cov, or such a penalty on wide data,", features))


def _too_large(subject: str, features: Features) -> str:
    n, p = features.shape
    return (
        f"{subject} needs a dense matrix of X's size in memory. The limit is "
        f"{MOST_HELD_CELLS:,} cells, and X is {n:,} × {p:,}. Screen the columns first."
    )


def _prior_mean(prior_mean: Any, features: Features, targets: int) -> np.ndarray:
    p = features.shape[1]
    if prior_mean is None:
        return np.zeros((p, 1))
    centre = checks.per_column("prior_mean", prior_mean, features, 0).reshape(p, -1)
    if np.abs(centre).max() >= LARGEST:
        raise InputError("`prior_mean` is too large to square.")
    if centre.shape[1] not in (1, targets):
        raise InputError(f"`prior_mean` has {centre.shape[1]} columns, but y has {targets}.")
    return centre
