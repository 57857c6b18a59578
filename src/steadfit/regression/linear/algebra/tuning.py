"""Rules for ridge's α. A criterion is an array by α (rows) and target (columns), to be least."""

import numpy as np

from steadfit.regression.linear.algebra.spectrum import Spectrum

GRID_POINTS = 100
WIDEST_STEP = 0.3  # in ln α
LITTLE_EVIDENCE = 6  # degrees of freedom; see benchmarks/studies/shrinkage_valleys.py

# A criterion is analytic in ln α, so a polynomial through the nearest grid points gives it to
# many digits, with no further pass over the data.
_NODES = np.arange(9.0) - 4
_TO_POLYNOMIAL = np.linalg.inv(np.vander(_NODES, increasing=True))
_POWERS = np.arange(len(_NODES))[:, None]
_FINE = np.linspace(-4, 4, 513)
_TO_FINE = np.vander(_FINE, len(_NODES), increasing=True)


def default_grid(spectrum: Spectrum) -> np.ndarray:
    """Risk falls until α = σ² / max θ² at least (Hoerl and Kennard), so start below that."""
    if spectrum.residual_df <= 0:
        return grid_below(spectrum, np.inf)
    largest = (spectrum.z**2 / spectrum.strengths[:, None]).max(axis=0, initial=0)
    falling = spectrum.rss[largest > 0] / spectrum.residual_df / largest[largest > 0]
    return grid_below(spectrum, falling.min(initial=np.inf))


def grid_below(spectrum: Spectrum, alpha: float) -> np.ndarray:
    """Equal steps of ln α: from all but least squares, and well below `alpha`, to all but γ."""
    strengths = spectrum.strengths[spectrum.penalised]
    weakest, strongest = (strengths.min(), strengths.max()) if len(strengths) else (1, 1)
    low = max(min(1e-4 * weakest, 0.01 * alpha), 1e-14 * weakest)
    start, stop = np.log(low), np.log(1e4 * strongest)
    count = max(GRID_POINTS, int((stop - start) / WIDEST_STEP))
    return np.exp(start + (stop - start) / (count - 1) * np.arange(count))


