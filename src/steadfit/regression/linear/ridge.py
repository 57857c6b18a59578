"""Ridge regression, and the Bayesian regression that it equals."""

from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.errors import InputError, check_choice, proportion
from steadfit.base.features import Features, as_features
from steadfit.base.words import counted
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import leave_out, tuning
from steadfit.regression.linear.algebra.penalty import Penalty
from steadfit.regression.linear.algebra.spectrum import Spectrum
from steadfit.regression.linear.problem import Problem, make_problem
from steadfit.regression.linear.results.ridge import BayesFit, RidgeFit
from steadfit.regression.linear.results.tuning import Tuning

SEARCHES = ("loo", "gcv", "reml", "kfold")
FORMULAS = {"hkb": tuning.hoerl_kennard_baldwin, "lw": tuning.lawless_wang}


def ridge(
    X: Any,
    y: Any,
    *,
    alpha: Any = "loo",
    alphas: Any = None,
    penalty: Any = "variance",
    unpenalised: Any = (),
    prior_mean: Any = None,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
    frequency_weights: bool = False,
    df: float | None = None,
    folds: int = 10,
    shared_alpha: bool = False,
    sigma2: float | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> RidgeFit:
    """Minimise (y − Xb)'V⁻¹(y − Xb) + α (b − γ)'D(b − γ), with the intercept unpenalised.

    alpha: a number, one for each target, or a rule: "loo" (exact leave-one-out), "gcv", "reml",
        "kfold" (with `folds` and `seed`), "hkb" or "lw". `df` asks instead for the α that leaves
        so many effective coefficients.
    alphas: the values to choose among. By default the best α is found wherever it lies.
    penalty: D. "variance" standardises the columns, "identity" does not. A vector, a mapping by
        name or a positive semi-definite matrix is D itself, and a 0 leaves a term unpenalised.
    unpenalised: the names of columns to leave out of the penalty.
    prior_mean: γ, as a vector or by column name; 0 where not given.
    sample_weight, error_cov: V, as inverse variances, as variances, or as a matrix. With
        `frequency_weights`, a weight is the number of times that the row was observed.
    shared_alpha: one α for all targets, by their summed criterion. By default each has its own.
    sigma2: the error variance, if it is known.
    """
    grid = None if alphas is None else checks.alpha_grid(alphas)
    rule = _rule(alpha, grid, df)
    sigma2 = None if sigma2 is None else checks.number("sigma2", sigma2)
    confidence = proportion("confidence", confidence)
    problem = make_problem(
        X,
        y,
        intercept=intercept,
        sample_weight=sample_weight,
        error_cov=error_cov,
        frequency_weights=frequency_weights,
        penalty=penalty,
        unpenalised=unpenalised,
        prior_mean=prior_mean,
        pool=Pool(n_jobs, client, progress),
    )
    if rule in SEARCHES:
        tuned = _search(problem, rule, grid, shared_alpha, sigma2, folds, seed)
    else:
        tuned = Tuning(rule, _without_search(problem, rule, alpha, df, shared_alpha))
    options = {"alpha": alpha, "alphas": grid, "penalty": penalty, "prior_mean": prior_mean}
    options |= {
        "unpenalised": unpenalised,
        "df": df,
        "shared_alpha": shared_alpha,
        "sigma2": sigma2,
    }
    settings = checks.recorded(options)
    settings |= {"folds": int(folds), "seed": int(seed)} if rule == "kfold" else {}
    return RidgeFit(
        **problem.estimates(problem.spectrum.coef(tuned.alpha)),
        tuning=tuned,
        confidence=confidence,
        known_sigma2=sigma2,
        settings=settings | problem.settings | {"confidence": confidence},
        notes=problem.notes
        + (tuned.valley_notes(shared_alpha) if grid is None else tuned.edge_notes()),
    )


def _rule(alpha: Any, grid: np.ndarray | None, df: float | None) -> str:
    rule = alpha if isinstance(alpha, str) else "given"
    if isinstance(alpha, str):
        check_choice("alpha", alpha, (*SEARCHES, *FORMULAS))
    if df is not None:
        if rule != "loo":
            raise InputError("Give alpha or df, not both: each sets the amount of shrinkage.")
        rule = "df"
    if grid is not None and rule not in SEARCHES:
        raise InputError(
            "alphas are the values that 'loo', 'gcv', 'reml' or 'kfold' chooses among. Leave them "
            "out when α is set in another way."
        )
    return rule


def _search(
    problem: Problem,
    rule: str,
    grid: np.ndarray | None,
    shared: bool,
    sigma2: float | None,
    folds: int = 0,
    seed: int = 0,
) -> Tuning:
    design, spectrum = problem.design, problem.spectrum
    alphas = tuning.default_grid(spectrum) if grid is None else grid
    if rule == "loo":
        criterion = leave_out.loo_errors(design, spectrum, alphas)
    elif rule == "gcv":
        criterion = tuning.gcv(spectrum, alphas)
    elif rule == "reml" and sigma2 is None:
        criterion = tuning.reml(spectrum, alphas)
    elif rule == "reml":
        criterion = tuning.known_noise(spectrum, alphas, np.array(sigma2))
    else:

        def path(trained: Spectrum, target: int) -> np.ndarray:
            return trained.path(alphas, target)

        folds = checks.fold_count(folds, design.rows)
        criterion = leave_out.fold_errors(design, spectrum, path, folds, seed)
    refine = grid is None
    doubtful = refine and rule in ("loo", "gcv")
    evidence = tuning.residual_evidence(spectrum, alphas) if doubtful else None
    alpha, score = tuning.least(alphas, criterion, refine=refine, shared=shared, evidence=evidence)
    return Tuning(rule, alpha, alphas, criterion, score)


def _without_search(
    problem: Problem, rule: str, alpha: Any, df: float | None, shared: bool
) -> np.ndarray:
    spectrum, targets = problem.spectrum, len(problem.outputs)
    penalised = int(spectrum.penalised.sum())
    if rule == "df":
        free = spectrum.rank - penalised
        if not free < checks.number("df", df) <= spectrum.rank:
            raise InputError(f"df must be above {free} and at most {spectrum.rank}, not {df}.")
        return np.full(targets, tuning.for_df(spectrum, checks.number("df", df)))
    if rule in FORMULAS:
        if penalised < 3 or problem.is_wide or (shared and targets > 1):
            raise InputError(
                f"The rule '{rule}' starts from least squares on one target at a time, and needs "
                "3 or more penalised columns and more rows than columns. Use 'loo' or 'reml'."
            )
        return FORMULAS[rule](spectrum)
    if np.ndim(alpha) == 0:
        return np.full(targets, checks.number("alpha", np.asarray(alpha).item(), zero=True))
    given = checks.numbers("alpha", alpha)
    if given.shape != (targets,):
        raise InputError(
            f"alpha has {counted(given.size, 'value')} for {counted(targets, 'target')}. To "
            "choose among several values, pass them as alphas."
        )
    checks.number("alpha", float(given.min()), zero=True)
    return given


def bayes_regression(
    X: Any,
    y: Any,
    *,
    prior_mean: Any = None,
    prior_sd: Any = None,
    prior_cov: Any = None,
    sigma2: float | None = None,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
    confidence: float = 0.95,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> BayesFit:
    """The posterior of β under the prior N(γ, Σ): ridge with αD = σ²Σ⁻¹.

    Σ is `prior_cov`, or diag(`prior_sd`²) in each coefficient's own units; a column that a mapping
    leaves out, or whose SD is infinite, has a flat prior. With neither, the standardised
    coefficients share one prior variance, which is estimated. So is σ², by marginal likelihood,
    unless it is given.
    """
    features = as_features(X)
    sigma2 = None if sigma2 is None else checks.number("sigma2", sigma2)
    confidence = proportion("confidence", confidence)
    precision = _prior_precision(prior_sd, prior_cov, features)
    problem = make_problem(
        features,
        y,
        intercept=intercept,
        sample_weight=sample_weight,
        error_cov=error_cov,
        penalty=precision or "variance",
        prior_mean=prior_mean,
        pool=Pool(n_jobs, client, progress),
    )
    if precision is None:
        tuned = _search(problem, "reml", None, False, sigma2)
    elif sigma2 is None:
        tuned = Tuning("prior", tuning.likeliest_noise(problem.spectrum))
    else:
        tuned = Tuning("prior", np.full(len(problem.outputs), sigma2))
    options = {"prior_mean": prior_mean, "prior_sd": prior_sd, "prior_cov": prior_cov}
    settings = checks.recorded(options)
    return BayesFit(
        **problem.estimates(problem.spectrum.coef(tuned.alpha)),
        tuning=tuned,
        confidence=confidence,
        known_sigma2=sigma2,
        settings=settings | problem.settings | {"sigma2": sigma2, "confidence": confidence},
        notes=problem.notes,
    )


def _prior_precision(prior_sd: Any, prior_cov: Any, features: Features) -> Penalty | None:
    if prior_sd is not None and prior_cov is not None:
        raise InputError("Give prior_sd or prior_cov, not both.")
    if prior_cov is not None:
        covariance = checks.quadratic_form("prior_cov", prior_cov, features)
        if covariance.ndim == 2:
            try:
                return Penalty(np.linalg.cholesky(covariance), np.empty((len(covariance), 0)))
            except np.linalg.LinAlgError:
                raise InputError("prior_cov must be positive definite.") from None
        prior_sd = np.sqrt(covariance)
    if prior_sd is None:
        return None
    sd = checks.vector("prior_sd", prior_sd, features, np.inf, infinite=True)
    if (sd <= 0).any():
        column = features.labels([int(sd.argmin())])[0]
        raise InputError(f"The prior SD of '{column}' must be above 0, not {sd.min():g}.")
    return Penalty.of(1 / sd**2)
