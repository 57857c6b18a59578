"""How the model was fitted, for the methods paragraph."""

from collections.abc import Iterator

import numpy as np

from steadfit.base.section import Section
from steadfit.base.version import VERSION
from steadfit.base.words import counted, joined
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitting import Fit
from steadfit.pathmodel.resampling import Inference


def section(fitted: Fitted) -> Section:
    fit = fitted.fit
    resampling = _bootstrap(fit, fitted.inference) if fitted.inference else ()
    return Section(methods=[*_estimation(fit), *_data(fit, len(fitted.rows)), *resampling])


def _estimation(fit: Fit) -> Iterator[str]:
    design, options = fit.design, fit.fitter.options
    how = "least squares"
    if options.levels:
        how = f"quantile regression at τ = {joined([f'{tau:g}' for tau in options.levels], 99)}"
    yield (
        f"A PLS path model of {len(design.constructs)} constructs and {len(design.items)} "
        f"standardised indicators was fitted to {len(fit.fitter.values):,} rows by {how}, with the "
        f"{options.scheme} weighting scheme and a tolerance of {options.tol:g} "
        f"(steadfit {VERSION})."
    )
    formative = [name for name, b in zip(design.constructs, design.regressed, strict=True) if b]
    rest = ", and mode A for the rest" if len(formative) < len(design.constructs) else ""
    yield (
        f"Mode B was used for {joined(formative, 99)}{rest}."
        if formative
        else "All constructs used mode A."
    )
    if design.approach:
        approach = {
            "repeated": "repeated indicators",
            "two-stage": "the disjoint two-stage approach",
        }
        yield f"Second-order constructs were estimated by {approach[design.approach]}."
    if design.products:
        yield "Interactions were products of standardised scores, added in a second stage."
    if design.factors:
        yield f"Consistent PLS corrected {joined(design.factors, 99)} for attenuation by ρA."
    penalties = [
        f"{penalty:.3g} for the {kind} of {design.constructs[k]}"
        for kind, given in (("block", design.block_ridge), ("equation", design.equation_ridge))
        for k, penalty in (given or {}).items()
    ]
    if penalties:
        chosen = ", chosen by leave-one-out and then held fixed," if options.ridge == "loo" else ""
        yield f"Ridge penalties on the correlation scale{chosen} were {joined(penalties, 99)}."
    if options.levels and options.smoothing != 0:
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
        yield (
            f"Missing cells ({gaps:,}, or {100 * gaps / values.size:.2g}%) were replaced by the "
            f"indicator's mean{how}, anew in any resample."
        )
    elif rows == len(values):
        yield "No values were missing."
    if fit.outliers is not None:
        yield (
            "Rows with a value beyond a skew-adjusted robust fence were given no weight "
            f"({(~fit.trusted).sum():,} of {len(values):,})."
        )
    if options.prune:
        yield (
            f"Mode A indicators with an absolute loading under {options.prune:g} were removed "
            "one at a time, weakest first, refitting after each and keeping two in a block; "
            "inference takes that selection as given."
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
