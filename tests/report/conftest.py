from dataclasses import dataclass
from typing import ClassVar

import pytest

from steadfit.base.result import Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GivenTables(Result):
    title = "Given tables"
    captions: ClassVar = {"main": "The main table."}
    matrices = ("matrix",)
    per_row = ("rows",)

    given: dict
    said: str = "Something was found."

    def tables(self):
        return self.given

    def findings(self):
        return [self.said]

    def methods(self):
        return "The tables were given."


@pytest.fixture(scope="session")
def result_of():
    """Make a result that holds the given tables."""

    def make(said="Something was found.", **tables):
        return GivenTables(given=tables, said=said, settings={"seed": 417}, notes=("Be wary.",))

    return make
