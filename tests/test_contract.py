"""What every public function promises, whatever it computes."""

import ast
import inspect
import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from benchmarks.studies.screening_findings import counts
from steadfit import estimators, workflows
from steadfit.base.vocabulary import Role, heading
from steadfit.examples import collinear, factors, survey, wearables, wide
from steadfit.report.document import document

ROOT = Path(__file__).resolve().parents[1]
BODY = collinear.body_fat()
X, Y = BODY.drop(columns="fat"), BODY["fat"]
WEIGHTS = {"sample_weight": np.arange(40) % 3 + 1}
BETA, A = np.linspace(-1, 1, 8), 0.9 * np.linalg.pinv(X)
SHUFFLED = (X.corr() + np.eye(8)).iloc[::-1, ::-1]
GENES = wide.expression_study(60, 40)
CLASSES = {"X": GENES.drop(columns="diagnosis"), "y": GENES["diagnosis"]}
BATCH = {"covariates": pd.Series(["a", "b"] * 30, name="batch")}
ANSWERS, FACTORS = survey.survey(120), factors.second_order(80)
FACTORS.iloc[0, 0] = 40
XY = {"X": X, "y": Y}

# The function, its data, and options that differ from its defaults.
CASES = [
    (sf.screen, CLASSES, {"method": "mv-isis", "step": 2, "ties": "right", "seed": 3}),
    (sf.screen, CLASSES | BATCH, {"fdr": 0.3}),
    (sf.screen, XY, {"slices": 3, "keep": 4}),
    (sf.screen, XY, {"method": "ad-isis"}),
    (sf.screen, XY | {"event": np.arange(40) % 3 > 0, "subject": np.arange(40) // 2}, {}),
    (
        sf.screen,
        dict(zip("Xy", counts(np.random.default_rng(0), 60, 80), strict=True)),
        {"seed": 2},
    ),
    (sf.markers, CLASSES | BATCH, {"scale": "linear"}),
    (sf.markers, XY, {"slices": 5}),
    (sf.classify, CLASSES | BATCH, {"method": "ks-sis", "folds": 3, "seed": 1}),
    (sf.least_squares, XY | WEIGHTS, {"frequency_weights": True, "confidence": 0.9}),
    (sf.least_squares, {"X": X.assign(sum=X.hip + X.arm), "y": Y}, {"intercept": False}),
    (sf.collinearity, {"X": X} | WEIGHTS, {"intercept": False}),
    (sf.ridge, XY | WEIGHTS, {"alpha": "kfold", "folds": 4, "seed": 2, "unpenalised": "hip"}),
    (sf.ridge, XY, {"penalty": SHUFFLED, "prior_mean": BODY.std()[["arm", "hip"]], "df": 3}),
    (sf.ridge, {"X": X[["hip", "arm"]], "y": BODY[["fat", "neck"]]}, {"alpha": np.array([1, 9])}),
    (sf.ridge, {"X": np.sin(np.arange(40)[:, None] * np.arange(300)), "y": Y}, {"alphas": [1, 5]}),
    (sf.bayes_regression, XY, {"prior_sd": [np.inf, *[0.2] * 7], "sigma2": 9}),
    (sf.bayes_regression, XY, {"confidence": 0.8}),
    (sf.lp_regression, XY, {"folds": 3, "seed": 5}),
    (sf.lp_regression, XY, {"p": 1.5, "bound": 3, "penalty": "identity"}),
    (sf.ridge, XY | {"subject": np.arange(40) // 2}, {}),
    (sf.ridge, {"X": X.mask(X.eq(X.iloc[3, 2])), "y": Y}, {"incomplete": "impute"}),
    (sf.elastic_net, XY | WEIGHTS, {"l1_ratio": 0.3, "folds": 3, "unpenalised": ["hip"]}),
    (sf.elastic_net, XY, {"alpha": 20}),
    (sf.logistic_regression, CLASSES, {"l1_ratio": 1, "folds": 3}),
    (sf.logistic_regression, {"X": X, "y": Y > 20} | WEIGHTS, {}),
    (sf.logistic_regression, {"X": X, "y": np.arange(40) % 3}, {"alpha": 2}),
    (
        sf.quantile_regression,
        {"X": X[["hip"]], "y": (Y / 5).round()},
        {"tau": [0.1, 0.5], "seed": 2},
    ),
    (sf.minimax, {"X": X[["hip", "arm"]], "y": Y}, {"bounds": (0.25, 0.5), "loss": "prediction"}),
    (sf.minimax, XY, {"radius": 2, "shape": "variance", "contrast": {"hip": 1}}),
    (sf.compare_estimators, XY, {"folds": 3, "penalty": "identity"}),
    (sf.risk, {"A": A, "X": X, "beta": BETA}, {"sigma2": 2, "prior_mean": 0.1}),
    (sf.worst_case_risk, {"A": A, "X": X}, {"radius": 2, "shape": np.arange(1, 9)}),
    (sf.oracle, {"X": X, "beta": BETA}, {"loss": "variance"}),
    (sf.maximin_risk, {"X": X}, {"radius": 3}),
    (sf.ridge_risk, {"X": X, "beta": BETA}, {"scales": [1, 2], "alphas": [1, 4], "prior_mean": 1}),
    (sf.shrink_mean, {"x": Y}, {"toward": 25, "radius": 2}),
    (sf.james_stein, {"means": X.mean()}, {"sigma2": X.var()[::-1], "df": 39}),
    (sf.shrink_variance, {"x": Y}, {"weight": 0.9}),
    (sf.quantile_regression, XY | WEIGHTS, {"tau": np.array([0.6, 0.3]), "se": "ker"}),
    (sf.quantile_regression, XY, {"tau": 0.4, "intercept": False}),
    (
        sf.path_model,
        {"data": ANSWERS},
        {"model": survey.MODEL, "bootstrap": 40, "group": "plan", "permutations": 9, "folds": 3}
        | {"prune": 0.85, "confidence": 0.9, "missing_codes": "-99,-98", "seed": 7},
    ),
    (
        sf.path_model,
        {"data": FACTORS},
        {"model": factors.SECOND_ORDER_MODEL, "tau": [0.3, 0.7], "bootstrap": 9},
    ),
    (
        sf.vitals,
        {"readings": wearables.study(3, 2, days=1).rename(columns={"subject": "who"})},
        {"subject": "who", "periods": {"day": "6-22"}, "ranges": {"spo2": (90, None)}, "keep": []},
    ),
]
ABOUT_FILES = {"read_table", "read_dataset", "save", "load", "plot", "write_report"}
NOT_OPTIONS = {
    "sample_weight",
    "error_cov",
    "covariates",
    "subject",
    "event",
    "also",
    "n_jobs",
    "client",
    "progress",
}


@pytest.fixture(scope="module", params=CASES, ids=lambda case: case[0].__name__)
def case(request):
    function, data, options = request.param
    return function, data, function(**data, **options)


def said(result):
    tables = {name: table.to_csv() for name, table in result.tables().items()}
    return tables, result.findings(), result.methods()


def test_every_public_function_has_a_case():
    functions = {name for name in sf.__all__ if inspect.isfunction(getattr(sf, name))}
    assert functions - ABOUT_FILES == {function.__name__ for function, *_ in CASES}


def test_the_signature_and_the_docstring_agree_with_the_options(case):
    function, _, result = case
    parameters = inspect.signature(function).parameters.values()
    keywords = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
    assert (
        keywords.keys() - (NOT_OPTIONS - result.options.declared.keys())
        == result.options.declared.keys()
    )
    for name, option in result.options.declared.items():
        assert keywords[name] in (option.default, inspect.Parameter.empty)
        assert f"\n{name}: " in function.__doc__


def test_the_type_of_the_result_is_declared_and_exported(case):
    function, _, result = case
    assert inspect.signature(function).return_annotation is type(result)
    assert getattr(sf, type(result).__name__) is type(result)


def test_settings_repeat_the_run(case):
    function, data, result = case
    again = function(**data, **json.loads(json.dumps(result.settings, allow_nan=False)))
    assert said(again) == said(result) and again.settings == result.settings


def test_tables_do_not_alias_the_fit(case):
    *_, result = case
    before = said(result), str(result)
    for table in result.tables().values():
        table.iloc[:, :] = table.iloc[::-1].to_numpy()
        table.iloc[:, np.flatnonzero(table.dtypes == "float64")] = 0.0
        table.drop(columns=table.columns[0], inplace=True)
    assert (said(result), str(result)) == before


def test_each_table_and_figure_has_a_caption_and_a_name_of_its_own(case):
    *_, result = case
    charts = [chart for section in result.sections() for chart in section.charts]
    for parts in (result.captioned_tables(), charts):
        assert [part.name for part in parts if len(part.caption) < 20] == []
        assert len({part.name for part in parts}) == len(parts)
    assert all(isinstance(table.index, pd.RangeIndex) for table in result.tables().values())


def test_columns_come_from_one_vocabulary(case):
    *_, result = case
    listed = (ROOT / "docs" / "columns.md").read_text("utf-8")
    vocabulary = set(re.findall(r"`(\w+)`", listed.partition("| ")[2]))
    assert len(set(map(heading, vocabulary))) == len(vocabulary)
    for table in result.captioned_tables():
        ours = {each.cells.name for each in table.columns() if each.role is not Role.NAME}
        assert ours <= vocabulary, table.name


def test_each_work_that_is_cited_is_listed(case):
    *_, result = case
    cited = set(
        re.findall(r"([A-Z]\w+)(?: and \w+| et al\.)?, ((?:19|20)\d\d)\)", result.methods())
    )
    listed = [re.match(r"(\w+).*?\((\d{4})\)", work).groups() for work in result.references()]
    assert sorted(cited) == sorted(listed)
    assert len(set(re.findall(r"(?:19|20)\d\d\)", result.methods()))) == len({x for _, x in cited})


def test_a_result_that_has_been_read_still_pickles(case):
    *_, result = case
    assert said(pickle.loads(pickle.dumps(result))) == said(result)


def test_a_loaded_model_agrees_with_its_fit(case, tmp_path):
    _, data, fit = case
    if not hasattr(fit, "predict"):
        with pytest.raises(sf.InputError, match="not a fitted model"):
            sf.save(fit, tmp_path / "model.json")
        return
    sf.save(fit, tmp_path / "model.json")
    loaded, new = sf.load(tmp_path / "model.json"), next(iter(data.values()))
    assert np.array_equal(loaded.predict(new), fit.predict(new))
    assert (loaded.settings, *said(loaded)[1:]) == (fit.settings, *said(fit)[1:])
    shown = {table.name: table for table in document(fit).tables}
    for table in document(loaded).tables:
        assert replace(table, number="") == replace(shown[table.name], number="")
    assert document(loaded).paper == document(fit).paper
    assert loaded.references() == fit.references()
    for name in {*fit.tables(), "coef", "intercept"} - {"predictions"}:
        if hasattr(loaded, name):
            assert str(getattr(loaded, name)) == str(getattr(fit, name)), name


@pytest.mark.parametrize(
    ("estimator", "function"),
    [
        (estimators.Screener, sf.screen),
        (estimators.Ridge, sf.ridge),
        (estimators.Lasso, sf.elastic_net),
        (estimators.ElasticNet, sf.elastic_net),
        (estimators.LogisticRegression, sf.logistic_regression),
        (estimators.PathModel, sf.path_model),
    ],
)
def test_an_estimator_takes_its_functions_options(estimator, function):
    keywords = inspect.signature(function).parameters
    for name, value in estimator().get_params().items():
        assert (
            name in ("model", "fit_intercept", "frequency_weights")
            or value == keywords[name].default
        )


def texts_of_the_library():
    """Every string outside the command that is not a docstring."""
    for path in Path(sf.__file__).parent.rglob("*.py"):
        nodes = (
            [] if path.parent.name == "cli" else list(ast.walk(ast.parse(path.read_text("utf-8"))))
        )
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if (
                isinstance(node, ast.Constant)
                and isinstance(node.value, str)
                and node not in docstrings
            ):
                yield node.value


def test_the_library_names_real_options_and_no_flags():
    functions = [getattr(each, name) for each in (sf, workflows) for name in each.__all__]
    known = {
        name
        for each in functions
        if inspect.isfunction(each) or hasattr(each, "declared")
        for name in inspect.signature(each).parameters
    }
    text = "\n".join(texts_of_the_library())
    assert set(re.findall(r"`(\w\w+)[`=]", text)) <= known | {"positions"}
    assert set(re.findall(r"(?<= )--[a-z][a-z-]+", text)) <= {
        "--make-bed",
        "--vcf",
        "--pfile",
        "--file",
        "--tfile",
        "--bgen",
    }
