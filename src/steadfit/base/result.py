"""The one shape of result, which every output is made from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd

from steadfit.base import display


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """What an analysis found, as tables and as words.

    `settings` holds the options and seed that repeat the run, as plain JSON values. `notes` says
    what was decided about the data, and what the reader should be wary of.
    """

    title: ClassVar[str]
    captions: ClassVar[dict[str, str]] = {}
    """A sentence or two under each table's name: what it holds and how to read it."""
    matrices: ClassVar[tuple[str, ...]] = ()
    """The tables whose column headers are users' names, to be shown as they are."""
    per_row: ClassVar[tuple[str, ...]] = ()
    """The tables about single rows or subjects, which a saved model leaves out."""

    options: Any = None
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.options is not None and not self.settings:
            self.settings.update(self.options.settings())

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Tables by name, the main one first. Each is flat: its index holds nothing."""

    @abstractmethod
    def findings(self) -> list[str]:
        """What was found, in a few plain sentences."""

    @abstractmethod
    def methods(self) -> str:
        """A methods paragraph for a paper."""

    def headline(self) -> dict[str, pd.DataFrame]:
        """The tables of the short summary."""
        return dict([next(iter(self.tables().items()))])

    def __repr__(self) -> str:
        return display.text_summary(self.title, self.findings(), self.headline(), self.notes)

    def _repr_html_(self) -> str:
        return display.html_summary(self.title, self.findings(), self.headline(), self.notes)
