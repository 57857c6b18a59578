"""Rating items, read as intervals of a latent scale.

Quantile regression on a few tied values collapses to slopes of 0. So each answer is replaced by
several draws of the continuous response behind it, given the whole row, and the model is fitted to
those. The draws follow `ordered_probit`'s model in each block, and a normal law between the blocks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadfit.pathmodel.engine.ordered_probit import NODES, draw_factors, fit_block, tabulate
from steadfit.pathmodel.engine.structure import Structure

MOST_CATEGORIES = 12
"""Those of a 0 to 10 scale, and one stray value."""
_CLASSES = 8
_EVIDENCE_NEEDED = 2.0  # benchmarks/studies/quantile_paths.py measures the trends that result


@dataclass(frozen=True, eq=False)
class Imputed:
    """Copies of the rows `origin`, with the latent mean of each category of each rating item."""

    values: np.ndarray
    origin: np.ndarray
    categories: np.ndarray
    means: np.ndarray


def few_valued(raw: np.ndarray) -> np.ndarray:
    """The items with few values: a run of whole numbers, or each used three times on average."""
    found = np.zeros(raw.shape[1], bool)
    for item, column in enumerate(raw.T):
        answers = column[~np.isnan(column)]
        levels = np.unique(answers)
        if 2 <= len(levels) <= MOST_CATEGORIES:
            short = np.all(levels == np.round(levels)) and np.ptp(levels) < MOST_CATEGORIES
            found[item] = short or len(answers) >= 3 * len(levels)
    return found


def rating_items(raw: np.ndarray, blocks: Sequence[Sequence[int]]) -> np.ndarray:
    """The few-valued items in blocks of such items. A sensor's figures in whole units are none."""
    found = few_valued(raw)
    for item in np.flatnonzero(found):
        levels = np.unique(raw[:, item][~np.isnan(raw[:, item])])
        in_units = np.abs(levels).max() > MOST_CATEGORIES and np.diff(levels).min() <= 1
        found[item] = len(levels) == 2 or not in_units
    for block in map(list, blocks):
        found[block] &= found[block].mean() >= 0.75
    return found


def latent_items(values: np.ndarray, ratings: np.ndarray, structure: Structure) -> np.ndarray:
    """The ratings to impute. A two-valued item that is only ever a regressor stays a dummy."""
    if not np.any(ratings) or not len(values):
        return np.zeros(values.shape[1], bool)
    packed, response = structure.packed, np.zeros(values.shape[1], bool)
    for k, block in enumerate(structure.blocks):
        if packed.paths[:, k].any() if len(block) == 1 else not packed.mode_b[k]:
            response[list(block)] = True
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return ratings & (low < high) & (response | ((values > low) & (values < high)).any(axis=0))


