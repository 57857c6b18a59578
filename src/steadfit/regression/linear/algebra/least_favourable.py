"""The minimax linear estimator, as the Bayes rule for a least favourable prior.

In coordinates where the data's information is diag(s) and the loss is C, the prior's covariance is
the N ⪰ 0 that maximises the Bayes risk

    f(N) = tr(C M N),  M = (I + N diag(s))⁻¹,  with gradient Q = M'CM,

within a region: tr N = 1 for the unit ball, or a fixed diagonal for a box. The rule θ = MN·score
has variance f − tr(NQ) and squared bias θ'Qθ, so its worst risk is f + gap.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from steadfit.base.matrix import spans
from steadfit.regression.linear.algebra.design import upper_factor

MOST_ITERATIONS = 50
MOST_GRADIENT_STEPS = 5000
Projection = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """The prior N, the estimator's gain on the score X'wy / σ², and the two sides' values."""

    prior: np.ndarray
    gain: np.ndarray
    bayes_risk: float
    gap: float
    iterations: int = 0

    @property
    def relative_gap(self) -> float:
        return self.gap / self.bayes_risk if self.gap else 0.0


class Region(Protocol):
    def largest(self, Q: np.ndarray, N: np.ndarray, Z: np.ndarray) -> float:
        """A bound on θ'Qθ within the region, which is tight at the equilibrium."""

    def normal_part(self, axes: np.ndarray, scales: np.ndarray) -> Projection:
        """In the basis `axes`: R ↦ the multiplier term E that makes (R − E) / scales feasible."""


class Ball:
    """θ'θ ≤ 1."""

    def largest(self, Q: np.ndarray, N: np.ndarray, Z: np.ndarray) -> float:
        return float(np.linalg.eigvalsh(Q)[-1])

    def normal_part(self, axes: np.ndarray, scales: np.ndarray) -> Projection:
        weights, identity = 1 / scales.diagonal(), np.eye(len(axes))
        weights /= weights.sum()
        return lambda R: (weights @ R.diagonal()) * identity


@dataclass(frozen=True, eq=False)
class Box:
    """|frame θ|_j ≤ 1 / √p for each j, where the frame is orthogonal."""

    frame: np.ndarray

    def largest(self, Q: np.ndarray, N: np.ndarray, Z: np.ndarray) -> float:
        """mean(ν) for a ν with diag(ν) ⪰ Q in the frame, from the better of two guesses."""
        Q, N, Z = (self.frame @ each @ self.frame.T for each in (Q, N, Z))
        guesses = len(Q) * (Q * N).sum(axis=1), (Q + Z).diagonal()
        return min(nu.mean() + np.linalg.eigvalsh(Q - np.diag(nu))[-1] for nu in guesses)

    def normal_part(self, axes: np.ndarray, scales: np.ndarray) -> Projection:
        V, (rows, columns) = self.frame @ axes, np.triu_indices(len(axes))
        weights = np.sqrt(np.where(rows == columns, 1, 2) / scales[rows, columns])
        root = np.empty((0, len(V)))  # of the Schur complement, too ill-conditioned to form
        for span in spans(len(rows), 4096):
            part = V[:, rows[span]] * V[:, columns[span]] * weights[span]
            root = upper_factor(np.vstack([root, part.T]))
        half = np.linalg.inv(root)

        def project(R: np.ndarray) -> np.ndarray:
            nu = half @ (half.T @ (V @ (R / scales) * V).sum(axis=1))
            return V.T * nu @ V

        return project


def _symmetric(matrix: np.ndarray) -> np.ndarray:
    return (matrix + matrix.T) / 2


def _response(s: np.ndarray, C: np.ndarray, N: np.ndarray) -> tuple[float, np.ndarray]:
    """f and M."""
    M = np.linalg.inv(np.eye(len(s)) + N * s)
    return float(np.vdot(C, M @ N)), M


