"""steadfit ridge: every regression estimator."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import steadfit as sf
from steadfit.base.errors import InputError, check_choice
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

METHODS = {
    "ridge": "ridge",
    "ols": "least_squares",
    "bayes": "bayes_regression",
    "lasso": "lp_regression",
    "lp": "lp_regression",
    "minimax": "minimax",
}
IMPLIED = {"radius": "minimax", "bounds": "minimax", "prior_sd": "bayes", "p": "lp", "bound": "lp"}
FLAGS = {"bound": "--norm-bound", "frequency_weights": "--counts"}
REPORTS = (".html", ".docx", ".tex", ".xlsx", ".pdf", ".zip")
COMMON = ("penalty", "unpenalised", "prior_mean")
MOST_COMPARED_CELLS = 200_000

Names = list[str] | None
Text = str | None
Number = float | None
columns = partial(option, "Columns")
shrinking = partial(option, "Shrinkage")
prior = partial(option, "Bayes and minimax")


@with_shared_options
def command(
    data: DataFile,
    target: Annotated[list[str], columns("The column to predict. Repeatable.", "--target", "-t")],
    predictors: Annotated[Names, columns("Use only these columns; all if not given.")] = None,
    drop: Annotated[Names, columns("Columns to leave out.")] = None,
    labels: Annotated[Path | None, columns("A second file that holds the target.")] = None,
    drop_incomplete: Annotated[
        bool, columns("Leave out rows with a missing cell.", "--drop-incomplete")
    ] = False,
    weights: Annotated[Text, columns("A column of weights: inverse variances.")] = None,
    counts: Annotated[Text, columns("A column of how many times each row occurred.")] = None,
    variances: Annotated[Text, columns("A column of error variances.")] = None,
    error_cov: Annotated[Path | None, columns("A file of the errors' n × n covariance.")] = None,
    intercept: Annotated[bool, columns("Fit an intercept.")] = True,
    method: Annotated[Text, shrinking("ridge (default), ols, bayes, lasso, lp, minimax.")] = None,
    alpha: Annotated[
        Text, shrinking("A number, or loo (default), gcv, reml, kfold, hkb, lw.")
    ] = None,
    alphas: Annotated[Text, shrinking("Values to choose among, such as 0.1,1,10.")] = None,
    df: Annotated[Number, shrinking("Shrink to this many effective coefficients.")] = None,
    folds: Annotated[int | None, shrinking("Folds of cross-validation; 10 if not given.")] = None,
    shared_alpha: Annotated[bool, shrinking("One α for all targets.", "--shared-alpha")] = False,
    penalty: Annotated[Text, shrinking("variance (standardised; default) or identity.")] = None,
    unpenalised: Annotated[
        Names, shrinking("Columns not to shrink.", "--unpenalised", "--unpenalized")
    ] = None,
    prior_mean: Annotated[Names, shrinking("Shrink toward these: age=0.5,dose=2.")] = None,
    p: Annotated[Number, shrinking("The power of the Lp penalty, 1 or more.", "--p")] = None,
    norm_bound: Annotated[Number, shrinking("A bound on the Lp norm, instead of α.")] = None,
    prior_sd: Annotated[Names, prior("Prior SDs: one number, or age=0.2,dose=1.")] = None,
    radius: Annotated[Number, prior("The coefficients' greatest distance from the mean.")] = None,
    shape: Annotated[Text, prior("Measure it in identity (default) or variance units.")] = None,
    bounds: Annotated[Names, prior("Limits: -1:1 for all, or age=0:1,dose=-2:2.")] = None,
    loss: Annotated[Text, prior("identity (default), variance or prediction.")] = None,
    sigma2: Annotated[Number, prior("The error variance; estimated if not given.")] = None,
    confidence: Annotated[Number, option("Output", "The intervals' level, such as 0.9.")] = None,
    compare: Annotated[
        bool | None, option("Output", "Cross-validate all estimators. Reports of small data do.")
    ] = None,
    *,
    reading: Reading,
    output: Output,
    computing: Computing,
    save: SaveModel = None,
) -> None:
    """Regression on collinear columns: ridge, least squares, Bayes, lasso, Lp or minimax."""
    from steadfit.base.responses import MissingCellError
    from steadfit.regression.linear.checks import recorded

    check_outputs(output, [data, labels, error_cov], save)
    given = {
        "alpha": _number_or_rule(alpha),
        "alphas": None if alphas is None else split_numbers("--alphas", alphas),
        "unpenalised": split_names(unpenalised) or None,
        "prior_mean": _by_name("--prior-mean", prior_mean, float, "age=0.5"),
        "prior_sd": _by_name("--prior-sd", prior_sd, float, "age=0.2"),
        "bounds": _by_name("--bounds", bounds, _limits, "age=0:1"),
        "shared_alpha": shared_alpha or None,
        "frequency_weights": True if counts else None,
        **{"df": df, "folds": folds, "penalty": penalty, "p": p, "bound": norm_bound},
        **{"radius": radius, "shape": shape, "loss": loss, "sigma2": sigma2},
        "confidence": confidence,
    }
    options = {name: value for name, value in given.items() if value is not None}
    method, estimator = _estimator(method, options, computing.seed)
    if (weights and counts) or (variances and error_cov):
        raise InputError("Give one of --weights and --counts, and of --variances and --error-cov.")
    sides = {"sample_weight": weights or counts, "error_cov": variances}
    sides = {name: column for name, column in sides.items() if column}
    X, y, model = _read(
        data,
        split_names(target),
        sides,
        reading,
        split_names(predictors),
        split_names(drop),
        labels,
    )
    if error_cov is not None:
        model["error_cov"] = _read_matrix(error_cov, len(y), reading)
    if drop_incomplete:
        X, y, model = _complete(X, y, model)
    if compare and counts:
        raise InputError("--compare leaves rows out whole, so it cannot be used with --counts.")
    if compare is None:
        compare = not counts and _is_worth_comparing(X, y, output)
    try:
        with working("Fitting", computing) as work:
            fit = estimator(X, y, intercept=intercept, **model, **work)
    except MissingCellError as error:
        raise InputError(f"{error} --drop-incomplete leaves out all such rows.") from None
    if compare:
        common = {name: options[name] for name in COMMON if name in options}
        usual = options.keys() <= {*COMMON, "confidence"}
        also = {} if usual else {f"Chosen {method}": estimator}
        with working("Comparing", computing) as work:
            common |= {"intercept": intercept, "seed": computing.seed, **model, **work}
            fit = replace(fit, comparison=sf.compare_estimators(X, y, also=also, **common))
    used = {"method": method, "target": fit.problem.outputs, "drop_incomplete": drop_incomplete}
    used |= {"predictors": predictors, "drop": drop, "weights": weights, "counts": counts}
    used |= {"variances": variances}
    settings = {name: recorded(value) for name, value in used.items() if value} | fit.settings
    deliver(replace(fit, settings=settings), output, save)


def _is_worth_comparing(X: Any, y: Any, output: Output) -> bool:
    """For a report, unless so many refits would keep the user waiting."""
    (n, p), reported = X.shape, any(path.suffix.lower() in REPORTS for path in output.output or [])
    return reported and n >= 8 and p * y.size <= MOST_COMPARED_CELLS and y.size <= 3 * n


def _estimator(method: str | None, options: dict[str, Any], seed: int) -> tuple[str, Callable]:
    """The method named, or else the one that the options imply, with those options."""
    implied = next((IMPLIED[name] for name in options if name in IMPLIED), "ridge")
    method = implied if method is None else method.lower().replace("least-squares", "ols")
    check_choice("--method", method, list(METHODS))
    function = getattr(sf, METHODS[method])
    accepted = set(inspect.signature(function).parameters) - ({"p"} if method == "lasso" else set())
    if stray := [name for name in options if name not in accepted]:
        flag = FLAGS.get(stray[0], f"--{stray[0].replace('_', '-')}")
        raise InputError(f"{flag} does not apply to the method '{method}'.")
    if "folds" in options and method == "ridge" and options.setdefault("alpha", "kfold") != "kfold":
        raise InputError("--folds goes with --alpha kfold.")
    if function is sf.lp_regression and options.get("alpha") == "kfold":
        del options["alpha"]
    return method, partial(function, **options, **({"seed": seed} if "seed" in accepted else {}))


def _number_or_rule(text: str | None) -> float | str | None:
    if text is None:
        return None
    if "," in text:
        raise InputError(f"--alpha takes one number, not '{text}'. Use --alphas for several.")
    try:
        return float(text)
    except ValueError:
        return text.strip().lower()


def _limits(text: str) -> tuple[float, float]:
    lower, upper = text.split(":")
    return float(lower), float(upper)


def _by_name(flag: str, given: list[str] | None, parse: Callable, example: str) -> Any:
    """One value for all columns, or a dict from NAME=VALUE pairs."""
    if not given:
        return None
    pairs = [[part.strip() for part in each.rpartition("=")[::2]] for each in split_names(given)]
    try:
        values = {name: parse(value.replace("−", "-")) for name, value in pairs}
    except ValueError:
        values = {}
    if len(values) < len(pairs) or ("" in values and len(values) > 1):
        raise InputError(
            f"{flag} takes one value for all columns, or one for each by name, as in {example}. "
            f"It cannot read '{' '.join(given)}'."
        )
    return values.get("", values)


def _read(
    data: Path,
    targets: list[str],
    sides: dict[str, Any],
    reading: Reading,
    predictors: list[str],
    drop: list[str],
    labels: Path | None,
) -> tuple[Any, Any, dict[str, Any]]:
    """X, y, and the side columns under the estimators' keywords."""
    from steadfit.base.features import as_features
    from steadfit.base.names import find_columns

    if not targets:
        raise InputError("--target needs the name of a column.")
    if not predictors:
        wanted = {"target": targets, "beside": list(sides.values()), "drop": drop}
        dataset = sf.read_dataset(data, labels=labels, **wanted, **asdict(reading))
        X, y, beside, notes = dataset.features, dataset.target, dataset.beside, dataset.notes
    elif drop or labels:
        raise InputError("--predictors cannot be used with --drop or --labels.")
    else:
        table = sf.read_table(data, **asdict(reading))
        x, y, side = (
            find_columns(each, table.columns) for each in (predictors, targets, sides.values())
        )
        if both := set(x) & set(y):
            raise InputError(f"'{table.columns[both.pop()]}' is both a target and a predictor.")
        X, beside, notes = as_features(table.iloc[:, x]), table.iloc[:, side], table.attrs["notes"]
        y = table.iloc[:, y if len(y) > 1 else y[0]]
    for note in notes:
        say(note)
    return X, y, {name: beside.iloc[:, place] for place, name in enumerate(sides)}


def _read_matrix(path: Path, rows: int, reading: Reading) -> Any:
    from steadfit.base.features import table_numbers

    matrix = table_numbers(sf.read_table(path, encoding=reading.encoding, decimal=reading.decimal))
    if matrix.shape != (rows, rows):
        raise InputError(
            f"--error-cov needs {rows:,} rows and columns of numbers under a header row, in the "
            f"data's order, but '{path}' has {matrix.shape[0]:,} × {matrix.shape[1]:,}."
        )
    return matrix


def _complete(X: Any, y: Any, model: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    import pandas as pd

    from steadfit.regression.linear.complete import complete_rows

    vectors = [each for each in model.values() if each.ndim == 1]
    X, kept = complete_rows(X, pd.concat([y, *vectors], axis=1))
    model = {name: v.iloc[kept] if v.ndim == 1 else v[kept][:, kept] for name, v in model.items()}
    return X, y.iloc[kept], model