def least(
    alphas: np.ndarray,
    criterion: np.ndarray,
    *,
    refine: bool,
    shared: bool = False,
    evidence: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each target's best α, or the best for their sum, and each one's criterion there.

    With `refine` the grid has equal steps in ln α, and the answer may lie between its points.
    `evidence` is the degrees of freedom of a criterion that is a mean squared error.
    """
    judged = criterion.sum(axis=1, keepdims=True) if shared else criterion
    best, targets = judged.argmin(axis=0), np.arange(criterion.shape[1])
    if evidence is not None:
        for column in np.flatnonzero(evidence[best] < LITTLE_EVIDENCE):
            best[column] = _surest_valley(judged[:, column], evidence)
    lowest = criterion[best, targets]
    if not refine:
        return alphas[best] * np.ones(len(targets)), lowest
    centre = np.clip(best, 4, len(alphas) - 5)
    polynomial = _TO_POLYNOMIAL @ (criterion[centre + _POWERS - 4, targets] - lowest)
    offset = _lowest_point(polynomial.sum(axis=1, keepdims=True) if shared else polynomial)
    offset = np.where((best == 0) | (best == len(alphas) - 1), best - centre, offset)
    alpha = alphas[centre] * (alphas[1] / alphas[0]) ** offset
    return alpha * np.ones(len(targets)), lowest + (polynomial * offset**_POWERS).sum(axis=0)


def residual_evidence(spectrum: Spectrum, alphas: np.ndarray) -> np.ndarray | None:
    """Satterthwaite's degrees of freedom of the residuals along α; None if they are always many."""
    if (df := spectrum.residual_df) >= LITTLE_EVIDENCE or not spectrum.penalised.any():
        return None
    lost = spectrum.lost(alphas)
    return (df + lost.sum(axis=0)) ** 2 / (df + (lost**2).sum(axis=0))


def _surest_valley(errors: np.ndarray, evidence: np.ndarray) -> int:
    """The local minimum downhill from where the error's upper 95% limit is least.

    With about as many columns as rows, the error near α = 0 rests on one or two squared residuals.
    It is then often tiny by chance, at a fit that predicts very badly.
    """
    from scipy.special import chdtri

    place = int((errors * evidence / chdtri(evidence, 0.95)).argmin())
    for step in (-1, 1):
        while 0 <= place + step < len(errors) and errors[place + step] < errors[place]:
            place += step
    return place


def _lowest_point(polynomial: np.ndarray) -> np.ndarray:
    """Among fine steps, and then at the vertex of the parabola through the nearest three."""
    fine = _TO_FINE @ polynomial
    place = np.clip(fine.argmin(axis=0), 1, len(_FINE) - 2)
    before, at, after = fine[place + _POWERS[:3] - 1, np.arange(len(place))]
    bend = before - 2 * at + after
    vertex = np.clip((before - after) / (2 * np.where(bend > 0, bend, np.inf)), -1, 1)
    return _FINE[place] + vertex * (_FINE[1] - _FINE[0])


def gcv(spectrum: Spectrum, alphas: np.ndarray) -> np.ndarray:
    """The mean squared residual over (1 − tr H / n)², where tr H counts the intercept."""
    moments = spectrum.moments
    alphas = np.maximum(alphas, 1e-30 * min(spectrum.strengths.min(initial=1), 1))
    slack = (spectrum.residual_df + spectrum.lost(alphas).sum(axis=0)) / moments.n
    return spectrum.rss_along(alphas) / moments.weight / np.maximum(slack[:, None] ** 2, 1e-300)


def marginal(spectrum: Spectrum, alphas: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Under β ~ N(γ, σ²(αD)⁻¹): y's degrees of freedom, log determinant and sum of squares."""
    lost, penalised = spectrum.lost(alphas), spectrum.penalised
    with np.errstate(divide="ignore"):
        log_determinant = -np.log(lost[penalised]).sum(axis=0)
    squares = spectrum.rss + lost.T @ spectrum.z**2
    return max(spectrum.residual_df + penalised.sum(), 1), log_determinant[:, None], squares


def reml(spectrum: Spectrum, alphas: np.ndarray) -> np.ndarray:
    """−2 × the restricted log likelihood, with σ² profiled out and constants dropped."""
    df, log_determinant, squares = marginal(spectrum, alphas)
    return df * np.log(np.maximum(squares / df, 1e-300)) + log_determinant


def known_noise(spectrum: Spectrum, alphas: np.ndarray, sigma2: np.ndarray) -> np.ndarray:
    """The same at a given σ²: one number, or one for each α."""
    df, log_determinant, squares = marginal(spectrum, alphas)
    sigma2 = np.reshape(sigma2, (-1, 1))
    return df * np.log(sigma2) + log_determinant + squares / sigma2


def likeliest_noise(spectrum: Spectrum) -> np.ndarray:
    """The σ² of greatest marginal likelihood when D is the prior's precision, so that α = σ²."""
    total = np.maximum(spectrum.rss + (spectrum.z**2).sum(axis=0), 1e-250)
    floor = np.where(spectrum.rss > 0, spectrum.rss / spectrum.moments.n, 1e-12 * total)
    grid = np.exp(np.arange(np.log(floor.min()) - 2, np.log(total.max()) + 2, WIDEST_STEP / 2))
    return least(grid, known_noise(spectrum, grid, grid), refine=True)[0]


def hoerl_kennard_baldwin(spectrum: Spectrum) -> np.ndarray:
    """(p − 2) s² / b'Db, with b from least squares."""
    return _plug_in(spectrum, (1 / spectrum.strengths) @ spectrum.z**2)


def lawless_wang(spectrum: Spectrum) -> np.ndarray:
    """(p − 2) s² ē / ‖Xb‖². The mean strength ē is n under the variance penalty."""
    penalised = spectrum.penalised
    fitted = (spectrum.z[penalised] ** 2).sum(axis=0)
    return _plug_in(spectrum, fitted / spectrum.strengths[penalised].mean())


def _plug_in(spectrum: Spectrum, signal: np.ndarray) -> np.ndarray:
    noise = (spectrum.penalised.sum() - 2) * spectrum.rss / spectrum.residual_df
    return np.divide(noise, signal, out=np.zeros_like(noise), where=signal > 0)


def for_df(spectrum: Spectrum, df: float) -> float:
    """The α at which Σ e / (e + α) = df, by bisection."""
    if df >= spectrum.rank:
        return 0.0
    strengths = np.log(spectrum.strengths[spectrum.penalised])
    low, high = strengths.min() - 40, strengths.max() + 40
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if spectrum.kept(np.exp([middle])).sum() > df else (low, middle)
    return float(np.exp(low))
