"""`steadfit demo`"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import steadfit as sf
from steadfit.base.errors import InputError
from steadfit.base.files import PathLike


def demo(folder: PathLike) -> Iterator[tuple[str, "sf.Result", Path]]:
    """Run every method on simulated data. Yields each story, its result and its report."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder '{folder}': {error.strerror}.") from error
    for name, story, result in _analyses():
        result = replace(result, notes=(f"Simulated data. {story}", *result.notes))
        yield story, result, sf.write_report(result, Path(folder, f"{name}.html"))[0]


def _analyses() -> Iterator[tuple[str, str, "sf.Result"]]:
    """A short name, what the data was made to show, and the result."""
    from steadfit.examples import collinear, survey, wearables, wide

    genes = wide.expression_study()
    yield (
        "screening",
        "Screening: 5 of 2,000 genes matter; gene_4 only given others, and gene_5 only in spread.",
        sf.screen(genes.drop(columns="diagnosis"), genes["diagnosis"], keep=10),
    )
    spectra = collinear.spectra()
    yield (
        "ridge",
        "Ridge: protein from spectra whose neighbouring wavelengths are nearly the same.",
        sf.ridge(spectra.drop(columns="protein"), spectra["protein"]),
    )
    yield (
        "survey",
        "Path model: a customer survey on rating scales, with mediation and moderation.",
        sf.path_model(survey.MODEL, survey.survey(), bootstrap=2000),
    )
    study = sf.vitals(wearables.study())
    yield (
        "vitals",
        "Wearables: two days of readings from 59 older and 10 young subjects, as indicators.",
        study,
    )
    yield (
        "health-score",
        "Quantile path model: one score over the four signals, and its paths across τ.",
        sf.path_model(
            study.model, study.indicators, tau=wearables.LEVELS, group="group", prune=0.4
        ),
    )
