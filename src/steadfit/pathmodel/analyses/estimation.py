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


def section(fitted: Fitted) -> Section:
    fit = fitted.fit
    resampling = _bootstrap(fit, fitted.inference) if fitted.inference else ()
    methods = [*_estimation(fit), *_preparation(fitted), *_data(fitted), *resampling]
    if fitted.classic:
        methods.append("The estimates of classical PLS are given beside them.")
    return Section(methods=methods)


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
    alone = (k for k in design.measured if k in design.first_order and len(design.blocks[k]) == 1)
    single = [k for k in alone if not design.corrected[k]]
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
        how = (
            "quantile regression (Koenker and Bassett, 1978) at τ = "
            f"{joined([f'{tau:g}' for tau in options.levels], 99)}"
        )
    scheme = f", with the {options.scheme} weighting scheme and a tolerance of {options.tol:g}"
    kind = "path model" if by_blocks else "PLS path model (Lohmöller, 1989)"
    data = "the correlations of " * bool(options.n) + f"{fit.fitter.n_rows:,} rows"
    items = len(design.items) - len(design.model.controls)
    yield (
        f"A {kind} of {counted(len(design.measured), 'construct')} and {items} standardised "
        f"indicators was fitted to {data} by {how}{'' if by_blocks else scheme} (steadfit "
        f"{VERSION})."
    )
    if equal := [design.constructs[k] for k in np.flatnonzero(design.unit_weights)]:
        yield f"The standardised indicators of {joined(equal, 99)} had equal weights."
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
    elif not design.unit_weights.all():
        yield f"All {'other ' * bool(equal)}constructs used mode A."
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
        yield (
            f"Consistent PLS corrected {joined(design.factors, 99)} for attenuation by ρA "
            "(Dijkstra and Henseler, 2015)."
        )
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


def _data(fitted: Fitted) -> Iterator[str]:
    fit, rows = fitted.fit, len(fitted.rows)
    options, values, rated = fit.fitter.options, fit.fitter.values, len(fit.rated)
    if rated:
        yield (
            f"The answers to {counted(rated, 'rating item')} were treated as intervals of a "
            "latent normal response (a one-factor ordered probit model for each block), and "
            "multiply imputed."
        )
    if counts := [f"{n:,} {{}}as {reason}" for reason, n in fitted.left_out.items()]:
        counts = [each.format("" if at else "were left out ") for at, each in enumerate(counts)]
        yield f"Of {rows:,} rows, {joined(counts)}."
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
    elif not (options.n or fitted.left_out.keys() & {"empty", "incomplete", "flagged"}):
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
    drawn = "normal samples with those correlations" if options.n else "bootstrap resamples"
    yield (
        f"The whole model was refitted to {options.bootstrap:,} {drawn} (seed {options.seed}; "
        f"{inference.failed.max():,} failed), giving {100 * options.confidence:g}% {kind} "
        "intervals and the two-sided p-values that invert them (Efron and Tibshirani, 1993)."
    )
    if sided := [each.label for each in fit.design.model.labelled.values() if each.sign]:
        yield f"The tests of {joined(list(dict.fromkeys(sided)), 99)} were one-sided."
    if inference.permutations:
        yield (
            "Each path between a second-order construct and a component was tested against its "
            f"value under independence, by {inference.permutations:,} permutations of the "
            "component's rows."
        )


def _preparation(fitted: Fitted) -> Iterator[str]:
    study, model = fitted.study, fitted.design.model
    if fitted.options.where:
        yield f"Rows were kept where {joined(fitted.options.where, 99)}."
    if study.worded:
        yield "Worded answers were numbered in the order of their scales."
    if any(np.isnan(list(scale.values())).any() for scale in study.recoding.scales.values()):
        yield "Answers such as “don’t know” were taken as missing."
    if controls := list(dict.fromkeys(model.dummies.get(x, x) for x in model.controls)):
        yield f"The model controlled for {joined(controls, 99)}."
    if study.recoding.categories:
        yield f"The categories of {joined(list(study.recoding.categories), 99)} were coded 0/1."
    if study.weights is not None and not fitted.options.n:
        yield (
            "Sampling weights were applied throughout (Becker and Ismail, 2016), for an effective "
            f"sample size of {fitted.fit.fitter.size:,.0f}; strata and clusters were ignored."
        )
