"""The test given strata and covariates, for any outcome. Nothing in it is random.

AD is a weighted sum of components: location, spread and skew. Let u be a column's centred mid-rank,
A the residuals of (u, u², u³) on the design, and E those of the outcome's contrasts. Then

    U = vec(A′E)        V = Σ_s (A_s′A_s) ⊗ (E_s′E_s) / Σ_{i∈s} (1 − h_i)

With strata alone, V is U's exact covariance under permutation within them. Whitened in order,
component j gives a sum of squares Q_j on d_j degrees of freedom, and T = Σ λ_j Q_j is referred to
Σ λ_j χ²(d_j), with λ = (½, r/3, r/6) and r = ½ less the mean share of the two end values.
"""

import math
from typing import NamedTuple

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.entries import Entries, Run, empty_run, largest_block, spell_out
from steadfit.screening.kernels.tails import chi_squares_tail, skewed_tails

TESTED, RANK, TERMS = 3, 3, 4
"""A record holds the three tested terms, and then the rank within its batch, for the effect."""
WORTH_SKEW = 0.2


class Profiles(NamedTuple):
    """What each profile's rows share.

    Values are aligned within a `batch`, and compared within a `stratum`. `basis` spans the linear
    terms, and is orthonormal over the units. `contrasts` is E, and `member` a class or else −1.
    `exposure` is a unit's variance as a share of the pooled. If `averaged`, a profile is one unit.
    """

    batch: np.ndarray
    stratum: np.ndarray
    basis: np.ndarray
    contrasts: np.ndarray
    member: np.ndarray
    exposure: np.ndarray
    averaged: bool
    units: int


class _Sums(NamedTuple):
    """By stratum: units, degrees of freedom, means, and sums of powers and products."""

    size: np.ndarray
    freedom: np.ndarray
    mean: np.ndarray
    mean_contrast: np.ndarray
    members: np.ndarray
    terms: np.ndarray
    contrasts: np.ndarray
    term_powers: np.ndarray
    contrast_powers: np.ndarray


@jit
def test_adjusted(
    entries: Entries, profiles: Profiles, normal: np.ndarray, factorial: np.ndarray, others: float
) -> tuple[np.ndarray, np.ndarray]:
    """By column: T, its p-value and the rows observed. By column and contrast: the slope of the
    rank, z, z's p-value and the partial correlation.

    `normal` holds normal scores by doubled mid-rank. `others` scales λ₂ and λ₃.
    """
    width, (count, d) = len(entries.tallies), profiles.contrasts.shape
    overall, each = np.zeros((3, width)), np.full((4, width, d), np.nan)
    run, strata, batches = empty_run(entries), profiles.stratum.max() + 1, profiles.batch.max() + 1
    space, sums = _empty_sums(strata, d)
    records, weights = np.empty((len(run.repeats), TERMS)), np.empty(len(run.repeats))
    by_profile, by_batch = np.empty((count, 2 * TERMS + 1)), np.empty((batches, 2))
    U, V = np.empty((TERMS, d)), np.empty((TESTED * d, TESTED * d))
    for j in range(width):
        length, blocks = spell_out(entries, j, run)
        n = float(run.edges[blocks])
        overall[1, j], overall[2, j] = 1, n
        if blocks < 2:
            each[:2, j], each[2, j] = 0, 1
            continue
        lumpy = 2 * largest_block(run.edges, blocks) >= n
        aligned = batches > 1 and blocks > 3 and not lumpy
        _ranks(run, length, n, records, weights)
        if aligned:
            _align(run, length, n, profiles.batch, normal, by_batch, records)
        if batches > 1:
            _rank_within_batches(run, length, profiles.batch, by_batch, records)
        for i in range(length):
            records[i, 1], records[i, 2] = records[i, 0] ** 2, records[i, 0] ** 3
        ends = 0 if aligned else float(run.edges[1]) + n - run.edges[blocks - 1]
        length = _by_profile(run, length, records, weights, profiles.averaged, by_profile)
        space[:] = 0
        _fit(profiles, by_profile, sums)
        _cross(profiles, by_profile, sums, U)
        _covariance(run, length, records, weights, profiles, by_profile, sums, V)
        least = 1.0
        for k in range(d):
            found = _one_contrast(k, U, V[k, k], sums, lumpy, profiles.member[0] >= 0, factorial)
            each[0, j, k], each[1, j, k], each[2, j, k], each[3, j, k] = found
            least = min(least, found[2])
        t, p, df = _combined(U, V, others * (0.5 - ends / (2 * n)))
        floor = _floor(0, sums, profiles.member[0] >= 0, factorial) if d <= 2 else 0.0
        careful = min(least * (df + (df > 1)), 1.0)
        if lumpy and p < min(WORTH_SKEW, careful):
            t, p = t * math.log(careful) / math.log(p), careful
        overall[0, j], overall[1, j] = t, max(p, floor)
    return overall, each


