"""A survey as it is exported gives the fit of the same survey cleaned by hand."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import steadfit as sf
from steadfit.examples.survey import survey
from steadfit.pathmodel.model.reading import read_model

MODEL = "S =~ sat1-sat3; L =~ loyal1-loyal3; L ~ S"
ITEMS = ["sat1", "sat2", "sat3", "loyal1", "loyal2", "loyal3"]
SEVEN = survey(200)
FIVE = SEVEN.assign(**{x: (SEVEN[x] - 2).clip(1, 5) for x in ITEMS})
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
TOWNS = np.random.default_rng(0).choice(["Leeds", "York", "Hull"], 200)


def worded(words, data=FIVE, items=ITEMS):
    return data.assign(**{x: np.array(words, object)[data[x] - 1] for x in items})


def assert_same(fit, expected):
    assert_allclose(fit.paths["estimate"], expected.paths["estimate"], atol=1e-9)
    assert_allclose(fit.item_statistics["mean"], expected.item_statistics["mean"], atol=1e-9)


@pytest.mark.parametrize(
    "words",
    [
        "STRONGLY DISAGREE,disagree,Neither agree nor disagree, Agree ,Strongly Agree.",
        "Strongly disagree,Somewhat disagree,Neither disagree nor agree,Somewhat agree,Strongly "
        "agree",
        "Disagree strongly,Disagree a little,Undecided,Agree a little,Agree strongly",
        "Very dissatisfied,Dissatisfied,Neutral,Satisfied,Very satisfied",
        "Not at all important,Slightly important,Moderately important,Very important,Extremely "
        "important",
        "Never,Rarely,Sometimes,Often,Always",
        "Never,Almost never,Sometimes,Fairly often,Very often",
        "Never,Sometimes,About half the time,Most of the time,Always",
        "Not at all,A little,Moderately,Quite a bit,Extremely",
        "非常不同意,不同意,一般,同意,非常同意",
        "很不同意,不太同意,不确定,比较同意,非常同意",
        "A.完全不符合,B.比较不符合,C.一般,D.比较符合,E.完全符合",
        "从不,很少,有时,经常,总是",
        "1 - Awful,2 - Poor,3 - No opinion,4 - Good,5 - Superb",
        "Awful (1),Poor (2),Fair (3),Good (4),Superb (5)",
        "1=Awful,2,3,4,5=Superb",
        "1 Strongly disagree,2,3,4,Strongly agree 5",
        "（1）差,（2）较差,（3）中,（4）较好,（5）好",
        "1分,2分,3分,4分,5分",
        "Strongly disagree,2,3,4,Strongly agree",
    ],
)
def test_usual_scales_become_their_numbers(words):
    assert_same(sf.path_model(MODEL, worded(words.split(","))), sf.path_model(MODEL, FIVE))


def test_each_block_has_its_own_scale_and_the_order_is_shown():
    seven = [*AGREE[:2], "Somewhat disagree", "Neutral", "Somewhat agree", *AGREE[3:]]
    numbers = FIVE.assign(**SEVEN[ITEMS[3:]])
    fit = sf.path_model(MODEL, worded(seven, worded(AGREE, numbers, ITEMS[:3]), ITEMS[3:]))
    assert_same(fit, sf.path_model(MODEL, numbers))
    assert (
        "Neutral = 3, Agree = 4" in fit.notes[0] and "Somewhat agree = 5, Agree = 6" in fit.notes[1]
    )
    assert fit.codings["indicators"].tolist() == ["sat1, sat2, sat3", "loyal1, loyal2, loyal3"]


def test_an_answer_that_nobody_gave_keeps_its_place():
    numbers = FIVE.replace({x: {2: 3} for x in ITEMS[:3]}).replace(
        {x: {1: 2, 5: 4} for x in ITEMS[3:]}
    )
    assert_same(
        sf.path_model(MODEL, worded(AGREE, numbers)),
        sf.path_model(MODEL, numbers, check_codes=False),
    )


@pytest.mark.parametrize(
    "text",
    ["Don’t know", "N/A", "Not applicable", "6 - Don't know", "不知道", "Don't know / Refused"],
)
def test_a_non_answer_is_missing(text):
    data, numbers = worded(AGREE), FIVE.astype({"sat1": float})
    data.loc[:9, "sat1"], numbers.loc[:9, "sat1"] = text, np.nan
    assert_same(sf.path_model(MODEL, data), sf.path_model(MODEL, numbers))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("Strongly disagree,Disagree,Meh,Agree,Strongly agree", "no usual place for 'Meh'"),
        ("Disagree,Not sure,Agree,Agree,Strongly agree", "no usual place for 'Not sure'"),
        ("Disagree,Neutral,Agree,Mostly agree,Strongly agree", "is not certain"),
        ("Awful,Poor,Fair,Good,Superb", "is not certain"),
        ("1-2 days,3-6 days,1 week,2 weeks,6 months", "is not certain"),
        ("Disagree,2,Neutral,4,Agree", "is not certain"),
    ],
)
def test_words_with_no_certain_order_are_a_question_that_answers_settles(words, message):
    words = words.split(",")
    with pytest.raises(sf.InputError, match=message) as asked:
        sf.path_model(MODEL, worded(words))
    assert asked.value.option == "answers" and asked.value.column == "sat1"
    if len(set(words)) == 5:
        for answers in (
            words,
            ",".join(words),
            {x: at for at, x in enumerate(words, 1)},
            [AGREE[:2], words],
        ):
            assert_same(
                sf.path_model(MODEL, worded(words), answers=answers), sf.path_model(MODEL, FIVE)
            )


def test_an_ordered_categorical_has_its_own_order():
    words = ["Awful", "Poor", "Fair", "Good", "Superb"]
    data = worded(words).astype(dict.fromkeys(ITEMS, pd.CategoricalDtype(words, ordered=True)))
    assert_same(sf.path_model(MODEL, data), sf.path_model(MODEL, FIVE))


def test_a_text_control_is_its_dummies_and_is_no_measure_or_hypothesis():
    fit = sf.path_model(MODEL + " + town", FIVE.assign(town=TOWNS), bootstrap=50, missing_codes=0)
    by_hand = FIVE.assign(leeds=1.0 * (TOWNS == "Leeds"), york=1.0 * (TOWNS == "York"))
    assert_same(fit, sf.path_model(MODEL + " + leeds + york", by_hand))
    assert fit.paths["source"].tolist() == ["S", "town=Leeds", "town=York"]
    for name in (
        "loadings",
        "weights",
        "reliability",
        "fornell_larcker",
        "cross_loadings",
        "item_vif",
    ):
        assert set(fit.tables()[name]["construct"]) == {"S", "L"}
    assert len(fit.htmt) == len(fit.hypotheses) == 1 and "1 of 1 path" in fit.findings()[0]
    assert fit.model.to_text().endswith("L ~ S + town\n")
    coded = FIVE.assign(town=pd.factorize(TOWNS, sort=True)[0] + 1)
    assert_same(fit, sf.path_model(MODEL + " + town", coded, categorical="town"))
    assert "add `categorical`" in sf.path_model(MODEL + " + town", coded).notes[0]


def test_a_rare_category_fails_no_resample():
    fit = sf.path_model(MODEL + " + town", FIVE.assign(town=["Bath", *TOWNS[1:]]), bootstrap=100)
    assert fit.failed_resamples == 0 and "'Bath' joined 'Hull'" in fit.notes[0]


def test_slopes_by_category_are_those_within_each():
    data = SEVEN.assign(town=TOWNS)
    fit = sf.path_model("loyal1 ~ sat1 + town + sat1:town", data)
    Z = data[["sat1", "loyal1"]].apply(lambda x: x / x.std())
    hull, leeds, york = (np.polyfit(*own.to_numpy().T, 1)[0] for _, own in Z.groupby(TOWNS))
    assert_allclose(fit.simple_slopes["estimate"], [hull, leeds, hull, york])


@pytest.fixture(params=["sav", "dta"])
def labelled(request, tmp_path):
    data = FIVE[ITEMS].assign(
        town=pd.factorize(TOWNS, sort=True)[0] + 1, sex=np.arange(200) % 2 + 1
    )
    data.loc[:9, "sat1"] = 8
    labels = {x: dict(enumerate(AGREE, 1)) | {8: "Don't know"} for x in ITEMS}
    labels |= {"town": {1: "Hull", 2: "Leeds", 3: "York"}, "sex": {1: "Man", 2: "Woman"}}
    path = tmp_path / f"survey.{request.param}"
    getattr(pyreadstat, f"write_{request.param}")(data, path, variable_value_labels=labels)
    return sf.read_table(path)


def test_value_labels_are_used_and_saved(labelled, tmp_path):
    fit = sf.path_model(MODEL + " + town", labelled, group="sex", permutations=9)
    words = worded(AGREE).assign(town=TOWNS)
    words.loc[:9, "sat1"] = None
    assert_same(fit, sf.path_model(MODEL + " + town", words))
    assert set(fit.group_scores["group"]) == {"Man", "Woman"}
    sf.save(fit, tmp_path / "model.json")
    bare = pd.DataFrame(labelled.to_numpy(), columns=labelled.columns)
    labelled.to_parquet(tmp_path / "again.parquet")
    for new in (labelled, bare, words, pd.read_parquet(tmp_path / "again.parquet")):
        assert_allclose(sf.load(tmp_path / "model.json").predict(new), fit.scores)
    assert sf.path_model(MODEL, labelled, where="sex = woman").n_rows == 100


def test_an_unknown_label_beyond_the_scale_is_a_question(labelled):
    labelled.attrs["codebook"]["sat1"]["labels"][8] = "Forgot"
    with pytest.raises(sf.InputError, match=r"'Forgot' lies beyond.*missing_codes=\[8\]"):
        sf.path_model(MODEL, labelled)


def test_a_saved_model_repeats_the_preparation(tmp_path):
    numbers = FIVE.replace({x: {1: 2} for x in ITEMS})
    data = worded(AGREE, numbers.assign(sat2=6 - numbers["sat2"])).assign(town=TOWNS)
    fit = sf.path_model(MODEL + " + town", data, reverse="sat2")
    sf.save(fit, tmp_path / "model.json")
    saved = sf.load(tmp_path / "model.json")
    assert_allclose(saved.predict(data.iloc[:1, ::-1]), fit.scores[:1])
    lowest = saved.predict(data[:1].assign(loyal1="strongly DISAGREE"))
    assert_allclose(lowest, saved.predict(data[:1].assign(loyal1=1)))
    for change, message in (
        ({"sat1": "Meh"}, "no number for the answer 'Meh'"),
        ({"town": "Bath"}, "not seen the category 'Bath'"),
    ):
        with pytest.raises(sf.InputError, match=message):
            saved.predict(data.assign(**change))


FILTERED = FIVE.assign(
    town=TOWNS,
    age=np.where(np.arange(200) % 10, 15 + np.arange(200) % 40, np.nan),
    done=np.arange(200) % 7 > 0,
    day=pd.date_range("2025-01-01 09:00", periods=200),
)


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("age >= 18", "age >= 18"),
        ("Age≠20", "age != 20 and age == age"),
        ("town = york | 'Leeds' and age < 50", "town != 'Hull' and age < 50"),
        (["done == TRUE", "town != Hull"], "done and town != 'Hull'"),
        ("day <= 2025-03-31", "day < '2025-04-01'"),
    ],
)
def test_a_filter_is_the_same_as_deleting_rows(where, query):
    kept = FILTERED.eval(query)
    data = FILTERED.assign(sat1=FILTERED["sat1"].where(kept, "junk"))
    fit = sf.path_model(MODEL, data, where=where)
    assert_same(fit, sf.path_model(MODEL, FILTERED[kept]))
    assert fit.scores["S"].notna().tolist() == kept.tolist()
    assert fit.sample["n"].tolist() == [200, 200 - kept.sum(), kept.sum()]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("town = Yorkk", "Did you mean 'York'"),
        ("town > 3", "holds words"),
        ("age > old", "not a number"),
        ("age > 99", "No row is left"),
        ("__import__('os').getcwd()", "cannot read"),
        ("day > 03/04/2025", "Write 2025-01-31"),
    ],
)
def test_a_bad_filter_is_named(where, message):
    with pytest.raises(sf.InputError, match=message):
        sf.path_model(MODEL, FILTERED, where=where)


def test_a_message_names_the_row_of_the_file_after_a_filter():
    data = FILTERED.astype({"sat1": object})
    data.loc[59, "sat1"] = "oops"
    with pytest.raises(sf.InputError, match="row 60: 'oops'"):
        sf.path_model(MODEL, data, where="age > 30")


def test_groups_can_be_chosen_and_keep_that_order():
    fit = sf.path_model(MODEL, FILTERED, group="town", groups=["york", "Hull"], permutations=9)
    assert fit.group_differences[["group", "other_group"]].to_numpy().tolist() == [["York", "Hull"]]
    assert f"leaves out 'Leeds' ({(TOWNS == 'Leeds').sum()})" in fit.notes[0]


@pytest.mark.parametrize(
    "options",
    [{}, {"classic": True}, {"consistent": True}, {"tau": 0.3, "smoothing": 0.4, "ratings": False}],
)
def test_whole_weights_are_repeated_rows(options):
    data = SEVEN.assign(w=np.arange(200) % 4).mask(
        np.eye(200, 17, 1, bool) & ("tau" not in options) & (np.arange(17) < 16)
    )
    model = MODEL + " + cost1 + S:cost1"
    fit, repeated = (
        sf.path_model(model, data, sample_weight="w", **options),
        sf.path_model(model, data.loc[data.index.repeat(data["w"])], **options),
    )
    assert_allclose(fit.paths["estimate"], repeated.paths["estimate"], atol=1e-4)
    assert_allclose(
        fit.ipma("L").ipma_constructs["performance"],
        repeated.ipma("L").ipma_constructs["performance"],
        atol=1e-3,
    )


def test_the_size_of_the_weights_is_not_the_sample_size():
    fits = [
        sf.path_model(
            MODEL,
            FIVE,
            sample_weight=np.full(200, size),
            bootstrap=50,
            group="plan",
            permutations=9,
            folds=3,
            repeats=1,
        )
        for size in (1, 1e6)
    ]
    plain = sf.path_model(
        MODEL, FIVE, bootstrap=50, group="plan", permutations=9, folds=3, repeats=1
    )
    for fit in fits:
        for name in ("paths", "r_squared", "group_differences", "invariance", "prediction_tests"):
            pd.testing.assert_frame_equal(fit.tables()[name], plain.tables()[name])
        assert_allclose(fit.score_tests["p_value"], plain.score_tests["p_value"])


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_a_bad_weight_is_named(bad):
    with pytest.raises(sf.InputError, match="'w', row 3: a sampling weight"):
        sf.path_model(MODEL, FIVE.assign(w=[1, 1, bad, *[1] * 197]), sample_weight="w")


R = FIVE[ITEMS].corr()
LOWER = np.tri(6, dtype=bool)


@pytest.mark.parametrize(
    "matrix",
    [
        R,
        FIVE[ITEMS].cov(),
        R.where(LOWER),
        R.where(~LOWER),
        R.reset_index(drop=True),
        R.reset_index().iloc[::-1, ::-1],
        pd.concat([R, FIVE[ITEMS].agg(["mean", "std"])]),
        R.map(lambda r: f"{r}**").where(~LOWER.T, "—"),
    ],
)
def test_a_matrix_is_never_respondents(matrix):
    with pytest.raises(sf.InputError, match="not respondents") as asked:
        sf.path_model(MODEL, matrix)
    assert asked.value.option == "n"
    fit, expected = sf.path_model(MODEL, matrix, n=200), sf.path_model(MODEL, FIVE)
    for name in ("paths", "loadings", "r_squared", "model_fit", "htmt"):
        pd.testing.assert_frame_equal(fit.tables()[name], expected.tables()[name], atol=1e-8)
    assert "scores" not in fit.tables() and "correlations of 200 rows" in fit.methods()


def test_a_matrix_has_the_standard_error_of_normal_theory():
    fit = sf.path_model("loyal1 ~ sat1", R, n=500, bootstrap=4000)
    expected = (1 - R["loyal1"]["sat1"] ** 2) / np.sqrt(499)
    assert fit.paths["std_error"].item() == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (FIVE, {}, "looks like respondents"),
        (R * (1 - 0.2 * np.eye(6)), {}, "under 1 on its diagonal"),
        (R.where(np.eye(6) > 0, -0.5), {}, "not positive definite"),
        (R.mask(np.eye(6, k=1) + np.eye(6, k=-1) > 0), {}, "no value for 'sat1' with 'sat2'"),
        (R, {"tau": 0.5}, "`tau` needs the respondents"),
    ],
)
def test_a_bad_matrix_is_named(matrix, options, message):
    with pytest.raises(sf.InputError, match=message):
        sf.path_model(MODEL, matrix, n=200, **options)


@pytest.mark.parametrize(
    "analysis",
    [
        lambda x: x.ipma("L"),
        lambda x: x.nca("L"),
        lambda x: x.segments(),
        lambda x: x.endogeneity(),
        lambda x: x.predict(FIVE),
        lambda x: x.compare(x),
        lambda x: x.cross_validate(),
    ],
)
def test_what_needs_rows_is_refused_for_a_matrix(analysis):
    with pytest.raises(sf.InputError, match="respondents' rows"):
        analysis(sf.path_model(MODEL, R, n=200))


@given(
    st.sampled_from(["x", "Q1_", "item-", "题"]),
    st.sampled_from(["", "r"]),
    st.sampled_from(["-", " - ", "..", " – "]),
    st.integers(1, 12),
    st.integers(1, 3),
)
def test_a_range_is_its_items_by_number(stem, ending, mark, first, width):
    names = [f"{stem}{j:0{width}}{ending}" for j in range(first, first + 4)]
    model = read_model(f"A =~ {names[0]}{mark}{names[-1]}; y ~ A", ["y", *names[::-1]])
    assert model.constructs["A"].indicators == tuple(names)


@pytest.mark.parametrize("options", [{"classic": True}, {"classic": True, "tau": 0.5}, {}])
def test_unit_weights_give_sum_scores(options):
    fit = sf.path_model(
        "S <~ 1*sat1-sat3; L =~ 1*loyal1-loyal3; L ~ S", SEVEN, bootstrap=20, **options
    )
    assert_allclose(fit.weights.groupby("construct")["estimate"].std(), 0, atol=1e-12)
    if "tau" not in options:
        Z = SEVEN[ITEMS] / SEVEN[ITEMS].std()
        r = Z.iloc[:, :3].sum(axis=1).corr(Z.iloc[:, 3:].sum(axis=1))
        loadings = fit.loadings["estimate"][3:]
        omega = loadings.sum() ** 2 / Z.iloc[:, 3:].corr().to_numpy().sum()
        assert fit.paths["estimate"].item() == pytest.approx(r if options else r / np.sqrt(omega))


@pytest.mark.parametrize("options", [{}, {"classic": True}, {"tau": [0.3, 0.7]}])
def test_a_construct_with_no_path_is_measured_and_changes_no_path(options):
    fit = sf.path_model(MODEL + "; C =~ cost1-cost3", SEVEN, **options)
    assert_allclose(fit.paths["estimate"], sf.path_model(MODEL, SEVEN, **options).paths["estimate"])
    assert len(fit.htmt) == 3 and any("No path leads to or from 'C'" in x for x in fit.notes)


def test_a_model_may_be_measurement_alone(tmp_path):
    fit = sf.path_model("S =~ sat1-sat3; L =~ loyal1-loyal3", SEVEN, bootstrap=20)
    assert_allclose(fit.loadings["estimate"], sf.path_model(MODEL, SEVEN).loadings["estimate"])
    assert [x.name for x in fit.paper_tables()][-1] == "method_bias"
    assert sf.write_report(fit, tmp_path / "scales.docx")
