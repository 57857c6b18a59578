"""How well the model reproduces the indicators' correlations, and the bootstrap test of that."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.section import Section
from steadfit.base.table import flag
from steadfit.base.words import counted, joined
from steadfit.pathmodel import implied
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitters.least_squares import LeastSquaresFitter
from steadfit.pathmodel.moments import matrix_power, submatrix
from steadfit.pathmodel.resampling import FIT_TEST, is_admissible
from steadfit.stats import intervals
from steadfit.stats.intervals import Columns
from steadfit.stats.resampling import Generators, bootstrap_counts

POOR_SRMR, LEFT_OUT = 0.08, 0.1
TESTED = {"srmr": "SRMR", "d_uls": "dULS", "d_g": "dG"}
CAPTIONS = {
    "model_fit": "Distances between the observed correlations and those that the model implies, "
    "with the constructs freely correlated (saturated) or related by the paths alone (estimated).",
    "fit_tests": "Each distance beside its quantiles in resamples of data that the model fits "
    "exactly. A significant one rejects the model. SRMR and dULS are the same test.",
}


def section(fitted: Fitted) -> Section:
    own = fitted.by_least_squares
    R, models = implied.indicator_correlations(own.design, own.fit.estimates)
    found = implied.distances(np.repeat(R, len(models), axis=0), np.concatenate([*models.values()]))
    d_ml, independence = found.pop("d_ml"), -np.linalg.slogdet(R[0])[1]
    found["chi_square"] = (own.fit.size - 1) * d_ml
    found["nfi"] = 1 - d_ml / (independence if independence > 1e-12 else np.nan)
    flags = flag((found["srmr"] > POOR_SRMR, f"above {POOR_SRMR}"))
    frame = pd.DataFrame({"model": list(models)} | found | {"flag": flags})
    method = f"Fit was judged by SRMR against {POOR_SRMR} (Hu and Bentler, 1999)."
    findings = [_poor_fit(own, frame)] if flags[-1] else []
    return Section(fitted.tables({"model_fit": frame}, CAPTIONS), findings, [method])


def _poor_fit(fitted: Fitted, frame: pd.DataFrame) -> str:
    """With the link that the paths most lack, unless the measurement is itself at fault."""
    design, srmr = fitted.design, frame["srmr"].tolist()
    text = f"The model fits poorly: SRMR is {srmr[-1]:.3f}, over the usual {POOR_SRMR}."
    if srmr[0] > POOR_SRMR and len(srmr) > 1:
        text += f" It is {srmr[0]:.3f} even with every construct related to every other."
    if not _is_consistent(fitted):
        text += " Classical PLS inflates loadings, and with them SRMR."
    kept = implied.compared(design)
    models = list(implied.construct_correlations(design, fitted.fit.estimates).values())
    (gaps,) = np.nan_to_num(submatrix(models[0] - models[-1], kept))
    at = np.unravel_index(np.abs(gaps).argmax(), gaps.shape)
    if abs(gaps[at]) > LEFT_OUT and srmr[-1] > 1.1 * srmr[0]:
        pair = joined(fitted.named(kept[k] for k in at))
        text += f" The paths miss most of all the link between {pair} ({gaps[at]:.2f} left over)."
    return text


def _is_consistent(fitted: Fitted) -> bool:
    design = fitted.design
    reflective = [
        *design.reflective_blocks,
        *(k for k in design.second_order if not design.mode_b[k]),
    ]
    return bool(design.corrected[reflective].all())


def test(fitted: Fitted, resamples: int, pool: Pool) -> Section:
    """Bollen and Stine's bootstrap, from the data turned so that each model fits it exactly."""
    own = fitted.by_least_squares
    R, models = implied.indicator_correlations(own.design, own.fit.estimates)
    observed = {name: implied.distances(R, G) for name, G in models.items()}
    obstacle = _obstacle(own, observed)
    rows, dropped = [], 0
    for key, (name, (G,)) in enumerate(models.items()):
        null: Columns = {}
        if not obstacle:
            fitter = _exactly_fitting(own.fit.trusted_fitter, R[0], G)
            work, stage = partial(_resampled, fitter, name), pool.stage(key, len(models))
            null = fitter.replicate(work, resamples, (FIT_TEST, key), stage)
            dropped = max(dropped, int(np.isnan(null["d_uls"]).sum()))
        for measure, label in TESTED.items():
            (value,) = observed[name][measure]
            tests = _against(value, null[measure], fitted.options.confidence) if null else {}
            rows.append({"model": name, "measure": label, "estimate": value} | tests)
    frame = pd.DataFrame(rows)
    floors = {"fit_tests": {"p_value": 1 / (resamples - dropped + 1)}}
    tables = fitted.tables({"fit_tests": frame}, CAPTIONS, floors)
    if obstacle:
        return Section(tables, [f"Exact fit is not tested, since {obstacle}."])
    savalei = ", each pattern of missing cells apart (Savalei and Yuan, 2009)"
    method = (
        f"Exact fit was tested in {resamples:,} resamples of the data transformed to fit the model "
        f"(Dijkstra and Henseler, 2015){savalei if own.fit.trusted_fitter.whole.by_em else ''}."
    )
    note = (
        f"The test of fit left out up to {counted(dropped, 'resample')} that failed or were "
        "inadmissible."
    )
    return Section(tables, list(_verdicts(frame)), [method], notes=[note] if dropped else [])