@jit
def _empty_sums(strata: int, d: int) -> tuple[np.ndarray, _Sums]:
    """Views of one array, so that all are cleared at once."""
    at = np.cumsum(np.array([0, 1, 1, TERMS, d, d, TERMS**2, d * d, 2, 2 * d])) * strata
    space = np.zeros(at[-1])
    return space, _Sums(
        space[at[0] : at[1]],
        space[at[1] : at[2]],
        space[at[2] : at[3]].reshape(strata, TERMS),
        space[at[3] : at[4]].reshape(strata, d),
        space[at[4] : at[5]].reshape(strata, d),
        space[at[5] : at[6]].reshape(strata, TERMS, TERMS),
        space[at[6] : at[7]].reshape(strata, d, d),
        space[at[7] : at[8]].reshape(strata, 2),
        space[at[8] : at[9]].reshape(strata, d, 2),
    )


@jit
def _ranks(run: Run, length: int, n: float, records: np.ndarray, weights: np.ndarray) -> None:
    for i in range(length):
        middle = (float(run.edges[run.block[i]]) + run.edges[run.block[i] + 1]) / 2
        records[i, 0] = records[i, RANK] = middle / n - 0.5
        weights[i] = run.repeats[i]


@jit
def _align(
    run: Run,
    length: int,
    n: float,
    batch: np.ndarray,
    normal: np.ndarray,
    sums: np.ndarray,
    records: np.ndarray,
) -> None:
    """u becomes, nearly, the rank of the normal score's distance from its batch's mean.

    Permuting within batches leaves that unchanged, and a batch's own level then costs no power.
    """
    sums[:], spread = 0, 0.0
    for i in range(length):
        u, b = records[i, RANK], batch[run.profile[i]]
        records[i, 0] = math.copysign(normal[int(abs(u) * 2 * len(normal) + 0.5)], u)
        sums[b, 0] += run.repeats[i]
        sums[b, 1] += run.repeats[i] * records[i, 0]
    for i in range(length):
        b = batch[run.profile[i]]
        records[i, 0] -= sums[b, 1] / sums[b, 0]
        spread += run.repeats[i] * abs(records[i, 0]) / n
    for i in range(length):
        records[i, 0] /= 2 * math.sqrt(records[i, 0] ** 2 + 2 * spread**2 + 1e-12)


@jit
def _rank_within_batches(
    run: Run, length: int, batch: np.ndarray, counts: np.ndarray, records: np.ndarray
) -> None:
    """The rows of its batch below an entry, less those above, over twice the batch's size."""
    counts[:], start = 0, 0
    for end in range(1, length + 1):
        if end == length or run.block[end] != run.block[start]:
            for i in range(start, end):
                records[i, RANK] = counts[batch[run.profile[i]], 0]
            for i in range(start, end):
                counts[batch[run.profile[i]], 0] += run.repeats[i]
            for i in range(start, end):
                records[i, RANK] += counts[batch[run.profile[i]], 0]
            start = end
    for i in range(length):
        records[i, RANK] = records[i, RANK] / (2 * counts[batch[run.profile[i]], 0]) - 0.5


