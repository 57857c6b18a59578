"""A block of ratings as a one-factor ordered probit whose noise may grow with the factor.

Item h cuts a_h ξ + exp(γ ξ) ε_h into its categories, with ξ and ε standard normal. The thresholds
are always those that reproduce the item's observed shares, which leaves the slopes a and one γ to
be found by maximum likelihood. It is γ that makes loadings differ between quantiles. The factor
lives on a grid, so that a likelihood is a product of table rows.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.stats.normal import normal
from steadfit.stats.vectors import add_multiple, assign, dot, solve_positive

NODES = np.linspace(-4.2, 4.2, 32)
_PRIOR = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()
_SLOPE_SD, _GAMMA_SD = 3.0, 0.5
"""Weak normal priors, which settle what a small block leaves open."""
_STEEPEST, _LARGEST_GAMMA = 4.0, 0.6
_LONE_SLOPE = 2.5
_LEAST_PROBABILITY = 1e-9


def fit_block(codes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The slopes, γ, and (γ / its standard error)², from codes (items, n) with −1 for missing."""
    if len(codes) == 1:
        return np.array([_LONE_SLOPE]), 0.0, 0.0
    theta = np.append(_starting_slopes(codes, weights), 0.0)
    information = _maximise(codes, weights, _shares(codes, weights), theta)
    return theta[:-1], theta[-1], theta[-1] ** 2 * information


def tabulate(
    codes: np.ndarray, weights: np.ndarray, slopes: np.ndarray, gamma: float, out: np.ndarray
) -> np.ndarray:
    """P(code < c | node) as (items, c, nodes). Each row's likelihood goes in out (n, nodes)."""
    shares = _shares(codes, weights)
    tables = np.empty((3, *shares.shape, len(NODES)))
    _tables(shares, np.append(slopes, gamma), np.full(shares.shape, np.nan), tables)
    _likelihoods(codes, tables[0], out)
    return tables[0]


