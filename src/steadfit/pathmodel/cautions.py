"""Why a fit failed, and what a reader of one that succeeded should be wary of."""

from collections.abc import Iterator

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.words import counted, listing
from steadfit.pathmodel import assessment
from steadfit.pathmodel.data import KEPT_ROWS, is_constant
from steadfit.pathmodel.effects import MOST_ROUTES
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitting import Fit
from steadfit.pathmodel.resampling import Inference, is_admissible
from steadfit.stats.dependence import combinations_of, independent_columns

_RIDGE = "Remove one, or fit by least squares with a penalty: `ridge='loo'`."


def failure(fit: Fit) -> InputError:
    """The error for a fit whose paths are not all numbers."""
    design, values, estimates = fit.design, fit.fitter.values, fit.estimates
    constant = is_constant(values[fit.trusted])
    if constant.any():
        return InputError(
            f"The indicator '{design.items[constant.argmax()]}' does not vary once outlying rows "
            "are set aside. Remove it, or fit with `robust=False`."
        )
    Z = np.nan_to_num(fit.scale.apply(values[fit.trusted]))
    for k in np.flatnonzero(design.regressed).tolist():
        block = design.item_blocks[k]
        if dependent := _dependent(Z[:, block], [design.items[j] for j in block]):
            return InputError(
                f"In the '<~' block of '{design.constructs[k]}', the items {dependent} are exactly "
                f"collinear. {_RIDGE}"
            )
    weights = estimates.weights[0]
    unreliable = design.corrected & (assessment.rho_a(weights[0]) <= 0)
    if design.by_pls and unreliable.any():
        return InputError(
            f"The reliability ρA of '{design.constructs[unreliable.argmax()]}' is not positive, so "
            "consistent PLS is inadmissible. Revise its indicators, or fit without it."
        )
    for target, (_, sources) in design.equations.items():
        sources = [k for k in sources if k < len(design.constructs)]
        sums = np.column_stack([Z[:, design.item_blocks[k]].sum(axis=1) for k in sources])
        if dependent := _dependent(sums, [design.constructs[k] for k in sources]):
            return InputError(
                f"{dependent}, among the predictors of '{design.constructs[target]}', are exactly "
                f"collinear. {_RIDGE}"
            )
    return InputError(
        f"The model cannot be fitted to {fit.fitter.n_rows:,} rows: a construct is unrelated to "
        "all its neighbours, or an equation's predictors are exactly collinear. Simplify the "
        "model."
    )


def _dependent(columns: np.ndarray, names: list[str]) -> str:
    """The centred columns that take part in an exact linear dependency."""
    unit = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    found = combinations_of(unit, independent_columns(unit, 2e-5))
    return listing([names[j] for j in sorted(set(found).union(*found.values()))])


def unconverged(fit: Fit) -> str | None:
    options, converged = fit.fitter.options, fit.estimates.converged[0]
    if converged.all():
        return None
    return (
        f"The {'' if options.levels else 'least-squares '}weights did not converge in "
        f"{counted(options.max_iterations, 'iteration')}{_levels(fit, ~converged)}, so those "
        "estimates are not a solution. Try another scheme, or more iterations."
    )


def notes(fitted: Fitted) -> Iterator[str]:
    fit, inference = fitted.fit, fitted.inference
    design, options, estimates = fit.design, fit.fitter.options, fit.estimates
    yield from fitted.study.notes
    yield from _selection_notes(fitted)
    yield from _control_notes(fitted)
    for each in filter(None, (fitted, fitted.least_squares)):
        if warning := unconverged(each.fit):
            yield warning
    yield from _missing_notes(fit)
    if estimates.cycle is not None and estimates.cycle.any():
        where = _levels(fit, estimates.cycle[0] > 0)
        yield f"The iteration entered a cycle{where}. The weights are averages over that cycle."
    unweighted = design.mode_b & ~design.regressed & ~design.unit_weights
    if closed := [design.constructs[k] for k in np.flatnonzero(unweighted)]:
        yield (
            f"No path leads from {listing(closed)}, so nothing determines mode B weights. Its "
            "indicators are weighted in mode A."
        )
    alone = [design.constructs[k] for k in design.unlinked if k in design.first_order]
    if alone and design.edges:
        yield f"No path leads to or from {listing(alone)}, so only its measurement is assessed."
    if options.levels and fit.rated:
        named = listing(fit.rated, 3)
        yield f"Treated as rating scales, each answer an interval on a latent scale: {named}."
    if fit.outliers is not None and fit.outliers.any():
        rows = counted((~fit.trusted).sum(), "row")
        yield f"Gave no weight to {rows} with extreme values; the table 'outliers' lists them."
    if design.by_pls and not is_admissible(estimates).all():
        above = np.abs(estimates.loadings[0, 0]).max(axis=1) > 1 + 1e-9
        cause = "a reliability exceeds 1, or the corrected correlations are impossible"
        if above.any():
            named = listing([design.variables[j] for j in np.flatnonzero(above)])
            cause = f"the loading of {named} exceeds 1"
        yield f"The consistent PLS solution is inadmissible: {cause}. Do not interpret it."
    if design.by_blocks:
        yield from _factor_notes(fit)
    if len(design.written_edges) > 10:
        effects = fitted.effects
        if effects.mediated and not effects.routes:
            yield f"There are over {MOST_ROUTES:,} indirect routes, so only their sums are given."
    if inference:
        yield from _bootstrap_notes(fit, inference)


