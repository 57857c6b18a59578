"""`path_model`: checks its input once, and runs each analysis that was asked for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from steadfit.base.blocks import Pool, Progress
from steadfit.base.errors import InputError
from steadfit.base.names import find_column
from steadfit.base.options import documented
from steadfit.pathmodel.analyses import groups, prediction
from steadfit.pathmodel.codes import refuse_undeclared_codes
from steadfit.pathmodel.data import as_table, item_values
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitters.choice import classical_fit, main_fit
from steadfit.pathmodel.inferred import with_inference, with_least_squares
from steadfit.pathmodel.model.reading import read_model
from steadfit.pathmodel.options import PathOptions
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
    ridge: float | str | None = None,
    missing: str | None = None,
    missing_codes: Any = (),
    check_codes: bool = True,
    interval: str = "percentile",
    confidence: float = 0.95,
    prune: float | None = None,
    group: str | None = None,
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
    options = PathOptions.among(locals())
    pool = Pool(n_jobs, client, progress)
    if not isinstance(model, str) or re.fullmatch(r"[^~\n]+\.[A-Za-z]{1,6}", model):
        raise InputError(
            "The first argument is the model's text, and the second is the data. For a model in a "
            "file, pass Path(name).read_text()."
        )
    table = as_table(data)
    structure = read_model(model, table.columns)
    values = item_values(table, structure.items, options.codes)
    if options.check_codes:
        refuse_undeclared_codes(values, structure.items, structure.blocks)

    fit, kept, pruned = main_fit(structure, values, options)
    grouping = None
    if options.group is not None:
        column = table.iloc[kept, find_column(group, table.columns, "group column")]
        grouping = groups.grouping(column, fit)
    if options.folds:
        prediction.check_predictable(fit.design, options.folds, len(fit.fitter.values))

    asked = [bool(bootstrap), bool(grouping), bool(folds)]
    pools = [pool.stage(sum(asked[:step]), sum(asked)) for step in range(3)]
    fitted = Fitted(fit, table.index, kept, None, tuple(pruned))
    fitted = with_least_squares(with_inference(fitted, pools[0]), Pool(n_jobs, client))
    fitted = replace(fitted, classic=classical_fit(fit))
    result = PathResult.of(fitted, model)
    if grouping:
        result = result.with_section("groups", groups.section(fitted, grouping, pools[1]))
    if options.folds:
        result = result.with_section("prediction", prediction.section(fitted, options, pools[2]))
    return result
