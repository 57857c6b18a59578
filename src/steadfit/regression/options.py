"""The options of each regression, and the families that `steadfit ridge` chooses among."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from steadfit.base.checks import checked
from steadfit.base.errors import InputError
from steadfit.base.option_text import by_name, number, split
from steadfit.base.options import Options, Seeded, option

SHRINKAGE, PRIOR = "Shrinkage", "Bayes and minimax"
FOLDS = 10
Scaling = Literal["variance", "identity"]


def _numbers(texts: list[str]) -> list[float]:
    return list(map(number, split(texts)))


def _limits(text: str) -> tuple[float, float]:
    lower, upper = map(number, text.split(":"))
    return lower, upper


class RegressionOptions(Options):
    intercept: bool = option(True, "Fit an intercept, which is never penalised.", "Columns")


class _Gaps(Options):
    incomplete: Literal["refuse", "drop", "impute"] = option(
        "refuse",
        "Missing cells: refuse, drop their rows, or impute the predictors' means.",
        "Columns",
    )


class _Counts(Options):
    frequency_weights: bool = option(False, "A weight is how often its row was observed.")


class _Intervals(Options):
    confidence: float = option(0.95, "The intervals' level.", "Output", above=0, below=1)


class _Noise(Options):
    sigma2: float | None = option(
        None, "The error variance; estimated if not given.", PRIOR, above=0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        checked("sigma2", self.sigma2, float | None, least=1e-150, most=1e150)


class _Centred(Options):
    prior_mean: Any = option(
        None, "Shrink toward these (γ), not 0: age=0.5,dose=2.", SHRINKAGE, by_name(number)
    )


class _Scaled(_Centred, RegressionOptions):
    penalty: Scaling | Any = option(
        "variance",
        "variance standardises the columns, and identity does not. In Python also D itself.",
        SHRINKAGE,
    )


class _Folded(Seeded, _Gaps):
    unpenalised: Sequence[str] = option((), "Columns not to shrink.", SHRINKAGE)
    folds: int = option(FOLDS, "Folds of k-fold cross-validation.", SHRINKAGE, least=2)


class PenaltyOptions(_Folded, _Scaled):
    pass


class _Grid(Options):
    alphas: Any = option(None, "Values of α to choose among: 0.1,1,10.", SHRINKAGE, _numbers)


class _Loss(Options):
    loss: Literal["identity", "variance", "prediction"] | Any | None = option(
        None, "identity (the default), variance or prediction. In Python also W itself.", PRIOR
    )
    contrast: Any = option(None, "λ, for the loss in λ'β alone.")


class _Ellipsoid(Options):
    radius: float | None = option(
        None,
        "The coefficients' greatest distance from the prior mean.",
        PRIOR,
        above=0,
    )
    shape: Scaling | Any | None = option(
        None, "Its units: identity (the default) or variance. In Python also H itself.", PRIOR
    )


class LeastSquaresOptions(_Intervals, _Counts, _Gaps, RegressionOptions):
    pass


class RidgeOptions(_Intervals, _Noise, _Counts, _Grid, PenaltyOptions):
    alpha: Literal["loo", "gcv", "reml", "kfold", "hkb", "lw"] | float | Any | None = option(
        None,
        "A number, or a rule: loo (the default), gcv, reml, kfold, hkb or lw.",
        SHRINKAGE,
        least=0,
    )
    folds: int | None = option(
        None, "Choose α by this many folds; kfold has 10.", SHRINKAGE, least=2
    )  # type: ignore[assignment]
    df: float | None = option(
        None, "Shrink to this many effective coefficients instead.", SHRINKAGE, above=0
    )
    shared_alpha: bool = option(False, "One α for all targets, not one for each.", SHRINKAGE)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha is None:
            self._fill(alpha="kfold" if self.folds and self.df is None else "loo")


class BayesOptions(_Intervals, _Noise, _Gaps, _Centred, RegressionOptions):
    prior_sd: Any = option(
        None, "Prior SDs: one number, or age=0.2,dose=1 and the rest flat.", PRIOR, by_name(number)
    )
    prior_cov: Any = option(None, "Σ, in place of `prior_sd`.")


class LassoOptions(_Grid, PenaltyOptions):
    alpha: Literal["kfold"] | float | None = option(
        None, "A number, or else chosen by k-fold cross-validation.", SHRINKAGE, least=0
    )
    bound: float | None = option(None, "A bound on the Lp norm, instead of α.", SHRINKAGE, above=0)


class LpOptions(LassoOptions):
    p: float = option(1, "The power of the Lp penalty, convex from 1.", SHRINKAGE, least=1, most=20)

    def __post_init__(self) -> None:
        super().__post_init__()
        if 1 < self.p < 1.001:
            raise InputError(f"`p` is {self.p}, too near 1 to solve. Give 1, or 1.001 or more.")


class _Mixed(_Counts, _Grid):
    l1_ratio: float = option(
        0.5, "The lasso's share of the penalty, from 0 (ridge) to 1.", SHRINKAGE, least=0, most=1
    )
    alpha: Literal["cv", "kfold"] | float = option(
        "cv", "A number, or cv to choose it by k-fold cross-validation.", SHRINKAGE, least=0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alphas is not None and not isinstance(self.alpha, str):
            raise InputError("Give `alpha` or `alphas`, not both.")


class ElasticNetOptions(_Mixed, PenaltyOptions):
    pass


class LogisticOptions(_Mixed, _Folded, RegressionOptions):
    l1_ratio: float = option(
        0, "The lasso's share of the penalty, from 0 (ridge) to 1.", SHRINKAGE, least=0, most=1
    )
    penalty: Scaling = option(
        "variance", "variance standardises the columns, and identity does not.", SHRINKAGE
    )


class MinimaxOptions(_Noise, _Gaps, _Loss, _Ellipsoid, _Centred, RegressionOptions):
    loss: Literal["identity", "variance", "prediction"] | Any | None = option(
        None, "prediction (the default), identity or variance. In Python also W itself.", PRIOR
    )
    bounds: Any = option(
        None, "A box instead: -1:1 for all, or age=0:1,dose=-2:2.", PRIOR, by_name(_limits)
    )
    tol: float = option(1e-7, "The duality gap to reach, over the risk.", PRIOR, above=0, below=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.loss is None and self.contrast is None:
            self._fill(loss="prediction")


class RiskOptions(_Loss, _Centred):
    sigma2: float = option(1, "The error variance.", least=0)


class WorstCaseOptions(_Ellipsoid, RiskOptions):
    pass


class RidgeRiskOptions(_Loss, _Grid, _Scaled):
    sigma2: float = option(1, "The error variance.", above=0)
    scales: Sequence[float] = option(1, "Multiples of each β's distance from γ.")


class MeanOptions(Options):
    toward: float = option(0, "ν, the value to shrink toward.")
    weight: float | None = option(None, "a, the sample mean's weight.", least=0, most=1)
    radius: float | None = option(None, "A bound on |μ − ν|, which sets the weight.", above=0)
    sigma2: float | None = option(None, "The variance; s² if not given.", above=0)


class JamesSteinOptions(Options):
    sigma2: Any = option(None, "Each mean's squared standard error, or one for all.")
    toward: Any = option(None, "ν, with c = k − 2. Else the weighted grand mean, with c = k − 3.")
    df: float | None = option(
        None, "Those of a pooled σ². c takes a factor df / (df + 2).", above=0
    )


class VarianceOptions(Options):
    weight: float | None = option(None, "a; (n − 1) / (n + 1) if not given.", above=0)


class QuantileOptions(Seeded, _Intervals, _Counts, _Gaps, RegressionOptions):
    tau: float | Sequence[float] = option(0.5, "One level, or several.", above=0, below=1)
    se: Literal["auto", "nid", "ker"] = option(
        "auto",
        "Standard errors from fits at two nearby levels (nid), or from a kernel (ker). auto "
        "takes nid, and at outer levels the larger.",
    )
    jitter: bool | Literal["auto"] = option(
        "auto",
        "Spread ratings, counts and rounded responses over their steps. On where those are coarse.",
    )


class Family(NamedTuple):
    """`function` is its name in `steadfit`. Giving an option of `implied_by` chooses it."""

    function: str
    options: type[Options]
    implied_by: tuple[str, ...] = ()


FAMILIES = {
    "ridge": Family("ridge", RidgeOptions),
    "ols": Family("least_squares", LeastSquaresOptions),
    "bayes": Family("bayes_regression", BayesOptions, ("prior_sd",)),
    "lasso": Family("lp_regression", LassoOptions),
    "lp": Family("lp_regression", LpOptions, ("p", "bound")),
    "elastic-net": Family("elastic_net", ElasticNetOptions, ("l1_ratio",)),
    "logistic": Family("logistic_regression", LogisticOptions),
    "minimax": Family("minimax", MinimaxOptions, ("radius", "bounds")),
}
