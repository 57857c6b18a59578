"""The result of a path model. Its sections are built when they are first asked for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, Self

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.checks import checked
from steadfit.base.columns import as_series, row_names
from steadfit.base.errors import InputError
from steadfit.base.features import check_rows
from steadfit.base.result import Result
from steadfit.base.section import Section
from steadfit.base.table import PaperTable, Table
from steadfit.pathmodel import cautions, holdout
from steadfit.pathmodel.analyses import (
    careless,
    comparison,
    correction,
    diagram,
    endogeneity,
    estimation,
    ipma,
    levels,
    measurement,
    mediation,
    method_bias,
    model_fit,
    moderation,
    nca,
    paths,
    prediction,
    quality,
    sample,
    segments,
    sensitivity,
    tetrads,
)
from steadfit.pathmodel.analyses import groups as group_analysis
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.inferred import with_least_squares
from steadfit.pathmodel.model.constructs import Model
from steadfit.pathmodel.options import MOST, PathOptions
from steadfit.pathmodel.paper.tables import paper_tables
from steadfit.pathmodel.predictor import PERCENTILES, PathPredictor, output_names

STANDARD = (
    diagram,
    estimation,
    paths,
    correction,
    levels,
    mediation,
    moderation,
    measurement,
    quality,
    model_fit,
    method_bias,
    careless,
    sensitivity,
    sample,
)
"""The analyses of every fit. Each module's `section` takes the fit alone."""
MOST_SEGMENTS = 10


