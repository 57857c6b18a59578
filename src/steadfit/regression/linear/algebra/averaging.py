"""The posterior averaged over α, for intervals when α was itself estimated.

Taking such an α as known gives intervals that are too short, and of no length at all where the
data happen to favour shrinking everything. Instead, the mean squared distance of x'β from the
estimate is Σ_a weight_a [σ²_a x'(S + α_a D)⁻¹x + (x'b_a − x'b)²], over a grid of α.
"""

from dataclasses import dataclass, replace

import numpy as np

from steadfit.regression.linear.algebra import tuning, uncertainty
from steadfit.regression.linear.algebra.spectrum import Spectrum

NEGLIGIBLE = 1e-8


@dataclass(frozen=True, eq=False)
class Belief:
    """One target's likely values of α, their posterior probabilities, and σ² at each."""

    alphas: np.ndarray
    weights: np.ndarray
    sigma2: np.ndarray

    @classmethod
    def of(
        cls, alphas: np.ndarray, prior: np.ndarray, deviance: np.ndarray, sigma2: np.ndarray
    ) -> "Belief":
        weights = prior * np.exp((deviance.min() - deviance) / 2)
        kept = weights > NEGLIGIBLE * weights.max()
        return cls(alphas[kept], weights[kept] / weights[kept].sum(), sigma2[kept])

    @property
    def noise(self) -> float:
        return float(self.weights @ self.sigma2)


def about_penalty(spectrum: Spectrum, sigma2: float | None) -> list[Belief]:
    """The prior is uniform on the degrees of freedom that α leaves."""
    alphas = tuning.default_grid(spectrum)
    prior = (spectrum.kept(alphas) * spectrum.lost(alphas)).sum(axis=0)
    if sigma2 is None:
        df, _, squares = tuning.marginal(spectrum, alphas)
        deviance, noise = tuning.reml(spectrum, alphas), squares / df
    else:
        deviance = tuning.known_noise(spectrum, alphas, np.array(sigma2))
        noise = np.full_like(deviance, sigma2)
    return [Belief.of(alphas, prior, *each) for each in zip(deviance.T, noise.T, strict=True)]


def about_noise(spectrum: Spectrum, likeliest: np.ndarray) -> list[Belief]:
    """For a prior on β in absolute units, where α = σ². That has Jeffreys's prior."""
    beliefs = []
    for target, centre in enumerate(likeliest):
        one = replace(spectrum, z=spectrum.z[:, [target]], rss=spectrum.rss[[target]])
        reach = np.log(max((one.rss[0] + (one.z**2).sum()) / centre, 1)) + 2
        alphas = centre * np.exp(0.15 * np.arange(-40, reach / 0.15))
        prior = np.sqrt(one.residual_df + (one.lost(alphas) ** 2).sum(axis=0))
        beliefs.append(
            Belief.of(alphas, prior, tuning.known_noise(one, alphas, alphas)[:, 0], alphas)
        )
    return beliefs


def variance(
    beliefs: list[Belief], spectrum: Spectrum, alpha: np.ndarray, rows: np.ndarray | None
) -> np.ndarray:
    """As `uncertainty.posterior_variance`, in units of each belief's mean σ²."""
    scores = uncertainty.scores(spectrum, rows)
    squares, chosen = scores**2, spectrum.kept(alpha)
    unseen = uncertainty.unseen_variance(spectrum, rows, squares)
    columns = []
    for target, belief in enumerate(beliefs):
        kept, noise = spectrum.kept(belief.alphas), belief.weights * belief.sigma2
        moved = scores @ ((kept - chosen[:, [target]]) * spectrum.z[:, [target]])
        within = squares @ (kept @ noise) + unseen * (noise / belief.alphas).sum()
        columns.append((within + moved**2 @ belief.weights) / (belief.noise or 1))
    return np.column_stack(columns)
