"""The one shape of result, which every output is made from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, ClassVar, dataclass_transform

import pandas as pd

from steadfit.base import display
from steadfit.base.bibliography import cited_in
from steadfit.base.section import Chart, Section
from steadfit.base.table import PaperTable, Table


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False)
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """What an analysis found, as a list of sections. A subclass is a frozen dataclass.

    `settings` holds the keywords that repeat the run, as plain JSON values. `notes` says what was
    decided about the data, and what the reader should be wary of.
    """

    title: ClassVar[str]

    options: Any = None
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False, kw_only=True)(cls)

    def __post_init__(self) -> None:
        if self.options is not None and not self.settings:
            self.settings.update(self.options.settings())

    @abstractmethod
    def sections(self) -> list[Section]:
        """The main one first."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """Copies of the tables by name, the main one first."""
        return {table.name: table.frame.copy() for table in self.captioned_tables()}

    def captioned_tables(self) -> list[Table]:
        return [table for section in self.sections() for table in section.tables]

    def summary_tables(self) -> list[Table]:
        """Those that are printed: by default, the main one."""
        sections = self.sections()
        shown = [table for section in sections for table in section.summary]
        return shown or list(islice(sections[0].tables, 1))

    def findings(self) -> list[str]:
        """What was found, in a few plain sentences."""
        return [text for section in self.sections() for text in section.findings]

    def methods(self) -> str:
        """A methods paragraph for a paper."""
        return " ".join(text for section in self.sections() for text in section.methods)

    def references(self) -> list[str]:
        """The works that the methods paragraph cites."""
        return cited_in(self.methods())

    def paper_tables(self) -> list[PaperTable]:
        """Those that a document leads with, as a journal prints them."""
        return [table for section in self.sections() for table in section.paper]

    def charts(self) -> dict[str, Chart]:
        """The figures by name, not yet drawn, the main one first."""
        return {chart.name: chart for section in self.sections() for chart in section.charts}

    def __repr__(self) -> str:
        return display.text_summary(self.title, self.findings(), self.summary_tables(), self.notes)

    def _repr_html_(self) -> str:
        return display.html_summary(self.title, self.findings(), self.summary_tables(), self.notes)
