"""Ridge with all of a subject's rows left out at once, in closed form.

Their whitened residuals r become (I − H)⁻¹r, in which H is the hat matrix on those rows alone.
With r₀ and H₀ those of least squares, r = r₀ + U(g ∘ z) and I − H = I − H₀ + U diag(g) U'.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from steadfit.base.matrix import spans
from steadfit.regression.linear.algebra.design import CACHE_CELLS, Design
from steadfit.regression.linear.algebra.leave_out import FULL_LEVERAGE, lost_at
from steadfit.regression.linear.algebra.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Subjects:
    """`U` ends with the intercept's column, or with 0. `groups` holds each subject's rows."""

    spectrum: Spectrum
    U: np.ndarray
    residuals: np.ndarray
    groups: list[np.ndarray]
    is_saturated: bool

    @classmethod
    def of(cls, design: Design, spectrum: Spectrum, subjects: np.ndarray) -> "Subjects":
        moments, U, used = spectrum.moments, spectrum.scores, np.flatnonzero(design.precisions)
        if U is None:
            basis = spectrum.axes.held().basis
            U = design.whiten(design.times(basis) - moments.x_mean @ basis)
        is_saturated = spectrum.rank + design.intercept == design.rows
        residuals = (design.whiten(design.Y - moments.y_mean) - U @ spectrum.z) * (not is_saturated)
        constant = np.sqrt(design.precisions / moments.weight) * design.intercept
        order = used[np.argsort(subjects[used], kind="stable")]
        groups = np.split(order, np.flatnonzero(np.diff(subjects[order])) + 1)
        return cls(spectrum, np.column_stack([U, constant]), residuals, groups, is_saturated)

    def errors(self, alphas: np.ndarray) -> np.ndarray:
        """The weighted mean squared error, by α and target."""
        squares = [np.nansum(each**2, axis=(0, 2)) for _, each in self._left_out(alphas)]
        return np.sum(squares, axis=0) / self.spectrum.moments.weight

    def left_out(self, alpha: np.ndarray) -> np.ndarray:
        """Each row's whitened residual, with one α a target. NaN where nothing predicts it."""
        found = np.full(self.residuals.shape, np.nan)
        distinct, which = np.unique(alpha, return_inverse=True)
        for rows, each in self._left_out(distinct):
            found[rows] = np.moveaxis(each[:, which, :, np.arange(len(alpha))], 0, -1)
        return found

    def _left_out(self, alphas: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Subjects of one size: their rows, and residuals by subject, α, row and target."""
        lost = np.vstack([lost_at(self.spectrum, alphas), np.zeros(len(alphas))]).T
        for size in set(map(len, self.groups)):
            alike = np.array([rows for rows in self.groups if len(rows) == size])
            for span in spans(len(alike), max(1, 16 * CACHE_CELLS // (size * lost.size))):
                yield alike[span], self._solved(alike[span], lost)

    def _solved(self, rows: np.ndarray, lost: np.ndarray) -> np.ndarray:
        """Many rows are first turned into the span of their U, outside which H is 0."""
        U, r = self.U[rows], self.residuals[rows]
        Q, R = np.linalg.qr(U) if U.shape[1] > U.shape[2] else (np.eye(U.shape[1]), U)
        eye, inside = np.eye(R.shape[1]), Q.mT @ r
        free = R[..., np.append(~self.spectrum.penalised, True)]
        alone = np.linalg.eigvalsh(eye - free @ free.mT)[:, 0] < 1e3 * FULL_LEVERAGE
        slack = (eye - R @ R.mT) * (not self.is_saturated) + eye * alone[:, None, None]
        parts = []
        for span in spans(len(lost), max(1, 64 * CACHE_CELLS // R.size)):
            filtered = R[:, None] * lost[span, None]
            system = slack[:, None] + filtered @ R.mT[:, None]
            system += eye * (1e-14 * np.abs(system).max(axis=(2, 3), keepdims=True))
            parts.append(
                np.linalg.solve(system, inside[:, None] + filtered[..., :-1] @ self.spectrum.z)
            )
        found = (r - Q @ inside)[:, None] + Q[..., None, :, :] @ np.concatenate(parts, axis=1)
        return np.where(alone[:, None, None, None], np.nan, found)

    def variances(self, rows: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """Those of each x'b by the jackknife over subjects, given x'B as `rows`, by target."""
        kept, residuals, found = self.spectrum.kept(alpha), self.left_out(alpha), []
        for target in range(len(alpha)):
            pulls = np.array([residuals[own, target] @ self.U[own, :-1] for own in self.groups])
            found.append(((rows * kept[:, target] @ pulls.T) ** 2).sum(axis=1))
        return np.transpose(found)