def _judged(s: np.ndarray, C: np.ndarray, N: np.ndarray) -> Equilibrium:
    f, M = _response(s, C, N)
    Q = _symmetric(M.T @ C @ M)
    return Equilibrium(N, M @ N, f, max(np.linalg.eigvalsh(Q)[-1] - np.vdot(N, Q), 0))


def over_ball(s: np.ndarray, C: np.ndarray, tol: float) -> Equilibrium:
    """By a closed form where one holds, and otherwise by the interior-point method."""
    values, vectors = np.linalg.eigh(C)
    if len(s) == 1 or values[-2] <= 1e-15 * values[-1]:
        return _kuks_olman(s, vectors[:, -1], max(values[-1], 0))
    for closed_form in (_pinsker, _lauter):
        N = closed_form(s, C)
        if N is not None and (found := _judged(s, C, N / np.trace(N))).relative_gap <= tol / 100:
            return found
    return interior_point(s, C, Ball(), tol)


def _kuks_olman(s: np.ndarray, direction: np.ndarray, size: float) -> Equilibrium:
    """For a loss of rank one, ridge is minimax."""
    worst = direction / (1 + s)
    N = np.outer(worst, worst) / (worst @ worst)
    return Equilibrium(N, np.diag(1 / (1 + s)), size * float(direction @ worst), 0)


def _pinsker(s: np.ndarray, C: np.ndarray) -> np.ndarray | None:
    """n_i = (√C_ii / κ − 1)₊ / s_i with Σn = 1, for a diagonal C. What is left goes where s = 0."""
    if np.abs(C - np.diag(C.diagonal())).max() > 1e-9 * C.max():
        return None
    sizes, seen = np.sqrt(np.maximum(C.diagonal(), 0)), np.flatnonzero(s)
    seen = seen[np.argsort(-sizes[seen])]
    levels = np.cumsum(sizes[seen] / s[seen]) / (1 + np.cumsum(1 / s[seen]))
    blind = np.where(s == 0, sizes, 0)
    n = np.zeros(len(s))
    n[seen] = np.maximum(sizes[seen] / max(levels.max(initial=0), blind.max()) - 1, 0) / s[seen]
    if blind.max() > levels.max(initial=0):
        n[blind.argmax()] = max(1 - n.sum(), 0)
    return np.diag(n) if n.any() else None


def _lauter(s: np.ndarray, C: np.ndarray) -> np.ndarray | None:
    """N = K^½ (1 + tr E) / tr K^½ − E with E = diag(1 / s) and K = ECE, if that is ⪰ 0."""
    if not s.all():
        return None
    values, vectors = np.linalg.eigh(C / s / s[:, None])
    root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
    N = _symmetric(root) * (1 + (1 / s).sum()) / np.trace(root) - np.diag(1 / s)
    return N if np.linalg.eigvalsh(N)[0] > 0 else None


def interior_point(s: np.ndarray, C: np.ndarray, region: Region, tol: float) -> Equilibrium:
    """A primal-dual path-following method, with Nesterov–Todd scaling G and dual slack Z."""
    p = len(s)
    N, Z = np.eye(p) / p, np.empty(0)
    best, shortest = None, 0.0
    for iteration in range(MOST_ITERATIONS):
        f, M = _response(s, C, N)
        Q, P = _symmetric(M.T @ C @ M), _symmetric(s[:, None] * M)
        if iteration == 0:
            Z = 1.1 * np.linalg.eigvalsh(Q)[-1] * np.eye(p) - Q
        gap = max(region.largest(Q, N, Z) - np.vdot(N, Q), 0)
        if best is None or f + gap <= best.bayes_risk + best.gap or gap <= tol * f:
            best = Equilibrium(N, M @ N, f, gap, iteration)
        if gap <= tol * f:
            break
        try:
            L = np.linalg.cholesky(N)
            d, U = np.linalg.eigh(L.T @ Z @ L)
            if d[0] <= 0:
                break
            whitener = np.linalg.inv(L).T @ U  # W, with W'NW = I and N⁻¹ = WW'
            G, inverse = whitener * np.sqrt(d) @ whitener.T, whitener @ whitener.T
            rho = 0.1 if shortest > 0.8 else 0.5
            t = max(rho * d.sum(), 0.1 * min(gap, 10 * d.sum()), 0.2 * tol * f) / p
            mu = np.vdot(N, Q) + d.sum()
            delta = _direction(P, Q, G, Q + t * inverse, mu, t, region)
        except np.linalg.LinAlgError:  # rounding has reached the boundary; keep the best so far
            break
        delta_z = _symmetric(t * inverse - Z - G @ delta @ G)
        growth = np.linalg.eigvalsh(whitener.T @ delta @ whitener)
        z_whitener = L @ U / np.sqrt(d)
        z_step = _to_boundary(np.linalg.eigvalsh(z_whitener.T @ delta_z @ z_whitener))
        step = _to_boundary(growth)
        while step > 1e-8 and (
            _response(s, C, N + step * delta)[0] + t * np.log1p(step * growth).sum()
            < f * (1 - 1e-11)
        ):
            step /= 2
        N, Z, shortest = N + step * delta, Z + z_step * delta_z, min(step, z_step)
    assert best is not None
    return best


