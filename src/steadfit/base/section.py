"""What one analysis adds to a report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from steadfit.base.table import PaperTable, Table


@dataclass(frozen=True)
class Chart:
    """A figure not yet drawn. `draw` makes it with `drawing.style.figure`.

    An `extra` one is left out of documents, and drawn when it is asked for by name.
    """

    name: str
    title: str
    caption: str
    draw: Callable[[], Any]
    extra: bool = False


@dataclass(frozen=True, eq=False)
class Section:
    """A part that is costly may be a generator, which runs only if that part is asked for.

    `summary` holds the tables to print. `methods` holds sentences, which cite works
    as `base.bibliography` names them.
    """

    tables: Iterable[Table] = ()
    findings: Iterable[str] = ()
    methods: Iterable[str] = ()
    charts: Iterable[Chart] = ()
    summary: Iterable[Table] = ()
    paper: Iterable[PaperTable] = ()
    notes: Sequence[str] = ()