def _starting_slopes(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From the first principal component of the codes, turned to agree with the first item."""
    known = codes >= 0
    means = np.maximum(codes, 0) @ weights / np.maximum(known @ weights, 1)
    centred = known * (codes - means[:, None]) * np.sqrt(weights)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    sizes, directions = np.linalg.eigh(centred @ centred.T)
    loadings = 0.93 * np.sqrt(sizes[-1]) * directions[:, -1] * np.copysign(1, directions[0, -1])
    return loadings / np.sqrt(1 - loadings**2)


@jit
def _shares(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(items, most categories + 1): the share of answers below each category."""
    shares = np.zeros((len(codes), max(codes.max(), 0) + 2))
    for h in range(len(codes)):
        for i in range(len(weights)):
            shares[h, codes[h, i] + 1] += weights[i]
        shares[h, 0] = 0.0
        for c in range(1, shares.shape[1]):
            shares[h, c] += shares[h, c - 1]
        for c in range(1, shares.shape[1]):
            shares[h, c] = shares[h, c] / shares[h, -1] if shares[h, -1] else 1.0
    return shares


@jit
def _maximise(
    codes: np.ndarray, weights: np.ndarray, shares: np.ndarray, theta: np.ndarray
) -> float:
    """Move theta = (slopes, γ) to the posterior mode, and return the information about γ.

    Steps use the outer product of the rows' scores, and are halved whenever they turn back.
    """
    size = len(theta)
    cuts = np.full(shares.shape, np.nan)
    tables = np.empty((3, size - 1, shares.shape[1], len(NODES)))
    likelihoods = np.empty((len(weights), len(NODES)))
    information, step, previous = np.empty((size, size)), np.empty(size), np.zeros(size)
    rate = 1.0
    for _ in range(30):
        _tables(shares, theta, cuts, tables)
        _likelihoods(codes, tables[0], likelihoods)
        _scores(codes, weights, tables, likelihoods, step, information)
        for j in range(size):
            precision = 1 / (_GAMMA_SD if j == size - 1 else _SLOPE_SD) ** 2
            step[j] -= precision * theta[j]
            information[j, j] += precision
        solve_positive(information, step, size)
        if dot(step, previous) < -0.5 * dot(previous, previous):
            rate /= 2
        assign(previous, step)
        moved, shrink = 0.0, min(rate, 0.7 / np.sqrt(dot(step, step)))
        for j in range(size):
            bound = _LARGEST_GAMMA if j == size - 1 else _STEEPEST
            new = min(bound, max(-bound, theta[j] + shrink * step[j]))
            moved, theta[j] = max(moved, abs(new - theta[j]) / bound), new
        if moved < 0.004:
            break
    return information[-1, -1]


@jit(reorder=True)
def _tables(shares: np.ndarray, theta: np.ndarray, cuts: np.ndarray, out: np.ndarray) -> None:
    """out[0, h, c] = P(code_h < c | node); out[1] and out[2] its derivatives by a_h and by γ.

    The derivatives let the threshold move so as to keep its share. `cuts` holds the thresholds,
    or NaN before the first call.
    """
    Q = len(NODES)
    sharpness, by_cut = np.empty(Q), np.empty(Q)
    for q in range(Q):
        sharpness[q] = np.exp(-theta[-1] * NODES[q])
    out.fill(0.0)
    for h in range(len(shares)):
        for c in range(1, shares.shape[1]):
            share, below, by_slope, by_gamma = (
                shares[h, c],
                out[0, h, c],
                out[1, h, c],
                out[2, h, c],
            )
            if share > 1 - 1e-12:
                below.fill(1.0)
                continue
            slope, cut, width = theta[h], cuts[h, c], np.sqrt(1 + theta[h] ** 2)
            if np.isnan(cut):
                cut = width * 4.91 * (share**0.14 - (1 - share) ** 0.14)  # about Φ⁻¹(share)
            for _ in range(30):
                for q in range(Q):
                    u = (cut - slope * NODES[q]) * sharpness[q]
                    below[q], density = normal(u)
                    by_cut[q], by_gamma[q] = density * sharpness[q], -density * u * NODES[q]
                step = (share - dot(below, _PRIOR)) / dot(by_cut, _PRIOR)
                cut += min(width / 2, max(-width / 2, step))
                if abs(step) < 1e-3:
                    break
            cuts[h, c] = cut
            for q in range(Q):
                by_slope[q] = -by_cut[q] * NODES[q]
            add_multiple(by_slope, -dot(by_slope, _PRIOR) / dot(by_cut, _PRIOR), by_cut)
            add_multiple(by_gamma, -dot(by_gamma, _PRIOR) / dot(by_cut, _PRIOR), by_cut)


@jit(reorder=True)
def _likelihoods(codes: np.ndarray, below: np.ndarray, out: np.ndarray) -> None:
    """out[i, q] is proportional to P(row i's answers | node q)."""
    out.fill(1.0)
    for i in range(len(out)):
        for h in range(len(codes)):
            c = codes[h, i]
            if c < 0:
                continue
            scale = 1 / dot(out[i], _PRIOR) if h % 16 == 15 else 1.0  # long blocks would underflow
            for q in range(len(NODES)):
                out[i, q] *= scale * (abs(below[h, c + 1, q] - below[h, c, q]) + _LEAST_PROBABILITY)


@jit(reorder=True)
def _scores(
    codes: np.ndarray,
    weights: np.ndarray,
    tables: np.ndarray,
    likelihoods: np.ndarray,
    total: np.ndarray,
    products: np.ndarray,
) -> None:
    """The sum over rows of the log likelihood's gradient, and of its outer product.

    The derivatives in `tables` are overwritten by those of log P(code = c | node), times the prior.
    """
    for h in range(len(codes)):
        for c in range(tables.shape[2] - 1):
            for q in range(len(NODES)):
                probability = abs(tables[0, h, c + 1, q] - tables[0, h, c, q]) + _LEAST_PROBABILITY
                for by in range(1, 3):
                    change = tables[by, h, c + 1, q] - tables[by, h, c, q]
                    tables[by, h, c, q] = _PRIOR[q] * change / probability
    score = np.empty(len(total))
    total.fill(0.0)
    products.fill(0.0)
    for i in range(len(weights)):
        row = likelihoods[i]
        scale = 1 / dot(row, _PRIOR)
        score.fill(0.0)
        for h in range(len(codes)):
            c = codes[h, i]
            if c >= 0:
                score[h] = scale * dot(row, tables[1, h, c])
                score[-1] += scale * dot(row, tables[2, h, c])
        for j in range(len(score)):
            total[j] += weights[i] * score[j]
            for k in range(j + 1):
                products[j, k] += weights[i] * score[j] * score[k]


@jit(reorder=True)
def draw_factors(
    likelihoods: np.ndarray, precision: np.ndarray, uniforms: np.ndarray
) -> np.ndarray:
    """Nodes (blocks, n, copies) from the factors' joint posterior, by Gibbs sweeps.

    Each chain starts at the blocks' own posterior means. `uniforms` is (sweeps, blocks, n, copies).
    """
    sweeps, G, n, copies = uniforms.shape
    nodes = np.empty((G, n, copies), np.int64)
    start, factors, mass, moment = np.empty(G), np.empty(G), np.empty(len(NODES)), _PRIOR * NODES
    for i in range(n):
        for g in range(G):
            start[g] = dot(likelihoods[g, i], moment) / dot(likelihoods[g, i], _PRIOR)
        for copy in range(copies):
            assign(factors, start)
            for sweep in range(sweeps):
                for g in range(G):
                    mean = factors[g] - dot(precision[g], factors) / precision[g, g]
                    sharpness, likelihood, left = np.sqrt(precision[g, g]), likelihoods[g, i], 0.0
                    for q in range(len(mass)):
                        mass[q] = likelihood[q] * normal((NODES[q] - mean) * sharpness)[1]
                        left += mass[q]
                    left *= uniforms[sweep, g, i, copy]
                    node = 0
                    for q in range(len(mass) - 1):
                        left -= mass[q]
                        node += left > 0
                    nodes[g, i, copy], factors[g] = node, NODES[node]
    return nodes
