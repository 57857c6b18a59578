"""How the model was fitted, for the methods paragraph."""

from collections.abc import Iterator

import numpy as np

from steadfit.base.section import Section
from steadfit.base.version import VERSION
from steadfit.base.words import counted, joined
from steadfit.pathmodel.engine.missing import DRAWS
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitting import Fit
from steadfit.pathmodel.resampling import Inference

WORKS = {
    "Rosseel and Loh": "Rosseel, Y., and Loh, W. W. (2024). A structural after measurement "
    "approach to structural equation modeling. Psychological Methods, 29(3), 561–588.",
    "Dempster": "Dempster, A. P., Laird, N. M., and Rubin, D. B. (1977). Maximum likelihood from "
    "incomplete data via the EM algorithm. Journal of the Royal Statistical Society, Series B, "
    "39(1), 1–38.",
}


def section(fitted: Fitted) -> Section:
    fit = fitted.fit
    resampling = _bootstrap(fit, fitted.inference) if fitted.inference else ()
    methods = [*_estimation(fit), *_data(fit, len(fitted.rows)), *resampling]
    if fitted.classic:
        methods.append("The estimates of classical PLS are given beside them.")
    cited = [work for mark, work in WORKS.items() if mark in " ".join(methods)]
    return Section(methods=methods, citations=cited)


def _correction(fit: Fit) -> Iterator[str]:
    design, options = fit.design, fit.fitter.options
    yield (
        f"A common factor was fitted by least squares to each block alone: "
        f"{joined(design.factors, 99)}. Paths were corrected for measurement "
        "error by factor score regression, a local structural-after-measurement estimator "
        "(Rosseel and Loh, 2024), and less than fully where the predictors would become collinear."
    )
    if given := [f"{design.constructs[k]} ({x:g})" for k, x in design.reliability.items()]:
        yield f"A reliability was assumed for {joined(given, 99)}."
    single = [
        k for k in design.first_order if len(design.blocks[k]) == 1 and not design.corrected[k]
    ]
    if single:
        named = joined([design.constructs[k] for k in single], 99)
        yield f"With one indicator, {named} had no correction."
    if options.levels and design.written_edges:
        yield "The same scores were regressed at each level, with regression calibration."
    if fit.trend_z:
        yield (
            "A path to a component at τ was β + Φ⁻¹(τ)γ, a location–scale moment estimate and not "
            "a quantile regression. γ was found from third moments, tested by its standard error, "
            "and shrunk toward 0; intervals are of the unshrunk path."
        )


def _estimation(fit: Fit) -> Iterator[str]:
    design, options = fit.design, fit.fitter.options
    how, by_blocks = "least squares", design.by_blocks
    if options.levels:
        how = f"quantile regression at τ = {joined([f'{tau:g}' for tau in options.levels], 99)}"
    scheme = f", with the {options.scheme} weighting scheme and a tolerance of {options.tol:g}"
    yield (
        f"A {'' if by_blocks else 'PLS '}path model of {len(design.constructs)} constructs and "
        f"{len(design.items)} standardised indicators was fitted to {len(fit.fitter.values):,} "
        f"rows by {how}{'' if by_blocks else scheme} (steadfit {VERSION})."
    )
    if design.reversed:
        yield f"These items were reversed: {joined(design.reversed, 99)}."
    formative = [name for name, b in zip(design.constructs, design.regressed, strict=True) if b]
    rest = ", and mode A for the rest" if len(formative) < len(design.constructs) else ""
    if by_blocks:
        yield from _correction(fit)
        if formative:
            yield f"{joined(formative, 99)} had the weights of PLS mode B{scheme}."
    elif formative:
        yield f"Mode B was used for {joined(formative, 99)}{rest}."
    else:
        yield "All constructs used mode A."
    if design.approach and design.factors:
        yield "Second-order constructs were estimated from their components' scores."
    elif design.approach:
        approach = {
            "repeated": "repeated indicators",
            "two-stage": "the disjoint two-stage approach",
        }
        yield f"Second-order constructs were estimated by {approach[design.approach]}."
    if design.products:
        yield "Interactions were products of standardised scores, added in a second stage."
    if design.by_pls:
        yield f"Consistent PLS corrected {joined(design.factors, 99)} for attenuation by ρA."
    penalties = [
        f"{penalty:.3g} for the {kind} of {design.constructs[k]}"
        for kind, given in (("block", design.block_ridge), ("equation", design.equation_ridge))
        for k, penalty in (given or {}).items()
    ]
    if penalties:
        chosen = ", chosen by leave-one-out and then held fixed," if options.ridge == "loo" else ""
        yield f"Ridge penalties on the correlation scale{chosen} were {joined(penalties, 99)}."
    if options.levels and options.smoothing != 0 and (design.written_edges or not by_blocks):
        width = (
            "set by the sample size"
            if options.smoothing == "auto"
            else f"of {options.smoothing:g} SD"
        )
        yield f"The check loss was smoothed by a Gaussian kernel with a bandwidth {width}."
    if options.median_outer:
        yield "The regressions that give the weights were fixed at the median."


def _data(fit: Fit, rows: int) -> Iterator[str]:
    options, values, rated = fit.fitter.options, fit.fitter.values, len(fit.rated)
    if rated:
        yield (
            f"The answers to {counted(rated, 'rating item')} were treated as intervals of a "
            "latent normal response (a one-factor ordered probit model for each block), and "
            "multiply imputed."
        )
    if rows > len(values):
        kind = "incomplete" if options.missing == "listwise" else "empty"
        yield f"Of {rows:,} rows, {rows - len(values):,} were left out as {kind}."
    if gaps := int(np.isnan(values).sum()):
        how = ", or for rating items imputed on the latent scale" if rated else ""
        treated = "replaced by the indicator's mean"
        if options.missing == "em":
            treated = "taken as missing at random and handled by EM (Dempster et al., 1977)"
            treated += f", with {DRAWS} draws of each" * bool(options.levels)
        yield (
            f"Missing cells ({gaps:,}, or {100 * gaps / values.size:.2g}%) were {treated}{how}, "
            "anew in any resample."
        )
    elif rows == len(values):
        yield "No values were missing."
    if fit.outliers is not None:
        far = ", or with far component scores," * bool(fit.trend_z)
        yield (
            f"Rows with a value beyond a skew-adjusted robust fence{far} were given no weight "
            f"({(~fit.trusted).sum():,} of {len(values):,})."
        )
    if options.prune:
        yield (
            f"Mode A indicators with an absolute loading under {options.prune:g} on their block's "
            "first principal component were removed one at a time, weakest first, keeping two in a "
            "block; inference takes that selection as given."
        )


def _bootstrap(fit: Fit, inference: Inference) -> Iterator[str]:
    options = fit.fitter.options
    kind = "percentile" if options.interval == "percentile" else "bias-corrected and accelerated"
    yield (
        f"The whole model was refitted to {options.bootstrap:,} bootstrap resamples (seed "
        f"{options.seed}; {inference.failed.max():,} failed), giving {100 * options.confidence:g}% "
        f"{kind} intervals and the two-sided p-values that invert them."
    )
    if inference.permutations:
        yield (
            "Each path between a second-order construct and a component was tested against its "
            f"value under independence, by {inference.permutations:,} permutations of the "
            "component's rows."
        )
