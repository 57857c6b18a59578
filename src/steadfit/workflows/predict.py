"""`steadfit predict`"""

from collections.abc import Sequence
from dataclasses import MISSING as REQUIRED
from functools import cached_property
from pathlib import Path
from typing import Any

import steadfit as sf
from steadfit.base.errors import InputError
from steadfit.base.names import find_column
from steadfit.base.options import option
from steadfit.base.words import listing
from steadfit.sensors.options import RecordingOptions
from steadfit.workflows.recordings import expanded, find_files, open_recordings
from steadfit.workflows.workflow import Say, Workflow, offer

WIDEST_TABLE = 2_000


class Predict(Workflow):
    """A saved model's `predictions` for a table or for recordings."""

    offered = offer(RecordingOptions)
    main_inputs = ("model", "data")

    model: Path = option(REQUIRED, "A saved model.")
    data: Sequence[Path] = option(REQUIRED, "A table with the model's columns, or recordings.")

    @cached_property
    def _saved(self) -> "sf.SavedModel":
        return sf.load(self.model)

    def _inputs(self) -> Sequence[Path | None]:
        return self.model, *(expanded if self._saved.recipe is None else find_files)(self.data)

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        from steadfit.io.batches import preview

        saved, files = self._saved, expanded(self.data)
        if saved.recipe is not None:
            files = find_files(files, say)
            if saved.wants_as_recordings(preview(files[0], **vars(self.reading))):
                return saved.predictions(open_recordings(files, self.reading, say), **self.options)
        if len(files) != 1:
            raise InputError(f"Give one table to score, not {len(files)} files.")
        return saved.predictions(self._read(files[0], say))

    def _read(self, path: Path, say: Say) -> Any:
        """A table, whose other columns may hold anything; or features, if it is wide or turned."""
        saved, reading, subject = self._saved, vars(self.reading), self.options.get("subject")
        schema: Any = getattr(saved.predictor, "schema", None)
        needs_table = schema is None or bool(schema.categories)
        if needs_table or (schema.names is not None and schema.width <= WIDEST_TABLE):
            table = sf.read_table(path, **reading)
            if needs_table or saved.uses_any(table.columns):
                for note in table.attrs["notes"]:
                    say(note)
                if schema is None and not saved.uses_any(table.columns):
                    raise InputError(
                        f"'{path}' has none of the model's columns "
                        f"({listing(saved.columns, 3)}). If it is a recording, make its "
                        "indicators with 'steadfit vitals' first: the model was fitted without "
                        "the '# recipe' line of their starting model."
                    )
                if subject is not None and subject != table.index.name:
                    table = table.set_index(table.columns[find_column(subject, table.columns)])
                return table
        dataset = sf.read_dataset(path, target=None, expect=schema.names or (), **reading)
        for note in dataset.notes:
            say(note)
        return dataset.features
