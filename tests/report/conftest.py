import pytest

from steadfit.base.result import Result
from steadfit.base.section import Section
from steadfit.base.table import Table


class GivenTables(Result):
    title = "Given tables"

    given: dict
    said: str = "Something was found."

    def sections(self):
        tables = [
            Table(
                name,
                "The main table." if name == "main" else "",
                frame,
                named=slice(None) if name == "matrix" else None,
                per_row=name == "rows",
            )
            for name, frame in self.given.items()
        ]
        return [Section(tables, [self.said], ["The tables were given."])]


@pytest.fixture(scope="session")
def result_of():
    """Make a result that holds the given tables."""

    def make(said="Something was found.", **tables):
        return GivenTables(given=tables, said=said, settings={"seed": 417}, notes=("Be wary.",))

    return make