def _obstacle(fitted: Fitted, observed: dict[str, Columns]) -> str | None:
    design = fitted.design
    if not _is_consistent(fitted):
        return "with uncorrected loadings the test would reject even a true model"
    if design.scored and not design.factors:
        return "the two stages imply no correlations for the items"
    if all(each["d_uls"][0] < 1e-12 for each in observed.values()):
        return "the model reproduces any correlations"
    if any(np.isnan(each["d_g"][0]) for each in observed.values()):
        return "the observed or the implied correlations are singular or impossible"
    return None


def _exactly_fitting(
    fitter: LeastSquaresFitter, R: np.ndarray, G: np.ndarray
) -> LeastSquaresFitter:
    """Z R^(−½) G^(½), on the items that each row has."""
    whole = fitter.whole
    Z = (fitter.values - whole.mean) / whole.sd
    Z = Z if whole.by_em else np.nan_to_num(Z)
    patterns, kinds = np.unique(np.isfinite(Z), axis=0, return_inverse=True)
    for kind, seen in enumerate(patterns):
        cells, own = np.ix_(kinds.ravel() == kind, seen), np.ix_(seen, seen)
        Z[cells] = Z[cells] @ matrix_power(R[own], -0.5) @ matrix_power(G[own], 0.5)
    return replace(fitter, values=Z)


def _resampled(fitter: LeastSquaresFitter, model: str, _: slice, generators: Generators) -> Columns:
    estimates = fitter.fit(bootstrap_counts(len(fitter.values), generators), generators)
    R, models = implied.indicator_correlations(fitter.design, estimates)
    usable = estimates.usable & (is_admissible(estimates) if fitter.design.by_pls else True)
    found = implied.distances(R, models[model])
    return {name: np.where(usable[:, 0], found[name], np.nan) for name in TESTED}


def _against(value: float, null: np.ndarray, confidence: float) -> dict[str, object]:
    kept = null[np.isfinite(null)]
    limits = np.quantile(kept, [0.95, 0.99]) if len(kept) else [np.nan] * 2
    verdict = intervals.verdict(intervals.exceedance(np.array(value), null), confidence)
    quantiles = dict(zip(("quantile_95", "quantile_99"), limits, strict=True))
    return quantiles | {name: each.item() for name, each in verdict.items()}


def _verdicts(frame: pd.DataFrame) -> Iterator[str]:
    for model, rows in frame[frame["measure"] != "SRMR"].groupby("model", sort=False):
        against = rows.loc[rows["significant"], "measure"].tolist()
        verdict = f"rejected by {joined(against)}" if against else "not rejected"
        yield (
            f"Exact fit of the {model} model is "
            f"{verdict if rows['p_value'].notna().any() else 'untested'}."
        )
