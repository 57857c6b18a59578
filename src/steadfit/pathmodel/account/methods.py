"""The methods paragraph of a fit."""

from collections.abc import Iterator

import numpy as np

from steadfit.base.version import VERSION
from steadfit.base.words import counted, joined
from steadfit.pathmodel.fitting import Fit
from steadfit.pathmodel.groups import Comparison
from steadfit.pathmodel.resampling import Inference


def methods(fit: Fit, rows: int, inference: Inference | None, groups: Comparison | None) -> str:
    parts = [*_estimation(fit), *_data(fit, rows), *_inference(fit, inference, groups)]
    return " ".join(parts)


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
        approach = (
            "repeated indicators"
            if design.approach == "repeated"
            else "the disjoint two-stage approach"
        )
        yield f"Second-order constructs were estimated by {approach}."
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


def _inference(fit: Fit, inference: Inference | None, groups: Comparison | None) -> Iterator[str]:
    options = fit.fitter.options
    if inference:
        kind = (
            "percentile" if options.interval == "percentile" else "bias-corrected and accelerated"
        )
        yield (
            f"The whole model was refitted to {options.bootstrap:,} bootstrap resamples (seed "
            f"{options.seed}; {inference.failed.max():,} failed), giving "
            f"{100 * options.confidence:g}% {kind} intervals and the two-sided p-values that "
            "invert them."
        )
        if inference.permutations:
            yield (
                "Each path between a second-order construct and a component was tested against its "
                f"value under independence, by {inference.permutations:,} permutations of the "
                "component's rows."
            )
        if len(options.levels) > 1:
            yield (
                "Bands are simultaneous over τ, and equality at all levels was tested by the "
                "largest standardised difference between two."
            )
    if groups:
        yield f"Scores were compared between the groups of '{options.group}' by Welch's test."
        if groups.permutations:
            yield (
                f"Differences in paths and measurement invariance (MICOM) were tested by "
                f"{groups.permutations:,} permutations of group membership (seed {options.seed})."
            )
        if len(groups.pairs) > 1:
            yield "Differences were judged after Holm's adjustment over the pairs of groups."
    if options.folds:
        yield (
            f"Prediction from the {options.antecedents} antecedents was assessed by PLSpredict and "
            f"CVPAT, with {options.folds} folds and {counted(options.repeats, 'repeat')}."
        )
