"""Least squares corrected for measurement error.

The default is Croon's factor score regression, in which a `=~` block is fitted alone. Consistent
PLS takes the loadings from the PLS weights instead, and corrects in full whatever comes of it.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from steadfit.pathmodel import assessment, orientation
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.engine import attenuation
from steadfit.pathmodel.engine.factors import one_factor
from steadfit.pathmodel.engine.least_squares import fit_least_squares
from steadfit.pathmodel.fitters.least_squares import LeastSquaresFitter
from steadfit.pathmodel.fitting import Estimates, expansion
from steadfit.pathmodel.moments import Moments, diagonal, inverse, submatrix


@dataclass(frozen=True, eq=False)
class Attenuation:
    """By resample: the items' correlation R, the regressors' covariance S, its error E, the rows n,
    and each construct's weights on the first-order scores."""

    design: Design
    R: np.ndarray
    S: np.ndarray
    E: np.ndarray
    n: np.ndarray
    parts: np.ndarray

    @property
    def validity(self) -> np.ndarray:
        """q: each score's correlation with its factor."""
        return np.sqrt(np.maximum(1 - diagonal(self.E)[:, : len(self.design.constructs)], 0))

    def corrected(self, k: np.ndarray | float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        return attenuation.rescaled(self.S, self.E, k, self.design.products)

    def of_equation(self, target: int) -> tuple[np.ndarray, np.ndarray]:
        """The covariance that a target's equation is solved on, and the factors' SDs."""
        design, (_, sources) = self.design, self.design.equations[target]
        if design.by_pls or target not in design.written_targets:
            return self.corrected()
        ridge = (design.equation_ridge or {}).get(target, 0.0)
        S = self.S + ridge * np.diag(np.isin(range(self.S.shape[-1]), sources)) if ridge else self.S
        return self.corrected(attenuation.bearable(S, self.E, sources, target, self.n))


class _Level(NamedTuple):
    """One order of constructs. A factor's `loadings` are on it, and any other's on its score."""

    weights: np.ndarray
    loadings: np.ndarray
    validity: np.ndarray
    converged: np.ndarray


class CorrectedFitter(LeastSquaresFitter):
    """`start` holds each order's weights, and the anchors of its iteration."""

    def from_moments(self, given: Moments) -> Estimates:
        design, R = self.design, given.correlation
        first = self._measure(R, 0, design.first_order, design.item_blocks)
        C, K = first.weights.mT @ R @ first.weights, len(design.constructs)
        E = (1 - first.validity**2)[:, :, None] * np.eye(K)
        item_weights, converged = first.weights, first.converged
        V = np.broadcast_to(np.eye(K), C.shape)
        if design.second_order:
            second = self._measure(C, 1, design.second_order, design.components, first.validity)
            V = second.weights + np.diag(np.isin(range(K), design.first_order))
            item_weights, converged = item_weights @ V, converged & second.converged
            C, E = V.mT @ C @ V, V.mT @ E @ V
            E = C - self._with_second_order_factors(C - E, second)
        S = self._with_products(given, item_weights, C)
        errors = attenuation.with_product_errors(C, E, design.products)
        found = Attenuation(design, R, S, errors, np.broadcast_to(given.size, len(S)), V)
        P = found.corrected()[0]
        covariances = {k: found.of_equation(k)[0] for k in design.equations}
        paths, r_squared = self._solve(covariances, len(S))
        W, L = (np.pad(x, [(0, 0), (0, len(design.scored)), (0, 0)]) for x in first[:2])
        for k in design.second_order:
            weights, loadings = self._links(found, P, k)
            if design.scored:
                W[:, design.blocks[k], k], L[:, design.blocks[k], k] = weights, loadings
                continue
            W[..., k] = item_weights[..., k]
            L[..., k] = (first.loadings[..., design.components[k]] @ loadings[..., None])[..., 0]
            if design.mode_b[k]:
                paths[:, design.joining(k)], r_squared[:, k] = weights, 1
        if design.scored:
            R = (variables := expansion(design, W)).mT @ R @ variables
        arrays = (W, L, item_weights, paths, r_squared, converged, R, P)
        estimates = Estimates(*(array[:, None] for array in arrays))
        return replace(estimates, ends=self._ends(given, item_weights), attenuation=found)

    def _measure(
        self,
        R: np.ndarray,
        order: int,
        members: list[int],
        blocks: list[list[int]],
        bounds: np.ndarray | None = None,
    ) -> _Level:
        """The members, from the correlations of their items or of their components' scores."""
        design, stage = self.design, self.design.corrected_stages[order]
        W, L = np.zeros((2, *R.shape[:2], len(design.constructs)))
        q, converged = np.ones(W.shape[::2]), np.ones(len(R), bool)
        alone = not design.by_pls or (order == 1 and not design.scored)
        iterated = [
            k for k in members if len(blocks[k]) > 1 and not (alone and design.corrected[k])
        ]
        if iterated:
            start = self.start.get(("anchors", order))
            run = fit_least_squares(R, stage.structure, start=start, **self._controls)
            W[..., iterated] = run.weights[..., [stage.members.index(k) for k in iterated]]
            converged = run.converged
        for k in members:
            block, own = blocks[k], submatrix(R, blocks[k])
            if len(block) == 1:
                q[:, k] = np.sqrt(design.reliability.get(k, 1))
                W[:, block[0], k], L[:, block[0], k] = 1, q[:, k]
            elif k not in iterated:
                anchor = self.start[order][block, k] if self.start else None
                anchor = np.ones(len(block)) if design.unit_weights[k] else anchor
                found = one_factor(own, anchor, None if bounds is None else bounds[:, block])
                w = np.ones_like(found) if design.unit_weights[k] else found
                variance = (w[:, None] @ own @ w[..., None])[:, 0]
                W[:, block, k], L[:, block, k] = w / np.sqrt(variance), found
                q[:, k] = np.minimum((W[:, block, k] * found).sum(axis=1), 1)
            elif design.corrected[k]:
                w = W[:, block, k]
                reliability = assessment.rho_a(w[..., None])[:, 0]
                q[:, k] = np.sqrt(np.where(reliability > 0, reliability, np.nan))
                L[:, block, k] = w * (q[:, k] / (w**2).sum(axis=1))[:, None]
            else:
                L[:, block, k] = (own @ W[:, block, k, None])[..., 0]
        return _Level(W, L, q, converged)

    def _with_second_order_factors(self, true: np.ndarray, second: _Level) -> np.ndarray:
        """The scores' covariance without error, where a component's own part is error too.

        A component with a path of its own cannot speak for the whole, if there are others.
        """
        design = self.design
        for k in (k for k in design.second_order if design.corrected[k]):
            parts, q = design.components[k], second.validity[:, k, None]
            speaking = [j for j in parts if j not in design.linked] or parts
            a = second.loadings[:, speaking, k]
            row = q * (a[:, None] @ true[:, speaking])[:, 0] / (a**2).sum(axis=1, keepdims=True)
            row[:, parts], row[:, [k]] = q * second.loadings[:, parts, k], q**2
            true[:, k], true[:, :, k] = row, row
        return true

    def _links(self, found: Attenuation, P: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """A second-order construct's weights and loadings. A composite's weights are on factors."""
        design, parts = self.design, self.design.components[k]
        weights = found.parts[:, parts, k]
        if not design.mode_b[k]:
            return weights, P[:, parts, k]
        share = 1.0 if design.by_pls else attenuation.apart(found.S, found.E, parts, found.n)
        P, t = found.corrected(share)
        P, t = submatrix(P, parts), t[:, parts, None]
        on_factors = weights[..., None] * t
        if design.regressed[k]:
            ridge = (design.block_ridge or {}).get(k, 0.0)
            on_factors = inverse(P, ridge) @ (found.S[:, parts, k, None] / t)
        variance = on_factors.mT @ P @ on_factors
        on_factors /= np.sqrt(np.where(variance > 0, variance, np.nan))
        return on_factors[..., 0], (P @ on_factors)[..., 0]

    def _start(self, estimates: Estimates) -> dict[Any, Any]:
        W, V, R = (
            estimates.item_weights[0, 0],
            estimates.attenuation.parts[0],
            self.whole.correlation[0],
        )
        start: dict[Any, Any] = {0: W, 1: V}
        for order, C in enumerate([R, W.T @ R @ W][: 1 + bool(self.design.second_order)]):
            stage = self.design.corrected_stages[order]
            own = start[order][:, stage.members]
            start["anchors", order] = orientation.anchors(C, own, stage.structure, self.size)
        return start
