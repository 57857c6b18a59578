"""How columns depend on one another, from any root R of their Gram matrix."""

from dataclasses import dataclass

import numpy as np

from steadfit.regression.linear.algebra.design import column_squares
from steadfit.regression.linear.algebra.spectrum import Moments
from steadfit.stats.dependence import combinations_of, independent_columns


@dataclass(frozen=True)
class Dependency:
    """x_column = constant + Σ weights × x_others, exactly."""

    column: int
    others: np.ndarray
    weights: np.ndarray
    constant: float


def spanning_columns(root: np.ndarray) -> np.ndarray:
    """As many independent columns as the root has rows, earlier ones preferred."""
    rank, p = root.shape
    if rank == p:
        return np.arange(p)
    conditioned = np.linalg.qr(unit_columns(root).T)[0].T  # the dependencies are the same
    return independent_columns(conditioned, 1e-4 / np.sqrt(p))


def exact_dependencies(root: np.ndarray, kept: np.ndarray, moments: Moments) -> list[Dependency]:
    """Each redundant column in terms of the independent ones, `kept`."""
    lengths, found = np.sqrt(moments.squares), []
    for column, standard in combinations_of(unit_columns(root), kept).items():
        others = np.array(list(standard), int)
        weights = np.array(list(standard.values())) * lengths[column] / lengths[others]
        parts = np.append(-weights * moments.x_mean[others], moments.x_mean[column])
        constant = parts.sum() if abs(parts.sum()) > 1e-9 * np.abs(parts).sum() else 0.0
        found.append(Dependency(column, others, weights, float(constant)))
    return found


def inverse_correlation(root: np.ndarray) -> np.ndarray:
    """C⁻¹ for independent columns. Its diagonal holds the variance inflation factors."""
    inverse = np.linalg.inv(root / np.sqrt(column_squares(root)))
    return inverse @ inverse.T


def partners(inverse: np.ndarray, column: int) -> np.ndarray:
    """The columns that weigh most in this one's regression on all others, the heaviest first."""
    weights = np.abs(inverse[column])
    weights[column] = 0
    order = np.argsort(-weights, kind="stable")
    return order[weights[order] >= 0.2 * weights.max()]


def belsley(root: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Condition indices d₁ / d_k, and proportions π_kj ∝ v_jk² / d_k² that sum to 1 by column."""
    _, values, right = np.linalg.svd(unit_columns(root), full_matrices=False)
    parts = (right / values[:, None]) ** 2
    totals = parts.sum(axis=0)
    return values.max(initial=0) / values, parts / np.where(root.any(axis=0), totals, np.nan)


def with_constant(root: np.ndarray, moments: Moments) -> np.ndarray:
    """The root of [1 X]'w[1 X], from that of the centred X."""
    first = np.sqrt(moments.weight) * np.append(1, moments.x_mean)
    return np.vstack([first, np.column_stack([np.zeros(len(root)), root])])


def unit_columns(root: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(column_squares(root))
    return root / np.where(lengths > 0, lengths, 1)
