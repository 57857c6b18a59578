"""steadfit predict: a saved model scores new data."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from steadfit.base.errors import InputError
from steadfit.base.words import listing
from steadfit.cli.options import Output, Reading, with_shared_options
from steadfit.cli.run import check_outputs, deliver, say
from steadfit.cli.vitals import (
    DateOrder,
    OneSubject,
    SubjectColumn,
    TimeColumn,
    Timezone,
    find_files,
    open_recordings,
    parse_timezone,
)

if TYPE_CHECKING:
    from steadfit.saved.model import SavedModel

WIDEST_TABLE = 2_000


@with_shared_options
def command(
    model: Annotated[Path, typer.Argument(help="A file written by --save.", show_default=False)],
    data: Annotated[
        list[Path],
        typer.Argument(
            help="A table with the model's columns, or recordings for a model of vitals.",
            show_default=False,
        ),
    ],
    subject: SubjectColumn = None,
    time: TimeColumn = None,
    one_subject: OneSubject = False,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    *,
    reading: Reading,
    output: Output,
) -> None:
    """Score new data with a saved model."""
    from steadfit.io.batches import preview
    from steadfit.saved.file import load

    saved = load(model)
    files = data if saved.recipe is None else find_files(data)
    check_outputs(output, [model, *files])
    if saved.recipe is not None and saved.wants_as_recordings(preview(files[0], **asdict(reading))):
        result = saved.predictions(
            open_recordings(files, reading),
            subject=subject,
            time=time,
            one_subject=one_subject,
            timezone=parse_timezone(timezone),
            date_order=date_order,
        )
    elif len(files) > 1:
        raise InputError(f"Give one table to score, not {len(files)} files.")
    else:
        result = saved.predictions(_read(files[0], saved, reading, subject))
    deliver(result, output)


def _read(path: Path, saved: "SavedModel", reading: Reading, subject: str | None) -> Any:
    """A table, whose other columns may hold anything; or features, if it is wide or turned."""
    from steadfit.base.names import find_column
    from steadfit.io.dataset import read_dataset
    from steadfit.io.table import read_table

    schema: Any = getattr(saved.predictor, "schema", None)
    needs_table = schema is None or bool(schema.categories)
    if needs_table or (schema.names is not None and schema.width <= WIDEST_TABLE):
        table = read_table(path, **asdict(reading))
        if needs_table or saved.uses_any(table.columns):
            for note in table.attrs["notes"]:
                say(note)
            if schema is None and not saved.uses_any(table.columns):
                raise InputError(
                    f"'{path}' has none of the model's columns ({listing(saved.indicators, 3)}). "
                    "If it is a recording, make its indicators with 'steadfit vitals' first: the "
                    "model was fitted without the '# recipe' line that --write-model writes."
                )
            if subject is not None and subject != table.index.name:
                table = table.set_index(table.columns[find_column(subject, table.columns)])
            return table
    dataset = read_dataset(path, target=None, expect=schema.names or (), **asdict(reading))
    for note in dataset.notes:
        say(note)
    return dataset.features
