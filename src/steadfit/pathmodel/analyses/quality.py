"""Reliability, validity and fit, with the usual thresholds flagged."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from steadfit.base.section import Section
from steadfit.base.table import flag
from steadfit.base.words import joined
from steadfit.pathmodel import assessment
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.fitted import Fitted, Labels
from steadfit.pathmodel.fitting import Estimates
from steadfit.pathmodel.moments import submatrix
from steadfit.pathmodel.resampling import Statistic
from steadfit.stats.intervals import Columns

CAPTIONS = {
    "effect_sizes": "f² with the scores held fixed (0.02 small, 0.15 medium, 0.35 large), and "
    "the collinearity of each equation's predictors.",
    "reliability": "Internal consistency and convergent validity of mode A constructs, by least "
    "squares on the rows that have weight.",
    "htmt": "Heterotrait–monotrait ratios of correlations, which should stay under 0.85 or 0.90. "
    "The bootstrap upper bound is one-sided. HTMT2 has geometric means, and is empty where the "
    "correlations differ in sign.",
    "fornell_larcker": "√AVE on the diagonal, and the constructs' correlations below it.",
    "cross_loadings": "Each indicator's correlation with every score.",
    "item_vif": "Collinearity within each block. It matters in mode B.",
}
METHOD = (
    "Reflective constructs were assessed by α (Cronbach, 1951), composite reliability and AVE "
    "(Fornell and Larcker, 1981), HTMT (Henseler et al., 2015) and HTMT2 (Roemer et al., 2021)."
)
_SCORE_COLUMNS = {"fornell_larcker": slice(1, -1), "cross_loadings": slice(2, -1)}
_PROBLEMS = {
    "loadings": ("Weak or irregular loadings", ["indicator"]),
    "reliability": ("Reliability or AVE outside the usual limits", ["construct"]),
    "htmt": ("Doubtful discriminant validity (HTMT)", ["construct", "other_construct"]),
    "fornell_larcker": ("A correlation exceeds √AVE (Fornell–Larcker)", ["construct"]),
    "effect_sizes": ("Collinear predictors", ["source"]),
}


def statistic(design: Design) -> Statistic:
    return Statistic(partial(_htmt, design), one_sided=True)


def _htmt(design: Design, estimates: Estimates) -> Columns:
    if estimates.correlation is None or not design.distinct_pairs:
        return {}
    ratios = assessment.htmt(estimates.correlation, design.membership)
    return {"htmt": ratios[..., *np.transpose(design.distinct_pairs)]}


def section(fitted: Fitted) -> Section:
    """A quantile fit is judged by least squares, and only on its measurement."""
    assessor = _Assessor(fitted.by_least_squares)
    names = ["reliability", "htmt"] if fitted.taus else CAPTIONS
    tables = fitted.tables({name: getattr(assessor, name)() for name in names}, CAPTIONS)
    frames = {"loadings": assessor.fitted.loadings} | {each.name: each.frame for each in tables}
    findings = []
    for name, (problem, keys) in _PROBLEMS.items():
        if "flag" in (frame := frames.get(name, ())) and frame["flag"].notna().any():
            flagged = frame.loc[frame["flag"].notna(), keys].to_numpy()
            culprits = list(dict.fromkeys(map(" with ".join, flagged)))
            findings.append(f"{problem}: {joined(culprits)}.")
    if not findings and "reliability" in frames and frames["reliability"]["indicators"].max() > 1:
        findings = ["The mode A constructs meet the usual thresholds of reliability and validity."]
    tables = [replace(each, named=_SCORE_COLUMNS.get(each.name)) for each in tables]
    return Section(tables, findings, [METHOD] * bool(fitted.design.reflective_blocks))


@dataclass(frozen=True, eq=False)
class _Assessor:
    """A least-squares fit's tables."""

    fitted: Fitted

    @property
    def design(self) -> Design:
        return self.fitted.design

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The variables' correlations, the weights, the loadings and the regressors' covariance."""
        found = self.fitted.fit.estimates
        R, W, L, S = found.correlation, found.weights, found.loadings, found.covariance
        return R[0, 0], W[0, 0], L[0, 0], S[0, 0]

    @cached_property
    def measures(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """R, L and M for reliability. Repeated indicators give way to the components' scores."""
        design, (R, W, L, _) = self.design, self.arrays
        if design.approach != "repeated":
            return R, L, design.membership
        E = np.hstack([np.eye(len(R)), W])
        M = np.vstack([design.membership, np.zeros((W.shape[1], W.shape[1]))])
        for whole in design.second_order:
            M[:, whole] = np.isin(np.arange(len(M)) - len(R), design.components[whole])
        K = W.shape[1]
        loadings = np.vstack([L, self.arrays[3][:K, :K]]) if design.factors else E.T @ R @ W
        return E.T @ R @ E, loadings * M, M

    @property
    def ave(self) -> np.ndarray:
        ave = assessment.average_variance_extracted(*self.measures[1:])
        return np.where(self.design.mode_b, np.nan, ave)

    def effect_sizes(self) -> pd.DataFrame:
        design, found = self.design, self.fitted.fit.estimates.attenuation
        f_squared, vif = np.empty((2, len(design.edges)))
        for target, (places, sources) in design.equations.items():
            S = found.of_equation(target)[0][0] if found else self.arrays[3]
            f_squared[places] = assessment.f_squared(S, sources, target)
            vif[places] = assessment.variance_inflation(submatrix(S, sources))
        size = flag(
            (f_squared >= 0.35, "large"),
            (f_squared >= 0.15, "medium"),
            (f_squared >= 0.02, "small"),
            (f_squared >= 0, "none"),
        )
        columns = {"f_squared": f_squared, "size": size, "vif": vif, "flag": _collinear(vif)}
        table = pd.DataFrame(self.fitted.ends(design.edges) | columns)
        return table.head(len(design.written_edges))

    def reliability(self) -> pd.DataFrame:
        design, (R, L, M) = self.design, self.measures
        keys = M.copy()  # an item keeps its direction, but a component's is arbitrary
        keys[:, design.second_order] *= np.copysign(1, L[:, design.second_order])
        alpha, rho_a = assessment.cronbach_alpha(R, keys), assessment.rho_a(self.arrays[1])
        rho_c, sizes = assessment.rho_c(L, M), M.sum(axis=0).astype(int)
        if design.approach == "repeated":
            rho_a[design.second_order] = np.nan
        rules = {
            "α below 0.70": alpha < 0.7,
            "ρA below 0.70": rho_a < 0.7,
            "ρA above 1": rho_a > 1 + 1e-9,
            "ρC below 0.70": rho_c < 0.7,
            "ρC above 0.95": (rho_c > 0.95) & (sizes > 1),
            "AVE below 0.50": self.ave < 0.5,
        }
        flags = [
            "; ".join(text for text in rules if rules[text][k]) or None for k in range(len(sizes))
        ]
        sd = np.pad(
            self.fitted.fit.scale.spread, (0, len(R) - len(design.items)), constant_values=1
        )
        columns = {"cronbach_alpha": alpha, "rho_a": rho_a, "rho_c": rho_c, "ave": self.ave}
        columns["raw_alpha"] = assessment.cronbach_alpha(R, keys * sd[:, None])
        columns["raw_alpha"][slice(None) if self.fitted.options.n else design.second_order] = np.nan
        table = pd.DataFrame(
            {"construct": design.constructs, "indicators": sizes} | columns | {"flag": flags}
        )
        return self.fitted.without_controls(table[~design.mode_b].reset_index(drop=True))

    def htmt(self) -> pd.DataFrame:
        pairs = self.design.distinct_pairs
        ratios = assessment.htmt(self.arrays[0], self.design.membership)
        columns = {"estimate": np.array([ratios[pair] for pair in pairs])}
        rules = [
            (columns["estimate"] > 0.9, "above 0.90"),
            (columns["estimate"] > 0.85, "above 0.85"),
        ]
        if self.fitted.inference and pairs:
            columns["upper"] = self.fitted.inference.columns["htmt"]["upper"][0]
            rules.append((columns["upper"] > 0.9, "upper bound above 0.90"))
        blocks = self.design.blocks
        columns["htmt2"] = np.array(
            [assessment.htmt2(self.arrays[0], blocks[j], blocks[k]) for j, k in pairs]
        )
        first, second = self.fitted.ends(pairs).values()
        labels = {"construct": first, "other_construct": second}
        return pd.DataFrame(labels | columns | {"flag": flag(*rules)})

    def fornell_larcker(self) -> pd.DataFrame:
        design, K = self.design, len(self.design.constructs)
        C, roots = self.arrays[3][:K, :K], np.sqrt(self.ave)
        rivals = np.where(design.membership.T @ design.membership > 0, 0, np.abs(C))
        for whole in design.second_order:
            rivals[whole, design.components[whole]] = rivals[design.components[whole], whole] = 0
        shown = np.where(np.tri(K, k=-1, dtype=bool), C, np.nan)
        np.fill_diagonal(shown, roots)
        flags = flag((rivals[:, design.measured].max(axis=1) > roots, "a correlation exceeds √AVE"))
        return self._matrix({"construct": design.constructs}, shown, flags)

    def cross_loadings(self) -> pd.DataFrame:
        """Each item's correlation with every score, judged against the first-order constructs."""
        design, (W,) = self.design, self.fitted.fit.estimates.item_weights[0]
        first_order = [k for k in design.first_order if k in design.measured]
        owners = [k for k in design.first_order for _ in design.blocks[k]]
        correlations = self.arrays[0][: len(W), : len(W)] @ W
        own = np.abs(correlations[np.arange(len(owners)), owners])
        beaten = np.abs(correlations[:, first_order]).max(axis=1) > own
        flags = flag((beaten & ~design.mode_b[owners], "higher on another construct"))
        labels: Labels = {"construct": self.fitted.named(owners), "indicator": design.items}
        return self._matrix(labels, correlations, flags)

    def _matrix(self, labels: Labels, values: np.ndarray, flags: np.ndarray) -> pd.DataFrame:
        taken = (*labels, "flag")
        names = [f"{name} (score)" if name in taken else name for name in self.design.constructs]
        columns = {names[k]: values[:, k] for k in self.design.measured}
        return self.fitted.without_controls(pd.DataFrame(labels | columns | {"flag": flags}))

    def item_vif(self) -> pd.DataFrame:
        R = self.arrays[0]
        blocks = (submatrix(R, block) for block in self.design.blocks)
        vif = np.concatenate(list(map(assessment.variance_inflation, blocks)))
        table = pd.DataFrame(self.fitted.entries | {"vif": vif, "flag": _collinear(vif)})
        return self.fitted.without_controls(table)


def _collinear(vif: np.ndarray) -> np.ndarray:
    return flag((np.isnan(vif), "exactly collinear"), (vif > 5, "VIF above 5"))
