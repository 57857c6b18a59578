"""The result of a path model. Its tables are built when they are first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.result import Result
from steadfit.pathmodel.account.captions import captions
from steadfit.pathmodel.account.findings import findings
from steadfit.pathmodel.account.methods import methods
from steadfit.pathmodel.account.quality import Assessor
from steadfit.pathmodel.account.tables import Tables, Tabulator
from steadfit.pathmodel.fitting import Fit
from steadfit.pathmodel.groups import Comparison
from steadfit.pathmodel.model.reading import Model
from steadfit.pathmodel.predictor import PERCENTILES, PathPredictor, output_names
from steadfit.pathmodel.resampling import Inference
from steadfit.pathmodel.validation import Validation


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PathResult(Result):
    """A fitted path model. In its tables, tau is NaN for least squares.

    A quantile fit has the same model by least squares as `least_squares`, and that without its
    outlying rows as `assessed`. `rows` names every row of the data, and `kept` says which were
    fitted. `pruned` lists (construct, indicator, loading).
    """

    title: ClassVar[str] = "PLS path model"
    matrices: ClassVar[tuple[str, ...]] = ("fornell_larcker", "cross_loadings", "scores")
    per_row: ClassVar[tuple[str, ...]] = ("scores", "outliers")

    fit: Fit
    rows: pd.Index
    kept: np.ndarray
    inference: Inference | None = None
    comparison: Comparison | None = None
    validation: Validation | None = None
    least_squares: "PathResult | None" = None
    assessed: "PathResult | None" = None
    pruned: tuple[tuple[str, str, float], ...] = ()

    @property
    def captions(self) -> dict[str, str]:  # type: ignore[override]
        return captions(list(self.paths.columns), bool(self.taus))

    @property
    def model(self) -> Model:
        return self.fit.design.model

    @property
    def taus(self) -> tuple[float, ...]:
        return self.options.levels

    @property
    def bootstrap(self) -> int:
        return self.options.bootstrap

    @property
    def confidence(self) -> float:
        return self.options.confidence

    @property
    def higher_order(self) -> str | None:
        return self.fit.design.approach

    @property
    def n_rows(self) -> int:
        return len(self.fit.fitter.values)

    @property
    def converged(self) -> bool:
        return bool(self.fit.estimates.converged.all())

    @property
    def failed_resamples(self) -> int:
        """The count at the level where most failed."""
        return int(self.inference.failed.max()) if self.inference else 0

    @cached_property
    def _tabulator(self) -> Tabulator:
        return Tabulator(self.fit, self.inference)

    @cached_property
    def paths(self) -> pd.DataFrame:
        return self._tabulator.paths()

    @cached_property
    def loadings(self) -> pd.DataFrame:
        return self._tabulator.loadings()

    @cached_property
    def weights(self) -> pd.DataFrame:
        return self._tabulator.weights()

    @cached_property
    def r_squared(self) -> pd.DataFrame:
        return self._tabulator.r_squared()

    @property
    def simple_slopes(self) -> pd.DataFrame | None:
        return self._effects.get("simple_slopes")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row for each of the data's, and NaN where that was left out."""
        scores = np.full((len(self.rows), len(self.predictor.outputs)), np.nan)
        scores[self.kept] = self.predictor.score(self.fit.fitter.values)
        return pd.DataFrame(scores, self.rows, list(self.predictor.outputs))

    def scores_at(self, tau: float | None = None) -> pd.DataFrame:
        """One level's scores under the constructs' own names; by default, the nearest to 0.5."""
        if tau is not None and not np.isclose(self.taus, tau).any():
            raise InputError(f"The model was not fitted at tau={tau}. Its levels: {self.taus}.")
        level, names = self.options.nearest_level(tau or 0.5), self.fit.design.constructs
        start = level * len(names)
        return self.scores.iloc[:, start : start + len(names)].set_axis(names, axis=1)

    @cached_property
    def predictor(self) -> PathPredictor:
        fit, options, values = self.fit, self.options, self.fit.fitter.values
        weights = np.hstack(list(fit.estimates.item_weights[0]))
        ends = np.stack([np.fmin.reduce(values), np.fmax.reduce(values)])
        return PathPredictor(
            indicators=tuple(fit.design.items),
            outputs=output_names(fit.design.constructs, options.levels),
            scale=fit.scale,
            weights=weights,
            score_quantiles=np.percentile(fit.scale.apply(values) @ weights, PERCENTILES, axis=0),
            missing=options.missing,
            missing_codes=options.missing_codes,
            usual_range=ends if options.check_codes else None,
        )

    def predict(self, data: Any) -> pd.DataFrame:
        """Construct scores for new rows, whose columns are matched by name."""
        return self.predictor.predict(data)

    def tables(self) -> Tables:
        return dict(self._statistics) | self._by_row

    def headline(self) -> Tables:
        shown = ["tau", "source", "target", "estimate", "std_error", "lower", "upper", "p_value"]
        if self.least_squares is None or len(self.taus) == 1:
            return {"paths": self.paths.filter(shown), "r_squared": self.r_squared}
        classical, estimates = self.least_squares.paths, self.fit.estimates.paths[0]
        wide = classical[["source", "target"]].assign(
            **{f"τ={tau:g}": row for tau, row in zip(self.taus, estimates, strict=True)},
            least_squares=classical["estimate"],
        )
        if self.inference is None:
            return {"paths": wide}
        wide["equal_p_value"] = self.inference.columns["level_tests"]["p_value"]
        return {"paths_by_level": wide, "paths": self.paths.filter(shown)}

    def findings(self) -> list[str]:
        return findings(self.fit, self._statistics)

    def methods(self) -> str:
        return methods(self.fit, len(self.rows), self.inference, self.comparison)

    @cached_property
    def _effects(self) -> Tables:
        return self._tabulator.effects()

    @cached_property
    def _statistics(self) -> Tables:
        tabulator = self._tabulator
        tables = {"paths": self.paths, **tabulator.across_levels(), "r_squared": self.r_squared}
        tables |= self._effects | {"loadings": self.loadings, "weights": self.weights}
        if self.least_squares is None or self.assessed is None:
            tables |= Assessor(self.fit, self.inference).all()
        else:
            classical = Assessor(self.assessed.fit, self.assessed.inference)
            tables["communality"] = tabulator.communality()
            tables["least_squares_paths"] = self.least_squares.paths
            tables |= {"reliability": classical.reliability(), "htmt": classical.htmt()}
        if self.comparison:
            tables |= tabulator.groups(self.comparison)
        if self.validation:
            tables |= tabulator.validation(self.validation)
        tables["pruned"] = pd.DataFrame(self.pruned, columns=["construct", "indicator", "loading"])
        return {name: table for name, table in tables.items() if len(table)}

    @cached_property
    def _by_row(self) -> Tables:
        unnamed = isinstance(self.rows, pd.RangeIndex)
        names = (
            np.arange(1, len(self.rows) + 1) if unnamed else self.rows.to_flat_index().astype(str)
        )
        tables = {}
        if self.fit.outliers is not None and self.fit.outliers.any():
            items, hit = np.array(self.fit.design.items), self.fit.outliers.any(axis=1)
            causes = [", ".join(items[cells]) for cells in self.fit.outliers[hit]]
            tables["outliers"] = pd.DataFrame({"row": names[self.kept][hit], "indicators": causes})
        scores = self.scores.reset_index(drop=True).rename(columns={"row": "row (score)"})
        scores.insert(0, "row", names)
        return tables | {"scores": scores}
