"""The kinds of saved model. A file picks from this table, and can name no other class."""

import importlib
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.features import Schema
from steadfit.base.predictor import Predictor
from steadfit.base.words import listing
from steadfit.saved.values import Malformed, decode


class Kind(NamedTuple):
    module: str
    name: str
    check: Callable[[Any], None]


def _expect(array: Any, name: str, *shapes: tuple[int, ...]) -> None:
    if np.asarray(array).dtype.kind not in "biuf" or np.shape(array) not in shapes:
        raise Malformed(f"'predictor.{name}' should be numbers of shape {list(shapes[0])}")


def _features(schema: Schema) -> int:
    count = len(schema.positions)
    inside = all(0 <= position < schema.width for position in schema.positions)
    if not inside or (schema.names is not None and len(schema.names) != count):
        raise Malformed("the names, positions and width of 'predictor.schema' disagree")
    if any(level not in schema.categories.get(x, ()) for x, level in schema.indicators.values()):
        raise Malformed("the indicators and categories of 'predictor.schema' disagree")
    if schema.filled is not None:
        _expect(schema.filled, "schema.filled", (count,))
    return count


def _check_linear(predictor: Any) -> None:
    features, outputs = _features(predictor.schema), len(predictor.outputs)
    vector = [(features,)] if outputs == 1 else []
    _expect(predictor.coef, "coef", *vector, (features, outputs))
    _expect(predictor.intercept, "intercept", (outputs,), ())


def _check_path_model(predictor: Any) -> None:
    from steadfit.pathmodel.predictor import PERCENTILES

    items, outputs, scale = len(predictor.indicators), len(predictor.outputs), predictor.scale
    _expect(predictor.weights, "weights", (items, outputs))
    _expect(predictor.score_quantiles, "score_quantiles", (len(PERCENTILES), outputs))
    for name in ("centre", "spread"):
        _expect(getattr(scale, name), f"scale.{name}", (items,))
    for name in ("categories", "latent"):
        _expect(getattr(scale, name), f"scale.{name}", (items, *scale.categories.shape[-1:]))
    _expect(scale.loadings, "scale.loadings", (items, *scale.loadings.shape[-1:]))
    if predictor.usual_range is not None:
        _expect(predictor.usual_range, "usual_range", (2, items))
    recoding = predictor.recoding
    if any(level not in recoding.categories.get(x, ()) for x, level in recoding.dummies.values()):
        raise Malformed("the dummies and categories of 'predictor.recoding' disagree")
    if any(
        not re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", x)
        for each in recoding.labels.values()
        for x in each
    ):
        raise Malformed("a code in 'predictor.recoding.labels' is no number")


def _check_classifier(predictor: Any) -> None:
    features, classes = _features(predictor.schema), len(predictor.classes)
    for name in ("low", "high", "centre", "scale"):
        _expect(getattr(predictor, name), name, (features,))
    _expect(predictor.weights, "weights", (features, classes))
    _expect(predictor.offsets, "offsets", (classes,))


def _check_logistic(predictor: Any) -> None:
    features, classes = _features(predictor.schema), len(predictor.classes)
    _expect(predictor.coef, "coef", (features, classes) if classes > 2 else (features,))
    _expect(predictor.intercept, "intercept", (classes,) if classes > 2 else ())


KINDS = {
    "logistic": Kind(
        "steadfit.regression.logistic.predictor", "LogisticPredictor", _check_logistic
    ),
    "linear": Kind("steadfit.base.predictor", "LinearPredictor", _check_linear),
    "path_model": Kind("steadfit.pathmodel.predictor", "PathPredictor", _check_path_model),
    "classifier": Kind("steadfit.screening.classifier.tuning", "ClassPredictor", _check_classifier),
}


def kind_of(predictor: Predictor) -> str:
    for name, kind in KINDS.items():
        if (type(predictor).__module__, type(predictor).__name__) == (kind.module, kind.name):
            return name
    raise InputError(f"A {type(predictor).__name__} is no kind of model that can be saved.")


def read_predictor(name: str, members: Any) -> Predictor:
    """The predictor, with every field's type and shape checked."""
    if name not in KINDS:
        raise InputError(
            f"The model is of the kind '{name}', and this steadfit knows {listing(list(KINDS))}. "
            "Upgrade steadfit to use it."
        )
    kind = KINDS[name]
    module = importlib.import_module(kind.module)
    predictor = decode(members, getattr(module, kind.name), "predictor")
    kind.check(predictor)
    return predictor


def inputs_of(predictor: Any) -> tuple[str, ...] | None:
    """The names of the columns that a predictor uses, if they have names."""
    return predictor.schema.names if hasattr(predictor, "schema") else predictor.columns
