"""Ridge regression, and the Bayesian regression that it equals."""

from dataclasses import replace
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.checks import check_one_of, checked
from steadfit.base.errors import InputError
from steadfit.base.features import Features, as_features
from steadfit.base.magnitudes import LEAST
from steadfit.base.options import documented
from steadfit.base.words import counted
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import leave_out, tuning
from steadfit.regression.linear.algebra.penalty import Penalty
from steadfit.regression.linear.algebra.spectrum import Spectrum
from steadfit.regression.linear.problem import Problem, make_problem
from steadfit.regression.linear.ridge_fit import BayesFit, RidgeFit
from steadfit.regression.options import FOLDS, BayesOptions, RidgeOptions
from steadfit.regression.tuning import CHOSEN_BY, Tuning, alpha_grid

SEARCHES = ("loo", "gcv", "reml", "kfold")
FORMULAS = {"hkb": tuning.hoerl_kennard_baldwin, "lw": tuning.lawless_wang}


@documented(RidgeOptions)
def ridge(
    X: Any,
    y: Any,
    *,
    alpha: Any = None,
    alphas: Any = None,
    penalty: Any = "variance",
    unpenalised: Any = (),
    prior_mean: Any = None,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
    subject: Any = None,
    incomplete: str = "refuse",
    frequency_weights: bool = False,
    df: float | None = None,
    folds: int | None = None,
    shared_alpha: bool = False,
    sigma2: float | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> RidgeFit:
    """Minimise (y − Xb)'V⁻¹(y − Xb) + α (b − γ)'D(b − γ), with the intercept unpenalised.

    V is given by `sample_weight` (inverse variances) or `error_cov` (variances, or a matrix).
    `alpha` may hold a number for each target. A value for each column may be a mapping by name.
    `subject` has an ID for each row, and rows that share one are always left out together.
    """
    options, pool = RidgeOptions.among(locals()), Pool(n_jobs, client, progress)
    grid = None if alphas is None else alpha_grid(alphas)
    rule = _rule(options.alpha, grid, df)
    problem = make_problem(X, y, vars(options), sample_weight, error_cov, pool, subject)
    notes = problem.notes
    if subject is not None and rule == "loo" and problem.by_subject is None:
        rule, options = "kfold", replace(options, alpha="kfold")
    if subject is not None and rule in ("gcv", "reml", *FORMULAS):
        notes += (f"The rule '{rule}' takes the rows as independent, whatever their `subject`.",)
    if rule == "kfold":
        options = replace(options, folds=problem.fold_count(folds or FOLDS))
    elif folds is not None:
        notes += (f"`folds` was not used, as α is {CHOSEN_BY[rule]}.",)
    if rule in SEARCHES:
        tuned = _search(problem, rule, grid, options)
    else:
        tuned = _set(problem, rule, options)
    cautions = tuned.valley_notes(shared_alpha) if grid is None else tuned.edge_notes()
    return RidgeFit(
        **problem.estimates(problem.spectrum.coef(tuned.alpha)),
        tuning=tuned,
        options=options,
        notes=notes + cautions,
    )


def _rule(alpha: Any, grid: np.ndarray | None, df: float | None) -> str:
    rule = alpha if isinstance(alpha, str) else "given"
    if df is not None:
        if rule != "loo":
            raise InputError("Give `alpha` or `df`, not both: each sets the amount of shrinkage.")
        rule = "df"
    if grid is not None and rule not in SEARCHES:
        raise InputError(
            "`alphas` are the values that 'loo', 'gcv', 'reml' or 'kfold' chooses among. Leave "
            "them out when α is set in another way."
        )
    return rule


def _search(problem: Problem, rule: str, grid: np.ndarray | None, options: RidgeOptions) -> Tuning:
    shared, sigma2 = options.shared_alpha, options.sigma2
    design, spectrum = problem.design, problem.spectrum
    alphas = tuning.default_grid(spectrum) if grid is None else grid
    if rule == "loo" and problem.by_subject:
        rule, criterion = "subjects", problem.by_subject.errors(alphas)
    elif rule == "loo":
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

        fold = problem.folds(options.folds or FOLDS, options.seed)
        criterion = leave_out.fold_errors(design, spectrum, path, fold)
    refine = grid is None
    doubtful = refine and rule in ("loo", "subjects", "gcv")
    evidence = tuning.residual_evidence(spectrum, alphas) if doubtful else None
    alpha, score = tuning.least(alphas, criterion, refine=refine, shared=shared, evidence=evidence)
    return Tuning(rule, alpha, alphas, criterion, score)


def _set(problem: Problem, rule: str, options: RidgeOptions) -> Tuning:
    """By a rule that searches nothing."""
    spectrum, targets = problem.spectrum, len(problem.outputs)
    penalised = int(spectrum.penalised.sum())
    if rule == "df":
        df = checked("df", options.df, float, above=spectrum.rank - penalised, most=spectrum.rank)
        return Tuning(rule, np.full(targets, tuning.for_df(spectrum, df)))
    if rule in FORMULAS:
        if penalised < 3 or problem.is_wide or (options.shared_alpha and targets > 1):
            raise InputError(
                f"The rule '{rule}' starts from least squares on one target at a time, and needs "
                "3 or more penalised columns and more rows than columns. Use 'loo' or 'reml'."
            )
        return Tuning(rule, FORMULAS[rule](spectrum))
    given = checks.numbers("alpha", options.alpha)
    if given.shape not in ((), (targets,)):
        raise InputError(
            f"`alpha` has {counted(given.size, 'value')} for {counted(targets, 'target')}. To "
            "choose among several values, pass them as `alphas`."
        )
    checked("alpha", given.min(), float, least=0)
    return Tuning(rule, np.full(targets, given))


@documented(BayesOptions)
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
    incomplete: str = "refuse",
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
    options, pool = BayesOptions.among(locals()), Pool(n_jobs, client, progress)
    features = as_features(X)
    precision = _prior_precision(prior_sd, prior_cov, features)
    model = vars(options) | {"penalty": precision or "variance"}
    problem = make_problem(features, y, model, sample_weight, error_cov, pool)
    if precision is None:
        tuned = _search(problem, "reml", None, RidgeOptions(sigma2=sigma2))
    elif sigma2 is None:
        tuned = Tuning("prior", tuning.likeliest_noise(problem.spectrum))
    else:
        tuned = Tuning("prior", np.full(len(problem.outputs), options.sigma2))
    return BayesFit(
        **problem.estimates(problem.spectrum.coef(tuned.alpha)),
        tuning=tuned,
        options=options,
        notes=problem.notes,
    )


def _prior_precision(prior_sd: Any, prior_cov: Any, features: Features) -> Penalty | None:
    check_one_of(prior_sd=prior_sd, prior_cov=prior_cov)
    if prior_cov is not None:
        covariance = checks.quadratic_form("prior_cov", prior_cov, features)
        if covariance.ndim == 2:
            try:
                return Penalty(np.linalg.cholesky(covariance), np.empty((len(covariance), 0)))
            except np.linalg.LinAlgError:
                raise InputError("`prior_cov` must be positive definite.") from None
        prior_sd = np.sqrt(covariance)
    if prior_sd is None:
        return None
    sd = checks.vector("prior_sd", prior_sd, features, np.inf, infinite=True)
    if (sd < LEAST).any():
        column = features.labels([int(sd.argmin())])[0]
        raise InputError(
            f"The prior SD of '{column}' must be above 0 (at least {LEAST:g}), not {sd.min():g}."
        )
    return Penalty.of((1 / sd) ** 2)
