"""steadfit paths: a PLS path model from a data file and a model file."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from steadfit.base.errors import ConvergenceWarning, InputError
from steadfit.cli.options import (
    Computing,
    DataFile,
    Output,
    Reading,
    SaveModel,
    option,
    split_names,
    split_numbers,
    with_shared_options,
)
from steadfit.cli.run import check_outputs, deliver, say, working

MODEL, QUANTILES, INFERENCE, DATA = "Model", "Quantiles", "Inference", "Data"


@with_shared_options
def command(
    data: DataFile,
    *,
    model: Annotated[
        Path,
        option(MODEL, "The model file, in lavaan's syntax.", "--model", "-m", show_default=False),
    ],
    scheme: Annotated[
        str | None,
        option(MODEL, "path (the default), centroid (with --tau), factorial or quantile."),
    ] = None,
    higher_order: Annotated[str, option(MODEL, "auto, repeated or two-stage.")] = "auto",
    consistent: Annotated[bool, option(MODEL, "Use consistent PLS.", "--consistent")] = False,
    factors: Annotated[
        list[str] | None, option(MODEL, "Use consistent PLS for only these constructs.")
    ] = None,
    ridge: Annotated[
        str | None,
        option(MODEL, "A penalty for collinear blocks and equations, or 'loo' to choose."),
    ] = None,
    prune: Annotated[
        float | None, option(MODEL, "Remove indicators with a loading below this, such as 0.4.")
    ] = None,
    tol: Annotated[float | None, option(MODEL, "Stop when no weight moves by this much.")] = None,
    max_iterations: Annotated[
        int | None, option(MODEL, "Stop after this many in any case.")
    ] = None,
    tau: Annotated[
        list[str] | None,
        option(QUANTILES, "Levels, such as 0.1,0.5,0.9. Least squares if not given."),
    ] = None,
    smoothing: Annotated[
        str, option(QUANTILES, "The bandwidth in SDs, or 0 for exact fits.")
    ] = "auto",
    ratings: Annotated[
        list[str] | None,
        option(QUANTILES, "The rating-scale items, or 'none'. Found if not given."),
    ] = None,
    median_outer: Annotated[
        bool, option(QUANTILES, "Estimate the weights at the median.", "--median-outer")
    ] = False,
    bootstrap: Annotated[
        int, option(INFERENCE, "Resamples for intervals and tests, such as 5000.")
    ] = 0,
    interval: Annotated[str, option(INFERENCE, "percentile or bca.")] = "percentile",
    confidence: Annotated[float, option(INFERENCE, "The intervals' level.")] = 0.95,
    group: Annotated[
        str | None, option(INFERENCE, "Compare the groups of this column: scores, paths and MICOM.")
    ] = None,
    permutations: Annotated[
        int | None, option(INFERENCE, "How many, for groups and second-order paths.")
    ] = None,
    folds: Annotated[
        int, option(INFERENCE, "Run PLSpredict and CVPAT with this many, such as 10.")
    ] = 0,
    repeats: Annotated[int, option(INFERENCE, "How often to draw the folds.")] = 10,
    antecedents: Annotated[
        str, option(INFERENCE, "Predict from the earliest or the direct ones.")
    ] = "earliest",
    listwise: Annotated[
        bool, option(DATA, "Leave out incomplete rows, instead of filling in means.", "--listwise")
    ] = False,
    robust: Annotated[
        bool | None,
        option(
            DATA,
            "Give no weight to outlying rows. On with --tau, else off.",
            "--robust/--no-robust",
            show_default=False,
        ),
    ] = None,
    check_codes: Annotated[
        bool, option(DATA, "Stop at an undeclared missing code, like -99.")
    ] = True,
    reading: Reading,
    output: Output,
    computing: Computing,
    save: SaveModel = None,
) -> None:
    """Fit a PLS path model, by least squares or at several quantiles."""
    from steadfit.io.table import read_table
    from steadfit.io.text import read_text
    from steadfit.pathmodel.api import path_model

    check_outputs(output, [data, model], save)
    levels = [level for each in tau for level in split_numbers("--tau", each)] if tau else None
    text = read_text(model)
    table = read_table(data, **asdict(reading))
    for note in table.attrs.get("notes", ()):
        say(note)
    rated = split_names(ratings)
    with working("Resampling", computing) as work, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the result's notes say the same
        result = path_model(
            text,
            table,
            tau=levels,
            bootstrap=bootstrap,
            scheme=scheme,
            smoothing=_number_or("--smoothing", smoothing, "auto"),
            robust="auto" if robust is None else robust,
            ratings=False if rated == ["none"] else rated or "auto",
            median_outer=median_outer,
            higher_order=higher_order,
            consistent=split_names(factors) or consistent,
            ridge=None if ridge is None else _number_or("--ridge", ridge, "loo"),
            missing="listwise" if listwise else "mean",
            missing_codes=reading.missing or (),
            check_codes=check_codes,
            interval=interval,
            confidence=confidence,
            prune=prune,
            group=group,
            permutations=permutations,
            folds=folds,
            repeats=repeats,
            antecedents=antecedents,
            tol=tol,
            max_iterations=max_iterations,
            seed=computing.seed,
            **work,
        )
    deliver(result, output, save)


def _number_or(name: str, given: str, word: str) -> float | str:
    try:
        return given if given == word else float(given)
    except ValueError:
        raise InputError(f"{name} takes a number or '{word}', not '{given}'.") from None