def impute(
    values: np.ndarray,
    weights: np.ndarray,
    latent: np.ndarray,
    structure: Structure,
    rng: np.random.Generator,
) -> Imputed:
    """Draw the `latent` items of each row several times. Row order does not matter."""
    from scipy.special import ndtri

    n, p = values.shape
    order = np.lexsort((weights, *values.T))
    values, weights = values[order], weights[order]
    codes, categories = _classify(values, weights, latent)
    groups = _groups(structure, p)
    slopes, gammas = _fit_groups(codes, weights, groups)
    likelihoods = np.empty((len(groups), n, len(NODES)))
    tables = [
        tabulate(codes[group], weights, slopes[group], gamma, out)
        for group, gamma, out in zip(groups, gammas, likelihoods, strict=True)
    ]
    copies = int(np.clip(20_000 // weights.sum(), 2, 8))
    precision = _factor_precision(likelihoods, weights)
    nodes = draw_factors(likelihoods, precision, _stratified(rng, (3, len(groups), n), copies))

    drawn = np.repeat(values.T[:, :, None], copies, axis=2)
    means = np.full(categories.shape, np.nan)
    for group, gamma, below, node in zip(groups, gammas, tables, nodes, strict=True):
        factor = NODES[node]
        noise = np.exp(gamma * factor)
        for place, item in enumerate(group):
            if not latent[item]:
                continue
            code = codes[item]
            low = below[place, np.maximum(code, 0)[:, None], node]
            high = below[place, np.where(code < 0, -1, code + 1)[:, None], node]
            level = low + (high - low) * _stratified(rng, (n,), copies)
            drawn[item] = slopes[item] * factor + noise * ndtri(np.clip(level, 1e-12, 1 - 1e-12))
            totals = np.bincount(code + 1, weights * drawn[item].mean(axis=1))[1:]
            means[item, : len(totals)] = totals / np.bincount(code + 1, weights)[1:]
    return Imputed(drawn.reshape(p, -1).T, np.repeat(order, copies), categories, means)


def _classify(
    values: np.ndarray, weights: np.ndarray, latent: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Codes (p, n) from 0, with −1 for missing, and the ratings' categories.

    Other items are cut into equally full classes, in which they inform the draws.
    """
    codes = np.full(values.T.shape, -1, np.int64)
    found = [np.unique(column[~np.isnan(column)]) for column in values.T]
    categories = np.full((len(codes), max(len(found[j]) for j in np.flatnonzero(latent))), np.nan)
    for item, (column, levels) in enumerate(zip(values.T, found, strict=True)):
        known = ~np.isnan(column)
        code = np.searchsorted(levels, column[known])
        if latent[item]:
            categories[item, : len(levels)] = levels
        elif len(levels) > _CLASSES:
            mass = np.bincount(code, weights[known])
            classes = np.floor(_CLASSES * (np.cumsum(mass) - mass / 2) / mass.sum())
            code = np.unique(classes, return_inverse=True)[1][code]
        codes[item, known] = code
    return codes, categories


def _groups(structure: Structure, p: int) -> list[list[int]]:
    """Items that share a factor: those of their smallest mode A block. Any other stands alone."""
    groups, free = [], set(range(p))
    for k in sorted(range(len(structure.blocks)), key=lambda k: len(structure.blocks[k])):
        group = [item for item in structure.blocks[k] if item in free]
        free -= set(group)
        groups += [[item] for item in group] if structure.packed.mode_b[k] else [group]
    return [group for group in groups if group] + [[item] for item in sorted(free)]


def _fit_groups(
    codes: np.ndarray, weights: np.ndarray, groups: list[list[int]]
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's slope, and each group's γ, shrunk to 0 as far as the evidence is weak.

    The evidence is the mean of the group's own (γ / its standard error)² and that of all groups.
    The shrinkage fades fast as it grows, so that a clear trend across levels is left whole.
    """
    slopes, gammas, evidence = np.empty(len(codes)), np.empty(len(groups)), np.empty(len(groups))
    for g, group in enumerate(groups):
        slopes[group], gammas[g], evidence[g] = fit_block(codes[group], weights)
    tested = evidence[evidence > 0]
    pooled = (evidence + tested.sum() / max(len(tested), 1)) / 2
    return slopes, gammas * (1 - (_EVIDENCE_NEEDED / np.maximum(pooled, _EVIDENCE_NEEDED)) ** 3)


def _factor_precision(likelihoods: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The inverse of the factors' correlation matrix.

    Posterior means m have cov(m_j, m_k) ≈ ρ_jk var(m_j) var(m_k). Small eigenvalues are raised.
    """
    prior = np.exp(-(NODES**2) / 2)
    means = likelihoods @ (prior * NODES) / (likelihoods @ prior)
    shares = weights / weights.sum()
    means -= (means @ shares)[:, None]
    covariance = (means * shares) @ means.T
    reliability = np.maximum(np.diag(covariance), 0.1)
    correlation = covariance / np.outer(reliability, reliability)
    np.fill_diagonal(correlation, 1)
    sizes, directions = np.linalg.eigh(correlation)
    return (directions / np.maximum(sizes, 0.1)) @ directions.T


def _stratified(rng: np.random.Generator, shape: tuple[int, ...], copies: int) -> np.ndarray:
    """Uniform draws (*shape, copies): one in each of `copies` equal strata, in random order."""
    strata = rng.permuted(np.broadcast_to(np.arange(copies), (*shape, copies)), axis=-1)
    return (strata + rng.random(strata.shape)) / copies
