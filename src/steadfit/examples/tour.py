"""The demo: each method on simulated data that shows what it is for."""

from collections.abc import Iterator
from dataclasses import replace

from steadfit.base.result import Result
from steadfit.examples import collinear, survey, wearables, wide
from steadfit.pathmodel.api import path_model
from steadfit.regression.linear.ridge import ridge
from steadfit.screening.api import screen
from steadfit.sensors.api import vitals


def tour() -> Iterator[tuple[str, str, Result]]:
    """A short name, what the data was made to show, and the result, whose notes repeat that."""
    for name, story, result in _analyses():
        yield name, story, replace(result, notes=(f"Simulated data. {story}", *result.notes))


def _analyses() -> Iterator[tuple[str, str, Result]]:
    genes = wide.expression_study()
    yield (
        "screening",
        "Screening: 5 of 2,000 genes matter; gene_4 only given others, and gene_5 only in spread.",
        screen(genes.drop(columns="diagnosis"), genes["diagnosis"], keep=10),
    )
    spectra = collinear.spectra()
    yield (
        "ridge",
        "Ridge: protein from spectra whose neighbouring wavelengths are nearly the same.",
        ridge(spectra.drop(columns="protein"), spectra["protein"]),
    )
    yield (
        "survey",
        "Path model: a customer survey on rating scales, with mediation and moderation.",
        path_model(survey.MODEL, survey.survey(), bootstrap=2000),
    )
    study = vitals(wearables.study())
    yield (
        "vitals",
        "Wearables: two days of readings from 59 older and 10 young subjects, as indicators.",
        study,
    )
    yield (
        "health-score",
        "Quantile path model: one score over the four signals, with paths that change across τ.",
        path_model(study.model, study.indicators, tau=wearables.LEVELS, group="group", prune=0.4),
    )