@jit
def _by_profile(
    run: Run,
    length: int,
    records: np.ndarray,
    weights: np.ndarray,
    averaged: bool,
    by_profile: np.ndarray,
) -> int:
    """Each profile's sums of the terms, and its weight last. Averaged, each is one record."""
    by_profile[:] = 0
    for i in range(length):
        by_profile[run.profile[i], -1] += weights[i]
        for a in range(TERMS):
            by_profile[run.profile[i], a] += weights[i] * records[i, a]
    if not averaged:
        return length
    length = 0
    for p in range(len(by_profile)):
        if by_profile[p, -1]:
            for a in range(TERMS):
                records[length, a] = by_profile[p, a] = by_profile[p, a] / by_profile[p, -1]
            run.profile[length], weights[length], by_profile[p, -1] = p, 1, 1
            length += 1
    return length


@jit(reorder=True)
def _fit(profiles: Profiles, by_profile: np.ndarray, sums: _Sums) -> None:
    """The strata's means, and each profile's fitted terms, which follow its sums.

    The slopes of a column with missing cells are those of the whole design, scaled up.
    """
    stratum, basis, contrasts = profiles.stratum, profiles.basis, profiles.contrasts
    size, mean, mean_contrast = sums.size, sums.mean, sums.mean_contrast
    for p in range(len(by_profile)):
        s, weight = stratum[p], by_profile[p, -1]
        size[s] += weight
        for a in range(TERMS):
            mean[s, a] += by_profile[p, a]
        for k in range(contrasts.shape[1]):
            mean_contrast[s, k] += weight * contrasts[p, k]
    for s in range(len(size)):
        share, sums.freedom[s] = 1 / max(size[s], 1), size[s] - 1
        for a in range(TERMS):
            mean[s, a] *= share
        for k in range(contrasts.shape[1]):
            mean_contrast[s, k] *= share
    for p in range(len(by_profile)):
        for a in range(TERMS):
            by_profile[p, TERMS + a] = mean[stratum[p], a]
    for q in range(len(basis)):
        b0 = b1 = b2 = b3 = 0.0
        for p in range(len(by_profile)):
            s, x, weight = stratum[p], basis[q, p], by_profile[p, -1]
            sums.freedom[s] -= weight * x * x
            b0 += x * (by_profile[p, 0] - weight * mean[s, 0])
            b1 += x * (by_profile[p, 1] - weight * mean[s, 1])
            b2 += x * (by_profile[p, 2] - weight * mean[s, 2])
            b3 += x * (by_profile[p, 3] - weight * mean[s, 3])
        scale = profiles.units / size.sum()
        for p in range(len(by_profile)):
            for a, slope in enumerate((b0, b1, b2, b3)):
                by_profile[p, TERMS + a] += basis[q, p] * slope * scale


@jit
def _cross(profiles: Profiles, by_profile: np.ndarray, sums: _Sums, U: np.ndarray) -> None:
    """U, and the contrasts' sums of products and powers."""
    U[:] = 0
    contrasts, mean = profiles.contrasts, sums.mean_contrast
    products, powers = sums.contrasts, sums.contrast_powers
    for p in range(len(by_profile)):
        s, weight = profiles.stratum[p], by_profile[p, -1]
        if profiles.member[p] >= 0:
            sums.members[s, profiles.member[p]] += weight
        for k in range(U.shape[1]):
            e = contrasts[p, k] - mean[s, k]
            for a in range(TERMS):
                U[a, k] += (by_profile[p, a] - weight * by_profile[p, TERMS + a]) * e
            for other in range(U.shape[1]):
                products[s, k, other] += weight * e * (contrasts[p, other] - mean[s, other])
            powers[s, k, 0] += weight * e**3
            powers[s, k, 1] += weight * e**4


