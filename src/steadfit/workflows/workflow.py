"""What every workflow does around its analysis: check outputs, find a cluster, write files.

Workflows import the library on use, so that their options can be listed quickly.
"""

import contextlib
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import MISSING as REQUIRED
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import steadfit as sf
from steadfit.base.errors import InputError
from steadfit.base.files import check_destination
from steadfit.base.option_text import is_typable
from steadfit.base.options import Option, Options, Seeded, option
from steadfit.base.plain import plain
from steadfit.base.words import printable, suggestion
from steadfit.io.options import ReadOptions

if TYPE_CHECKING:
    from steadfit.base.blocks import Progress

Say = Callable[[str], None]


def to_stderr(message: str) -> None:
    """Users' names cannot command the terminal, and a closed pipe does not stop the work."""
    with contextlib.suppress(OSError, AttributeError):
        sys.stderr.write(printable(message.replace("\r", " ")) + "\n")


class Workflow(Options):
    """A run, described whole. `options` holds keywords of the function that does the analysis."""

    offered: ClassVar[dict[str, Option]] = {}
    """Those of the function's options that a command or a form shows."""
    main_inputs: ClassVar[tuple[str, ...]] = ("data",)
    """The fields that a command takes without a flag."""

    options: Mapping[str, Any] = None  # type: ignore[assignment]
    reading: ReadOptions = ReadOptions()
    output: Sequence[Path] = option(
        (), "Write .html, .xlsx, .docx, .tex, .json, .csv, .svg, .png, .pdf or .zip.", "Output"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fill(options=dict(self.options or {}))
        if unknown := [name for name in self.options if name not in self.offered]:
            raise InputError(
                f"There is no option '{unknown[0]}'. {suggestion(unknown[0], self.offered)}"
            )

    def run(self, say: Say = to_stderr, progress: "Progress | None" = None) -> "sf.Result":
        """Read, analyse and write. `say` is told how the files were read."""
        result = self.result(say, progress)
        self.write(result)
        return result

    def result(self, say: Say = to_stderr, progress: "Progress | None" = None) -> "sf.Result":
        """The same without writing, once the outputs are known to be writable."""
        self._check_outputs()
        with self._working() as work:
            return self._analyse(say, work | {"progress": progress})

    def write(self, result: Any) -> list[str]:
        """Write the files asked for, and say what was done."""
        return [f"Wrote {each}" for path in self.output for each in sf.write_report(result, path)]

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        """`work` holds the keywords n_jobs, client and progress."""
        raise NotImplementedError

    def _inputs(self) -> Sequence[Path | None]:
        raise NotImplementedError

    def _outputs(self) -> Sequence[Path | None]:
        return self.output

    def _working(self) -> contextlib.AbstractContextManager[dict[str, Any]]:
        return contextlib.nullcontext({})

    def _check_outputs(self) -> None:
        """Refuse, before the work, outputs that cannot be written or would replace an input."""
        from steadfit.report.write import check_format

        for path in self.output:
            check_format(path)
        written = list(filter(None, self._outputs()))
        sources = [path for path in self._inputs() if path and path.exists()]
        for place, path in enumerate(written):
            check_destination(path)
            if path.exists() and any(map(path.samefile, sources)):
                raise InputError(f"'{path}' is an input of this run. Choose another name for it.")
            if path.resolve() in map(Path.resolve, written[:place]):
                raise InputError(f"'{path}' is named for two outputs. Give each its own name.")


class Parallel(Seeded, Workflow):
    n_jobs: int | None = option(None, "Threads to use; all cores if not given.", "Computing")
    scheduler: str | None = option(None, "The address of a Dask scheduler to run on.", "Computing")

    @contextlib.contextmanager
    def _working(self) -> Iterator[dict[str, Any]]:
        from steadfit.base.cluster import connect

        with connect(self.scheduler) if self.scheduler else contextlib.nullcontext() as client:
            yield {"n_jobs": self.n_jobs, "client": client}


class Fitting(Parallel):
    """A workflow that fits a model to one file."""

    data: Path = option(REQUIRED, "CSV, Excel, SPSS, Stata, Parquet and more.")
    save: Path | None = option(None, "Save the model as JSON, for 'steadfit predict'.", "Output")

    def write(self, result: Any) -> list[str]:
        if self.save is None:
            return super().write(result)
        sf.save(result, self.save)
        return [f"Saved the model as {self.save}", *super().write(result)]

    def _outputs(self) -> Sequence[Path | None]:
        return [*self.output, self.save]

    def _recorded(self, result: Any, *names: str) -> Any:
        """The result, with those of these fields that were used among its settings."""
        used = {name: plain(getattr(self, name)) for name in names if getattr(self, name)}
        return replace(result, settings=used | result.settings)


def offer(*kinds: type[Options], without: Collection[str] = ()) -> dict[str, Option]:
    """The options of these classes that can be typed, each as its first class declares it."""
    offered: dict[str, Option] = {}
    for each in (each for kind in kinds for each in kind.declared.values()):
        if is_typable(each) and each.name not in (*without, "seed"):
            offered.setdefault(each.name, each)
    return offered
