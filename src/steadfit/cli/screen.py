"""steadfit screen"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from steadfit.base.errors import InputError
from steadfit.cli.options import (
    Computing,
    DataFile,
    Output,
    Reading,
    SaveModel,
    option,
    split_names,
    with_shared_options,
)
from steadfit.cli.run import check_outputs, deliver, say, working


@with_shared_options
def command(
    data: DataFile,
    *,
    target: Annotated[str, option(None, "The column that holds the classes.")],
    labels: Annotated[Path | None, option(None, "A sheet of sample IDs and classes.")] = None,
    method: Annotated[
        str, option(None, "mv, ad or ks, then -sis, -isis or -rerank.")
    ] = "ad-rerank",
    keep: Annotated[int | None, option(None, "Features to keep; n / ln n if not given.")] = None,
    fdr: Annotated[float | None, option(None, "Keep by false discovery rate instead.")] = None,
    covariates: Annotated[
        list[str] | None, option(None, "Columns to adjust for, such as batch,age.")
    ] = None,
    drop: Annotated[list[str] | None, option(None, "Columns that are not features.")] = None,
    slices: Annotated[int | None, option(None, "Cut a continuous target into classes.")] = None,
    ties: Annotated[str, option(None, "symmetric, or right as published.")] = "symmetric",
    step: Annotated[int, option(None, "Features that each round of isis adds.")] = 5,
    classify: Annotated[
        bool, option(None, "Also fit a classifier, and cross-validate it.", "--classify")
    ] = False,
    folds: Annotated[int, option(None, "Outer folds for --classify.")] = 5,
    save: SaveModel = None,
    reading: Reading,
    output: Output,
    computing: Computing,
) -> None:
    """Find the few features, among very many, that separate classes."""
    import steadfit as sf

    if save and not classify:
        raise InputError("--save writes a classifier, so add --classify.")
    if classify and fdr is not None:
        raise InputError("--classify tunes how many features it uses, so leave out --fdr.")
    check_outputs(output, [data, labels], save)
    beside, drop = split_names(covariates), split_names(drop)
    dataset = sf.read_dataset(
        data, target=target, labels=labels, beside=beside, drop=drop, **asdict(reading)
    )
    for note in dataset.notes:
        say(note)
    options: dict[str, Any] = {"folds": folds} if classify else {"fdr": fdr}
    with working("Screening", computing) as work:
        result = (sf.classify if classify else sf.screen)(
            dataset.features,
            dataset.target,
            method=method,
            keep=keep,
            ties=ties,
            covariates=dataset.beside if beside else None,
            slices=slices,
            step=step,
            seed=computing.seed,
            **options,
            **work,
        )
        result.findings()  # the p-values, while the cluster is still connected
    deliver(result, output, save)
