"""Minimise ‖z − Aθ‖² + α Σ|θ_j|^p for p ≥ 1, or the loss alone within ‖θ‖_p ≤ bound.

The lasso is the path solver's. For p > 1, Newton's method runs on whichever problem is
twice differentiable: the primal for p ≥ 2 and the dual below it, with q = p / (p − 1):

    maximise 2r'z − r'r − (p − 1) α Σ |2A_j'r / (αp)|^q.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steadfit.base.errors import InputError
from steadfit.regression.descent.columns import Columns
from steadfit.regression.descent.walk import Walk, begin, exactly
from steadfit.regression.linear.algebra import tuning
from steadfit.regression.linear.algebra.spectrum import Spectrum

MOST_NEWTON_STEPS = 300
MOST_STRIDES = 60


def norm(theta: np.ndarray, p: float) -> float:
    largest = float(np.abs(theta).max(initial=0))
    return largest and largest * float(np.linalg.norm(theta / largest, p))


def _signed_power(values: np.ndarray, exponent: float) -> np.ndarray:
    return np.sign(values) * np.abs(values) ** exponent


@dataclass(frozen=True, eq=False)
class LpProblem:
    """A has orthogonal rows, as the spectrum's standard form does."""

    A: np.ndarray
    z: np.ndarray
    p: float

    @property
    def q(self) -> float:
        return np.inf if self.p == 1 else self.p / (self.p - 1)

    @cached_property
    def strengths(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.A, self.A)

    @cached_property
    def gram(self) -> np.ndarray:
        return self.A.T @ self.A

    @property
    def is_tall(self) -> bool:
        return self.A.shape[0] >= self.A.shape[1]

    def ridge(self, alpha: float) -> np.ndarray:
        return self.A.T @ (self.z / (self.strengths + alpha))

    def like_ridge(self, alpha: float) -> float:
        """The α that shrinks about as much as this ridge α: αp‖θ‖_p^(p−1) = 2‖A'r‖_q at a fit."""
        theta = self.ridge(alpha)
        return 2 * alpha * norm(theta, self.q) / (self.p * norm(theta, self.p) ** (self.p - 1))

    @cached_property
    def top(self) -> float:
        """An α that leaves next to nothing; for the lasso, the least that leaves nothing."""
        if self.p == 1:
            return 2 * norm(self.A.T @ self.z, np.inf)
        return self.like_ridge(100 * self.strengths.max())

    def gap(self, theta: np.ndarray, alpha: float) -> float:
        """Primal minus dual value, over z'z: a bound on how far the objective is from its least."""
        if alpha == 0 or not self.z.any():
            return 0.0
        r = self.z - self.A @ theta
        primal = r @ r + alpha * (np.abs(theta) ** self.p).sum()
        shrunk = r * min(1, alpha * self.p / max(2 * norm(self.A.T @ r, np.inf), 1e-300))
        if self.p == 1:
            dual = 2 * shrunk @ self.z - shrunk @ shrunk
        else:
            with np.errstate(over="ignore"):
                dual = -min(self._dual_loss(r, alpha), self._dual_loss(shrunk, alpha))
        return max(float(primal - dual), 0) / float(self.z @ self.z)

    def path(self, alphas: np.ndarray) -> np.ndarray:
        """θ for each α of an ascending grid, as columns."""
        thetas = np.zeros((self.A.shape[1], len(alphas)))
        if self.z.any():
            solve = self._solver()
            for at, alpha in reversed(list(enumerate(alphas))):
                thetas[:, at] = solve(alpha) if alpha else self.ridge(0)
        return thetas

    def _solver(self) -> Callable[[float], np.ndarray]:
        """θ at any α, from wherever the calls before have got to."""
        if self.p > 1:
            return _Walk(self).to
        walks = [Walk(Columns.given(self.A.T), self.z[None], np.ones(len(self.z)), 1)]
        (top,) = begin(walks)

        def solve(alpha: float) -> np.ndarray:
            walks[0] = exactly(walks[0], alpha, top)
            return walks[0].theta()[0]

        return solve

    def within(self, bound: float) -> tuple[np.ndarray, float]:
        """θ and its α under ‖θ‖_p ≤ bound. α is 0 if least squares meets the bound."""
        if norm(self.ridge(0), self.p) <= bound:
            return self.ridge(0), 0.0
        if bound < 1e-15 * norm(self.ridge(0), self.p):
            raise InputError("`bound` is so small that every coefficient is 0 to 15 digits.")
        return self._search(bound, self._solver(), _stride(self.p))

    def _search(self, bound: float, solve: Callable, stride: float) -> tuple[np.ndarray, float]:
        """Find the α at which solve(α) has the bound as its norm."""
        from scipy.optimize import brentq

        def excess(log_alpha: float) -> float:
            return norm(solve(np.exp(log_alpha)), self.p) - bound

        low, floor = np.log(self.top), np.log(self.like_ridge(1e-13 * self.strengths.min()))
        high = np.log(2 * norm(self.A.T @ self.z, self.q)) - (self.p - 1) * np.log(bound)
        while excess(low) < 0:
            if low < floor:
                return solve(np.exp(low)), 0.0
            low, high = low - stride, low
        alpha = float(np.exp(brentq(excess, low, high, xtol=1e-13)))
        return solve(alpha), alpha

    def _dual_loss(self, r: np.ndarray, alpha: float) -> float:
        pulls = np.abs(2 * self.A.T @ r / (alpha * self.p))
        return float(r @ r - 2 * r @ self.z + (self.p - 1) * alpha * (pulls**self.q).sum())

    def from_residual(self, r: np.ndarray, alpha: float) -> np.ndarray:
        """The θ at which the penalty's gradient balances 2A'r."""
        return _signed_power(2 * self.A.T @ r / (alpha * self.p), self.q - 1)

    def solve_dual(self, r: np.ndarray, alpha: float) -> np.ndarray:
        def step(r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            pulls = 2 * self.A.T @ r / (alpha * self.p)
            gradient = 2 * (r - self.z + self.A @ _signed_power(pulls, self.q - 1))
            slopes = (self.q - 1) * np.abs(pulls) ** (self.q - 2) * 4 / (alpha * self.p)
            scaled = self.A * np.sqrt(slopes)
            return gradient, -np.linalg.solve(2 * np.eye(len(r)) + scaled @ scaled.T, gradient)

        return _newton(lambda r: self._dual_loss(r, alpha), step, r)

    def solve_primal(self, theta: np.ndarray, alpha: float) -> np.ndarray:
        A, p = self.A, self.p

        def loss(theta: np.ndarray) -> float:
            return float(((self.z - A @ theta) ** 2).sum() + alpha * (np.abs(theta) ** p).sum())

        def step(theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            gradient = 2 * A.T @ (A @ theta - self.z) + alpha * p * _signed_power(theta, p - 1)
            bends = alpha * p * (p - 1) * np.abs(theta) ** (p - 2)
            if self.is_tall:
                return gradient, -np.linalg.solve(2 * self.gram + np.diag(bends), gradient)
            bends = np.maximum(bends, max(1e-9 * bends.max(), 1e-13 * self.strengths.max()))
            scaled = A / bends  # Woodbury's identity
            inner = np.linalg.solve(np.eye(len(A)) / 2 + scaled @ A.T, scaled @ gradient)
            return gradient, scaled.T @ inner - gradient / bends

        return _newton(loss, step, theta)


def _stride(p: float) -> float:
    """In ln α."""
    return 1.2 * max(1, p - 1)


class _Walk:
    """Moves along α in short strides, so that Newton's method always starts near its answer."""

    def __init__(self, problem: LpProblem) -> None:
        self.problem, self.alpha = problem, problem.top
        self.stride = _stride(problem.p)
        self.state = problem.z if problem.p < 2 else problem.from_residual(problem.z, self.alpha)

    def to(self, target: float) -> np.ndarray:
        problem = self.problem
        strides = min(int(abs(np.log(target) - np.log(self.alpha)) / self.stride) + 1, MOST_STRIDES)
        for alpha in np.geomspace(self.alpha, target, strides + 1)[1:]:
            if problem.p < 2:
                self.state = problem.solve_dual(self.state * min(1, alpha / self.alpha), alpha)
            else:
                self.state = problem.solve_primal(self.state, alpha)
            self.alpha = alpha
        return problem.from_residual(self.state, target) if problem.p < 2 else self.state


def _newton(loss: Callable, step: Callable, x: np.ndarray) -> np.ndarray:
    """Damped Newton's method. `step` gives the gradient and the Newton direction."""
    with np.errstate(over="ignore", invalid="ignore"):
        value = loss(x)
        for _ in range(MOST_NEWTON_STEPS):
            gradient, direction = step(x)
            promised, length = -gradient @ direction, 1.0
            slack = 1e-14 * abs(value)
            while (
                not (trial := loss(x + length * direction)) <= value + slack - length * promised / 4
            ):
                length /= 2
                if length < 1e-30:
                    return x
            x, value = x + length * direction, trial
            if promised <= slack:
                break
    return x


def problems(spectrum: Spectrum, p: float) -> list[LpProblem]:
    """One for each target."""
    A, z = spectrum.standard_form()
    return [LpProblem(A, np.ascontiguousarray(column), p) for column in z.T]


def coefficient_path(spectrum: Spectrum, p: float, alphas: np.ndarray, target: int) -> np.ndarray:
    """One target's b − γ along α."""
    spectrum = replace(spectrum, axes=spectrum.axes.held())
    thetas = problems(spectrum, p)[target].path(alphas)
    return spectrum.lift(thetas, spectrum.z[:, [target]])


def default_grid(spectrum: Spectrum, p: float) -> np.ndarray:
    """From all but least squares to next to nothing."""
    parts = [part for part in problems(spectrum, p) if part.z.any()]
    if not parts:
        return np.ones(1)
    low = min(part.like_ridge(10 * tuning.default_grid(spectrum)[0]) for part in parts)
    return np.geomspace(low, max(part.top for part in parts), 50)
