"""`path_model`: checks its input once, and runs each analysis that was asked for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from steadfit.base.blocks import Pool, Progress
from steadfit.base.errors import InputError
from steadfit.base.names import find_column
from steadfit.base.options import documented
from steadfit.pathmodel import holdout
from steadfit.pathmodel.analyses import groups as group_analysis
from steadfit.pathmodel.analyses import prediction
from steadfit.pathmodel.data import as_table
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitters.choice import classical_fit, main_fit
from steadfit.pathmodel.inferred import with_inference, with_least_squares
from steadfit.pathmodel.model.reading import read_model
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.preparation.study import prepared
from steadfit.pathmodel.result import PathResult


@documented(PathOptions)
def path_model(
    model: str,
    data: Any,
    *,
    tau: float | Sequence[float] | None = None,
    bootstrap: int = 0,
    scheme: str | None = None,
    smoothing: float | str = "auto",
    robust: bool | str = "auto",
    ratings: Sequence[str] | bool | str = "auto",
    median_outer: bool = False,
    higher_order: str = "auto",
    classic: bool = False,
    consistent: Sequence[str] | bool | str = "auto",
    reliability: Mapping[str, float] | None = None,
    reverse: Sequence[str] = (),
    answers: Any = (),
    categorical: Sequence[str] = (),
    describe: Sequence[str] = (),
    where: Sequence[str] | str = (),
    sample_weight: Any = None,
    drop_flagged: bool = False,
    n: int | None = None,
    ridge: float | str | None = None,
    missing: str | None = None,
    missing_codes: Any = (),
    check_codes: bool = True,
    interval: str = "percentile",
    confidence: float = 0.95,
    prune: float | None = None,
    group: str | None = None,
    groups: Sequence[str] = (),
    permutations: int | None = None,
    folds: int = 0,
    repeats: int = 10,
    antecedents: str = "earliest",
    tol: float | None = None,
    max_iterations: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> PathResult:
    """Fit a path model, written in lavaan's syntax, to the columns of `data`."""
    named = {"sample_weight": sample_weight if isinstance(sample_weight, str) else None}
    options = PathOptions.among(locals() | named)
    pool = Pool(n_jobs, client, progress)
    if not isinstance(model, str) or re.fullmatch(r"[^~\n]+\.[A-Za-z]{1,6}", model):
        raise InputError(
            "The first argument is the model's text, and the second is the data. For a model in a "
            "file, pass Path(name).read_text()."
        )
    table = as_table(data)
    study = prepared(table, read_model(model, table.columns), options, sample_weight)
    fit, kept, pruned = main_fit(study, options)
    grouping = None
    if options.group is not None:
        column = table.iloc[:, find_column(group, table.columns, "group column")]
        grouping = group_analysis.grouping(column[kept], fit, options.groups)
    if options.folds:
        holdout.check_predictable(fit.design, options.folds, len(fit.fitter.values))

    asked = [bool(bootstrap), bool(grouping), bool(folds)]
    pools = [pool.stage(sum(asked[:step]), sum(asked)) for step in range(3)]
    fitted = Fitted(fit, study, kept, None, tuple(pruned))
    fitted = with_least_squares(with_inference(fitted, pools[0]), Pool(n_jobs, client))
    fitted = replace(fitted, classic=classical_fit(fit))
    result = PathResult.of(fitted, model)
    if grouping:
        result = result.with_section("groups", group_analysis.section(fitted, grouping, pools[1]))
    if options.folds:
        result = result.with_section("prediction", prediction.section(fitted, options, pools[2]))
    return result
