"""The test of classes with nothing to adjust for, and their rank sums.

At the cut b after each distinct value, G_b is the likelihood-ratio statistic of class against side.
With w_b the mean share of the two values beside the cut, the test is of t = Σ w_b G_b, as AD is
Σ w_b χ²_b / n. Whatever the ties, the largest eigenvalue of its limit is ½, and the rest have

    r₁ = Σ w_b − ½        r₂ = Σ w_b² + 2 Σ_{b<c} w_b w_c o_b / o_c − ¼

as their sum and sum of squares, where o_b is the odds of lying below the cut. So t, with Williams's
correction, is referred to ½ χ²(K − 1) + (r₂ / r₁) χ²((K − 1) r₁² / r₂).
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.entries import Entries, Run, empty_run, largest_block, spell_out
from steadfit.screening.kernels.gaps import ROUNDING, Form
from steadfit.screening.kernels.lattice import exact_tail
from steadfit.screening.kernels.tails import chi_squares_tail, skewed_tails

MOST_BIAS = 0.2  # Williams's formula runs past this near the ends, and the true bias does not
FEW_EXPECTED, WORTH_EXACT = 20, 0.1
"""Two classes get the exact test if fewer rows of one are expected off the commonest value, and the
formula gives a p-value under WORTH_EXACT. benchmarks/studies/screening_level.py checks these."""


@jit
def test_classes(
    entries: Entries, form: Form, tables: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's index, p-value and class sizes. `tables` holds x ln x and ln x!."""
    width, _, classes = entries.tallies.shape
    scores, p_values = np.zeros(width), np.ones(width)
    sizes, run = np.zeros((width, classes), np.uint32), empty_run(entries)
    below, inverses = np.empty(classes, np.uint32), np.empty(classes)
    for j in range(width):
        length, blocks = spell_out(entries, j, run)
        size, present, least = sizes[j], 0, np.inf
        for i in range(length):
            size[run.profile[i]] += run.repeats[i]
        for r in range(classes):
            below[r], inverses[r] = 0, 1 / size[r] if size[r] else 0
            present, least = present + (size[r] > 0), min(least, size[r] or np.inf)
        if blocks < 2 or present < 2:
            continue
        n = float(run.edges[blocks])
        off, df = n - largest_block(run.edges, blocks), present - 1.0
        williams, m = (n * inverses.sum() - 1) / (6 * n * df), min(off, n / 2)
        middle = n / m + n / (n - m)
        walked = _walk(run, length, size, inverses, below, form, tables[0], williams, middle)
        scores[j], t, first, second, bias = walked
        t = (t - df * bias) / (1 + williams * (middle - 1))
        rest = (second / first, df * first**2 / second) if second > 1e-14 else (0.0, 0.0)
        p = chi_squares_tail(t, (0.5, rest[0]), (df, rest[1]))
        if present == 2 and p < WORTH_EXACT and off * least / n < FEW_EXPECTED:
            p = exact_tail(run, length, blocks, inverses.argmax(), p, tables)
        p_values[j] = p
    return scores, p_values, sizes


@jit
def _walk(
    run: Run,
    length: int,
    sizes: np.ndarray,
    inverses: np.ndarray,
    below: np.ndarray,
    form: Form,
    f: np.ndarray,
    williams: float,
    middle: float,
) -> tuple[float, float, float, float, float]:
    """The index as `gaps` defines it, t, r₁, r₂, and the bias of the cuts beyond the middle one's.

    Each entry costs the same for any K.
    """
    profile, count, block, edges = run
    rows = edges[block[length - 1] + 1]
    n = float(rows)
    squares = cells = index = t = total = paired = odds = bias = 0.0
    for i in range(length - 1):
        r, b = profile[i], block[i]
        old, new = below[r], np.uint32(below[r] + count[i])
        below[r] = new
        squares += count[i] * (float(old) + new) * inverses[r]
        cells += f[new] - f[old] + f[np.uint32(sizes[r] - new)] - f[np.uint32(sizes[r] - old)]
        if block[i + 1] == b:
            continue
        edge = edges[b + 1]
        B, inverse = float(edge), 1 / (float(edge) * (n - edge))
        tied = (float(edges[b + 2]) - edges[b]) / 2
        t += tied * (cells - f[edge] - f[np.uint32(rows - edge)] + f[rows])
        total += tied
        bias += tied * min(max(williams * (n * n * inverse - middle), 0.0), MOST_BIAS)
        paired += tied * (tied + 2 * odds * (n - B) ** 2 * inverse)
        odds += tied * B * B * inverse
        gap = _range(below, inverses) if form.range else squares - B * B * (1 / n)
        gap *= inverse if form.by_variance else 1
        tied = tied if form.symmetric else B - edges[b]
        index = max(index, gap) if form.largest else index + tied * gap
    index /= 1 if form.largest or form.by_variance else n * n
    return index * (index > ROUNDING), 2 * t / n, total / n - 0.5, paired / n**2 - 0.25, bias / n


@jit
def _range(below: np.ndarray, inverses: np.ndarray) -> float:
    low, high = 1.0, 0.0
    for r in range(len(below)):
        if inverses[r]:
            low, high = min(low, below[r] * inverses[r]), max(high, below[r] * inverses[r])
    return high - low


@jit
def each_against_the_rest(entries: Entries) -> np.ndarray:
    """By column and class: AUC − ½, Mann and Whitney's z, and a p-value that allows for skew."""
    width, _, classes = entries.tallies.shape
    found, run = np.full((3, width, classes), np.nan), empty_run(entries)
    profile, count, block, edges = run
    sizes, sums = np.empty(classes, np.int64), np.empty(classes, np.int64)
    for j in range(width):
        length, blocks = spell_out(entries, j, run)
        n, second, third = edges[blocks] + 0, 0.0, 0.0
        sizes[:] = sums[:] = 0
        for i in range(length):
            sizes[profile[i]] += count[i]
            sums[profile[i]] += count[i] * (np.int64(edges[block[i]]) + edges[block[i] + 1] - n)
        for b in range(blocks):
            rank = (float(edges[b]) + edges[b + 1] - n) / 2
            square = (float(edges[b + 1]) - edges[b]) * rank**2
            second, third = second + square, third + square * rank
        for r in range(classes):
            pairs = float(sizes[r]) * (n - sizes[r])
            if pairs:
                variance = pairs * second / (n * (n - 1.0))
                cumulant = pairs * (n - 2 * sizes[r]) * third / (n * (n - 1.0) * max(n - 2, 1))
                z = sums[r] / 2 / np.sqrt(variance) if variance else 0.0
                found[0, j, r], found[1, j, r] = sums[r] / 2 / pairs, z
                found[2, j, r] = skewed_tails(z, abs(cumulant) / variance**1.5) if variance else 1
    return found
