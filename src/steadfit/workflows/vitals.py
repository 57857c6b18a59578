"""`steadfit vitals`"""

from collections.abc import Sequence
from dataclasses import MISSING as REQUIRED
from pathlib import Path
from typing import Any

import steadfit as sf
from steadfit.base.errors import InputError
from steadfit.base.files import replacing
from steadfit.base.options import option
from steadfit.base.words import counted, listing
from steadfit.sensors.options import VitalsOptions
from steadfit.workflows.recordings import find_files, open_recordings
from steadfit.workflows.workflow import Parallel, Say, offer


class Vitals(Parallel):
    """`sf.vitals` on files and folders, which are read a batch at a time."""

    offered = offer(VitalsOptions)

    data: Sequence[Path] = option(REQUIRED, "Recordings, or folders of them.")
    write_model: Path | None = option(None, "Write a model for 'steadfit paths'.", "Output")

    def write(self, result: Any) -> list[str]:
        done = super().write(result)
        if self.write_model is None:
            return done
        with replacing(self.write_model) as scratch:
            scratch.write_text(result.model, encoding="utf-8")
        for reason in dict.fromkeys(result.left_out_of_model.values()):
            columns = [name for name, why in result.left_out_of_model.items() if why == reason]
            done.append(f"Note: The model leaves out what is {reason}: {listing(columns)}.")
        return [*done, f"Wrote {self.write_model}"]

    def _inputs(self) -> Sequence[Path | None]:
        return find_files(self.data)

    def _outputs(self) -> Sequence[Path | None]:
        return [*self.output, self.write_model]

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        recordings = open_recordings(find_files(self.data, say), self.reading, say)
        result = sf.vitals(recordings, **self.options, **work)
        if self.write_model is not None and "=~" not in result.model:
            raise InputError(
                "No model can be written: every indicator is missing or the same for most of the "
                f"{counted(len(result.indicators), 'subject')}. Leave `write_model` out."
            )
        return result
