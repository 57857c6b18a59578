import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import steadfit as sf
from steadfit.estimators import PathModel
from steadfit.examples.survey import MODEL, survey


@parametrize_with_checks([PathModel("x1 ~ x0")])
def test_conventions(estimator, check):
    check(estimator)


def test_transform_gives_the_scores_under_the_constructs_names():
    data = survey(150)
    scores = PathModel(MODEL).set_output(transform="pandas").fit_transform(data)
    expected = sf.path_model(MODEL, data).scores
    assert list(scores) == list(expected)
    assert scores.to_numpy() == pytest.approx(expected.to_numpy())


def test_scores_feed_a_classifier():
    data = survey(300)
    loyal = data["loyal1"] > 4
    model = "image =~ image1 + image2 + image3; sat =~ sat1 + sat2 + sat3; sat ~ image"
    pipeline = make_pipeline(PathModel(model), LogisticRegression())
    assert np.mean(cross_val_score(pipeline, data, loyal, scoring="roc_auc", cv=3)) > 0.65