def _to_boundary(growth: np.ndarray) -> float:
    return min(1, 0.95 / max(-growth[0], 1e-300))


def _direction(
    P: np.ndarray,
    Q: np.ndarray,
    G: np.ndarray,
    target: np.ndarray,
    mu: float,
    t: float,
    region: Region,
) -> np.ndarray:
    """Solve PΔQ + QΔP + GΔG + multipliers = target for a feasible Δ, by projected conjugate
    gradients in a basis where the operator is nearly diagonal."""
    _, axes = np.linalg.eigh(P + G @ G / (2 * mu))
    P, Q, G, residual = (_symmetric(axes.T @ each @ axes) for each in (P, Q, G, target))
    scales = np.outer(np.maximum(P.diagonal(), 0), np.maximum(Q.diagonal(), 0))
    scales = scales + scales.T + np.outer(G.diagonal(), G.diagonal())
    normal_part = region.normal_part(axes, scales)
    residual -= normal_part(residual)
    residual -= normal_part(residual)  # again, as the multipliers dwarf what is left
    delta, search = np.zeros_like(P), residual / scales
    energy = np.vdot(residual, search)
    enough = min(9e-4 * energy, 0.01 * t)
    for _ in range(MOST_GRADIENT_STEPS):
        if energy <= enough and np.linalg.norm(residual) <= len(P) * t:
            break
        image = _symmetric(2 * P @ search @ Q + G @ search @ G)
        if not 0 < (curvature := np.vdot(search, image)) < np.inf:
            break
        length = energy / curvature
        delta += length * search
        residual -= length * image
        residual -= normal_part(residual)
        scaled = residual / scales
        energy, previous = np.vdot(residual, scaled), energy
        search = scaled + energy / previous * search
    return _symmetric(axes @ delta @ axes.T)


def maximin_over_ball(s: np.ndarray, C: np.ndarray) -> tuple[float, np.ndarray]:
    """The largest oracle risk θ'Cθ / (1 + θ'sθ) on the unit ball, and the θ that has it."""
    scale = 1 / np.sqrt(1 + s)
    values, vectors = np.linalg.eigh(scale[:, None] * C * scale)
    theta = scale * vectors[:, -1]
    return max(float(values[-1]), 0), theta / np.linalg.norm(theta)


def maximin_within_box(s: np.ndarray, C: np.ndarray, box: Box) -> float:
    """A lower bound: the oracle risk where the worst direction of the ball meets the box."""
    point = box.frame @ maximin_over_ball(s, C)[1]
    stretches = np.geomspace(1, 1e3, 20) / np.abs(point).max()
    thetas = box.frame.T @ np.clip(np.outer(point, stretches), -1, 1) / np.sqrt(len(s))
    return float(((C @ thetas * thetas).sum(axis=0) / (1 + s @ thetas**2)).max())