class PathResult(Result):
    """A fitted path model. Each table is also an attribute: `paths`, `loadings`, `htmt` and so on.

    In the tables, tau is NaN for least squares. A method that runs a further analysis returns the
    fit with one more section.
    """

    title = "PLS path model"

    options: PathOptions
    fitted: Fitted
    added: dict[str, Section] = field(default_factory=dict)

    @classmethod
    def of(cls, fitted: Fitted, model: str) -> Self:
        settings = {"model": model} | fitted.options.settings()
        notes = tuple(cautions.notes(fitted))
        return cls(fitted=fitted, options=fitted.options, settings=settings, notes=notes)

    def with_section(self, name: str, section: Section, **options: Any) -> Self:
        """In place of any of that name. `options` are the keywords of `path_model` that add it."""
        stale = self.added[name].notes if name in self.added else ()
        changed = replace(self.options, **options) if options else self.options
        extended = replace(
            self,
            added=self.added | {name: section},
            notes=(*(note for note in self.notes if note not in stale), *section.notes),
            options=changed,
            settings=self.settings | changed.settings(),
        )
        vars(extended)["_built"] = self._built
        return extended

    def compare_groups(self, column: Any, groups: Sequence[str] = (), **work: Any) -> Self:
        """As `group` does, given that column of the data. `work` is n_jobs, client or progress."""
        fitted, given = self._by_rows("Comparing groups"), as_series(column, "group")
        check_rows(fitted.rows, column, "group")
        chosen = checked("groups", groups, Sequence[str])
        grouping = group_analysis.grouping(given[fitted.kept], fitted.fit, chosen)
        section = group_analysis.section(fitted, grouping, Pool(**work))
        return self.with_section("groups", section, group=grouping.name, groups=chosen)

    def cross_validate(
        self, folds: int = 10, *, repeats: int = 10, antecedents: str = "earliest", **work: Any
    ) -> Self:
        """PLSpredict and CVPAT, as `folds` gives them."""
        self._by_rows("Cross-validation")
        given: dict[str, Any] = {"repeats": repeats, "antecedents": antecedents}
        options = replace(self.options, folds=checked("folds", folds, int, least=2), **given)
        holdout.check_predictable(self.fitted.design, folds, self.n_rows)
        section = prediction.section(self.fitted, options, Pool(**work))
        return self.with_section("prediction", section, folds=folds, **given)

    def ipma(self, target: str, scale: Sequence[float] | None = None) -> Self:
        """Importance and performance for a target. `scale` is the lowest answer and the highest."""
        scale = checked("scale", scale, Sequence[float] | None)
        return self.with_section("ipma", ipma.section(self._by_rows("IPMA"), target, scale))

    def nca(self, target: str, permutations: int = 10_000, **work: Any) -> Self:
        """Whether each construct that leads to the target is necessary for it."""
        count = checked("permutations", permutations, int, least=1, most=MOST)
        return self.with_section(
            "nca", nca.section(self._by_rows("NCA"), target, count, Pool(**work))
        )

    def fit_test(self, resamples: int | None = None, **work: Any) -> Self:
        """The bootstrap test of exact fit. It resamples as the fit did, or else 1,000 times."""
        section = model_fit.test(self.fitted, self._resamples(resamples), Pool(**work))
        return self.with_section("fit_test", section)

    def endogeneity(self, resamples: int | None = None, **work: Any) -> Self:
        """Gaussian copula terms for each equation's predictors."""
        fitted, count = self._by_rows("The copula"), self._resamples(resamples)
        return self.with_section("endogeneity", endogeneity.section(fitted, count, Pool(**work)))

    def tetrads(self, resamples: int | None = None, **work: Any) -> Self:
        """Whether one factor could give each block of four or more items."""
        section = tetrads.section(self.fitted, self._resamples(resamples), Pool(**work))
        return self.with_section("tetrads", section)

    def segments(self, most: int = 3, starts: int = 30, **work: Any) -> Self:
        """Hidden segments, from one to `most`, each sought from so many random starts."""
        most = checked("most", most, int, least=2, most=MOST_SEGMENTS)
        starts = checked("starts", starts, int, least=1, most=1000)
        section = segments.section(self._by_rows("Seeking segments"), most, starts, Pool(**work))
        return self.with_section("segments", section)

    def compare(
        self,
        other: "PathResult",
        target: str | None = None,
        *,
        folds: int = 10,
        repeats: int = 10,
        **work: Any,
    ) -> Self:
        """Against another fit to the same rows, on a target or else their last outcome."""
        if not isinstance(other, PathResult):
            raise InputError("Give `compare` another fitted path model, from sf.path_model.")
        pair = self._by_rows("Comparing models"), other._by_rows("Comparing models")
        options = replace(
            self.options, folds=checked("folds", folds, int, least=2), repeats=repeats
        )
        return self.with_section(
            "comparison", comparison.section(*pair, target, options, Pool(**work))
        )

    def _resamples(self, given: int | None) -> int:
        return (
            checked("resamples", given, int | None, least=2, most=MOST)
            or self.options.bootstrap
            or 1000
        )

    def _by_rows(self, purpose: str) -> Fitted:
        if self.options.n:
            raise InputError(f"{purpose} needs the respondents' rows, which a matrix lacks.")
        return self.fitted

    def with_positions(self, positions: Mapping[str, Sequence[float]]) -> Self:
        """The fit, with each construct of its diagrams at an (x, y). Any unit will do; y is up."""
        places = diagram.checked_positions(self.model, positions)
        return replace(self, fitted=replace(self.fitted, positions=places))

    def sections(self) -> list[Section]:
        last = Section(self._row_tables(), paper=self._paper())
        return [*self._standard(), *self.added.values(), last]

    def _paper(self) -> Iterator[PaperTable]:
        """A quantile fit has the tables of least squares beside its own."""
        fitted, own, beside = self.fitted, self.tables(), {}
        if fitted.least_squares and fitted.assessed:
            sections = [
                each.section(fitted.least_squares) for each in (paths, mediation, moderation)
            ]
            sections += [each.section(fitted.assessed) for each in (measurement, quality)]
            beside = {table.name: table.frame for each in sections for table in each.tables}
        yield from paper_tables(fitted, self.options, own, own | beside)

    @cached_property
    def _built(self) -> dict[str, Section]:
        return {}

    def _standard(self) -> Iterator[Section]:
        for analysis in STANDARD:
            if analysis.__name__ not in self._built:
                self._built[analysis.__name__] = analysis.section(self.fitted)
            yield self._built[analysis.__name__]

    def _row_tables(self) -> Iterator[Table]:
        if self.options.n:
            return
        fit, names = self.fitted.fit, row_names(self.fitted.rows, np.arange(len(self.fitted.rows)))
        if fit.outliers is not None and fit.outliers.any():
            items, hit = np.array(fit.design.items), fit.outliers.any(axis=1)
            causes = [", ".join(items[cells]) for cells in fit.outliers[hit]]
            frame = pd.DataFrame({"row": names[self.fitted.kept][hit], "indicators": causes})
            caption = (
                "Rows given no weight in the fit, and the indicators that were extreme. They "
                "still have scores."
            )
            yield Table("outliers", caption, frame, per_row=True)
        scores = self.scores.reset_index(drop=True).rename(columns={"row": "row (score)"})
        scores.insert(0, "row", names)
        caption = "Standardised construct scores."
        yield Table("scores", caption, scores, named=slice(1, None), per_row=True)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name in ("paths", "loadings", "weights", "r_squared"):  # these need no other table
            vars(self)[name] = getattr(self.fitted, name).copy()
        elif not name.startswith("_") and not hasattr(type(self), name) and "fitted" in vars(self):
            sections = chain(self.added.values(), self._standard(), [Section(self._row_tables())])
            tables = (table for each in sections for table in each.tables if table.name == name)
            for table in islice(tables, 1):
                vars(self)[name] = table.frame.copy()
        return object.__getattribute__(self, name)

    @cached_property
    def least_squares(self) -> "PathResult | None":
        """Beside a quantile fit, the same model by least squares."""
        beside = self.fitted.least_squares
        return PathResult.of(beside, self.settings["model"]) if beside else None

    @cached_property
    def classic(self) -> "PathResult | None":
        """Beside a default fit that differs from it, classical PLS with no bootstrap."""
        fitted = self.fitted
        if fitted.classic is None:
            return None
        alone = Fitted(fitted.classic, fitted.study, fitted.kept, None, fitted.pruned)
        return PathResult.of(with_least_squares(alone, Pool()), self.settings["model"])

    @property
    def model(self) -> Model:
        return self.fitted.fit.design.model

    @property
    def taus(self) -> tuple[float, ...]:
        return self.fitted.taus

    @property
    def higher_order(self) -> str | None:
        """The approach that was taken."""
        return self.fitted.design.approach

    @property
    def n_rows(self) -> int:
        return self.fitted.fit.fitter.n_rows

    @property
    def converged(self) -> bool:
        return bool(self.fitted.fit.estimates.converged.all())

    @property
    def failed_resamples(self) -> int:
        """The count at the level where most failed."""
        return int(self.fitted.inference.failed.max()) if self.fitted.inference else 0

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row for each of the data's, and NaN where that was left out."""
        scores = np.full((len(self.fitted.rows), len(self.predictor.outputs)), np.nan)
        scores[self.fitted.kept] = self.predictor.score(self.fitted.fit.fitter.values)
        return pd.DataFrame(scores, self.fitted.rows, list(self.predictor.outputs))

    def scores_at(self, tau: float | None = None) -> pd.DataFrame:
        """One level's scores under the constructs' own names; by default, the nearest to 0.5."""
        if tau is not None and not np.isclose(self.taus, tau).any():
            raise InputError(f"The model was not fitted at tau={tau}. Its levels: {self.taus}.")
        level, names = self.options.nearest_level(tau or 0.5), self.fitted.fit.design.constructs
        start = level * len(names)
        return self.scores.iloc[:, start : start + len(names)].set_axis(names, axis=1)

    @cached_property
    def predictor(self) -> PathPredictor:
        fit = self._by_rows("Scoring or saving").fit
        options, values, recoding = self.options, fit.fitter.values, self.fitted.study.recoding
        weights = np.hstack(list(fit.estimates.item_weights[0]))
        answers = values * fit.design.signs
        ends = np.stack([np.fmin.reduce(answers), np.fmax.reduce(answers)])
        return PathPredictor(
            indicators=tuple(fit.design.items),
            outputs=output_names(fit.design.constructs, options.levels),
            scale=fit.scale,
            weights=weights,
            score_quantiles=np.percentile(fit.scale.apply(values) @ weights, PERCENTILES, axis=0),
            missing=options.missing,
            missing_codes=options.missing_codes,
            usual_range=ends if options.check_codes else None,
            reversed=fit.design.reversed,
            recoding=recoding,
        )

    def predict(self, data: Any) -> pd.DataFrame:
        """Construct scores for new rows, whose columns are matched by name."""
        return self.predictor.predict(data)