def _factor_notes(fit: Fit) -> Iterator[str]:
    design, loadings = fit.design, fit.estimates.loadings[0, 0]
    names, sizes = (
        np.array(design.constructs),
        np.array([len(x.indicators) for x in design.model.constructs.values()]),
    )
    linked = np.isin(range(len(names)), design.first_order + design.linked)
    if pairs := names[design.corrected & linked & (sizes == 2)].tolist():
        yield f"With two indicators, equal loadings are assumed for {listing(pairs)}."
    causes = np.isin(range(len(names)), [source for source, _ in design.written_edges])
    is_scale = [
        x.indicators != (x.name,) and x.mode == "A" for x in design.model.constructs.values()
    ]
    if single := names[~design.corrected & causes & is_scale].tolist():
        yield (
            f"With one indicator, {listing(single)} cannot be corrected for measurement error. "
            "If it is known, give `reliability`."
        )
    several = design.corrected & (sizes > 1)
    if len(held := np.flatnonzero((np.abs(loadings[:, several]) > 1 - 1e-9).any(axis=1))):
        named = listing([design.variables[j] for j in held])
        yield f"The loading of {named} was held at 1, which it would pass."


def _selection_notes(fitted: Fitted) -> Iterator[str]:
    for reason in fitted.left_out.keys() & {"empty", "incomplete"}:
        left_out, kind = counted(fitted.left_out[reason], "row"), KEPT_ROWS[fitted.options.missing]
        yield f"Left out {left_out}, keeping the {fitted.kept.sum():,} {kind}."
    if items := [item for _, item, _ in fitted.pruned]:
        yield (
            f"Removed {counted(len(items), 'indicator')} with a loading under "
            f"{fitted.options.prune:g}: {listing(items)}. The same data chose the rest, so "
            "loadings and reliabilities are optimistic."
        )


def _control_notes(fitted: Fitted) -> Iterator[str]:
    """Nothing in a text file says whether 1 to 4 are levels of education or four industries."""
    design, values = fitted.design, fitted.fit.fitter.values
    places = {
        x: design.items.index(x) for x in design.model.controls if x not in fitted.study.codings
    }
    seen = {x: np.unique(values[:, j][np.isfinite(values[:, j])]) for x, j in places.items()}
    if coded := [x for x, own in seen.items() if 2 < len(own) < 10 and (np.diff(own) == 1).all()]:
        yield (
            f"Took {listing(coded)} for a quantity. If the numbers are categories, add "
            "`categorical`."
        )


def _missing_notes(fit: Fit) -> Iterator[str]:
    gaps, rated = np.isnan(fit.fitter.values), np.isin(fit.design.items, fit.rated)
    by_em = fit.fitter.options.missing == "em"
    if (filled := gaps & ~rated).any():
        cells = (
            f"{counted(filled.sum(), 'missing cell')} in {counted(filled.any(axis=1).sum(), 'row')}"
        )
        yield f"Handled {cells} by EM." if by_em else f"Replaced {cells} by the indicator's mean."
    if imputed := (gaps & rated).sum():
        yield f"Imputed {counted(imputed, 'missing rating')} on the latent scale."
    sparse = [fit.design.items[j] for j in np.flatnonzero(filled.mean(axis=0) > 0.05)]
    if sparse and not by_em:
        yield (
            f"Over 5% of {listing(sparse)} is missing, where mean replacement weakens "
            "correlations and invents paths. Compare with the default, which uses EM."
        )


def _bootstrap_notes(fit: Fit, inference: Inference) -> Iterator[str]:
    options, failed = fit.fitter.options, int(inference.failed.max())
    if failed:
        yield (
            f"{failed:,} of {options.bootstrap:,} resamples failed"
            f"{_levels(fit, inference.failed == failed)}, through a constant item, collinearity or "
            "no convergence, and are left out of the intervals."
        )
    if inference.inadmissible:
        yield (
            f"{inference.inadmissible:,} of {options.bootstrap:,} resamples were inadmissible. "
            "They are kept, since dropping them would narrow the intervals."
        )
    if 2 / (options.bootstrap - failed + 1) >= round(1 - options.confidence, 12):
        yield "There are too few resamples for intervals at this level. Use 1,000 or more."


def _levels(fit: Fit, which: np.ndarray) -> str:
    taus = fit.fitter.options.levels
    return f" at τ = {', '.join(f'{taus[t]:g}' for t in np.flatnonzero(which))}" if taus else ""