@jit
def _covariance(
    run: Run,
    length: int,
    records: np.ndarray,
    weights: np.ndarray,
    profiles: Profiles,
    by_profile: np.ndarray,
    sums: _Sums,
    V: np.ndarray,
) -> None:
    """V's lower triangle. It grows if the far-out ranks have more than their share of exposure."""
    terms, powers, pooled, exposed = sums.terms, sums.term_powers, 1e-300, 0.0
    for i in range(length):
        p, weight = run.profile[i], weights[i]
        s = profiles.stratum[p]
        for a in range(TERMS):
            records[i, a] -= by_profile[p, TERMS + a]
            for b in range(a + 1):
                terms[s, a, b] += weight * records[i, a] * records[i, b]
        square = weight * records[i, 0] ** 2
        powers[s, 0] += square * records[i, 0]
        powers[s, 1] += square * records[i, 0] ** 2
        pooled, exposed = pooled + square, exposed + square * profiles.exposure[p]
    V[:], d = 0, len(V) // TESTED
    for s in range(len(terms)):
        for a in range(TESTED if sums.freedom[s] > 1e-6 else 0):
            for b in range(a + 1):
                share = terms[s, a, b] / sums.freedom[s] * max(exposed / pooled, 1.0)
                for k in range(d):
                    for other in range(d):
                        V[a * d + k, b * d + other] += share * sums.contrasts[s, k, other]


@jit
def _one_contrast(
    k: int,
    U: np.ndarray,
    variance: float,
    sums: _Sums,
    lumpy: bool,
    classes: bool,
    factorial: np.ndarray,
) -> tuple[float, float, float, float]:
    """Where one value fills half the column, U is a sum of rare jumps and far from normal."""
    squares = ranks = third = fourth = 0.0
    for s in range(len(sums.size)):
        size, own = sums.size[s], sums.contrasts[s, k, k]
        squares, ranks = squares + own, ranks + sums.terms[s, RANK, RANK]
        if size > 2:
            cubes = sums.term_powers[s, 0] * sums.contrast_powers[s, k, 0]
            third += cubes * size / ((size - 1) * (size - 2))
            excess = sums.contrast_powers[s, k, 1] / size - 3 * (own / size) ** 2
            fourth += sums.term_powers[s, 1] * max(excess, 0.0)
    if variance < 1e-18:
        return 0.0 if squares > 1e-12 else np.nan, 0.0, 1.0, np.nan
    z = U[0, k] / math.sqrt(variance)
    jump = max(abs(third) / variance, math.sqrt(fourth / variance)) if lumpy else 0.0
    p = max(skewed_tails(z, jump / math.sqrt(variance)), _floor(k, sums, classes, factorial))
    return U[RANK, k] / squares, z, p, U[RANK, k] / math.sqrt(squares * ranks)


@jit
def _floor(k: int, sums: _Sums, classes: bool, factorial: np.ndarray) -> float:
    """The least attainable p-value, from the strata in which the column varies."""
    ways, mirrored = 0.0, True
    for s in range(len(sums.size)):
        size, inside = int(sums.size[s]), int(sums.members[s, k])
        if sums.terms[s, 0, 0] > 1e-18 and sums.contrasts[s, k, k] > 1e-18:
            ways += factorial[size] - classes * (factorial[inside] + factorial[size - inside])
            mirrored &= not classes or 2 * inside == size
    return min((1 + mirrored) * math.exp(-ways), 1.0)


@jit
def _combined(U: np.ndarray, V: np.ndarray, r: float) -> tuple[float, float, float]:
    """T, its p-value and d₁, by Cholesky's method in place. A dependent pivot is skipped."""
    d, u = U.shape[1], U.ravel()
    t = d1 = d2 = d3 = noise = 0.0
    for a in range(len(V)):
        noise = max(noise, 1e-10 * V[a, a])
    for a in range(len(V)):
        pivot = V[a, a]
        if pivot <= noise + 1e-18:
            continue
        t += (0.5, r / 3, r / 6)[a // d] * u[a] ** 2 / pivot
        d1, d2, d3 = d1 + (a // d == 0), d2 + (a // d == 1), d3 + (a // d == 2)
        for b in range(a + 1, len(V)):
            share = V[b, a] / pivot
            u[b] -= share * u[a]
            for c in range(a + 1, b + 1):
                V[b, c] -= share * V[c, a]
    return t, chi_squares_tail(t, (0.5, r / 3, r / 6), (d1, d2, d3)), d1
