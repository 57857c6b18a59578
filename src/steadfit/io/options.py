"""The options of every reader."""

import codecs
from typing import Any, Literal

from steadfit.base.errors import InputError
from steadfit.base.options import Options, option
from steadfit.base.words import joined

READING = "Reading"


class ReadOptions(Options):
    encoding: str | None = option(None, "The text encoding, such as gbk.", READING)
    decimal: Literal[".", ","] | None = option(None, "The decimal mark: '.' or ','.", READING)
    sheet: str | None = option(None, "A workbook's sheet, by name or number from 1.", READING)
    header_row: int | None = option(None, "The header's line from 1, or 0.", READING, least=0)
    missing: Any = option(None, "Codes that mean missing, such as -99.", READING, list)
    letter_case: Literal["keep", "ignore"] | None = option(
        None, "Whether labels such as Aa and aa differ (keep) or are one (ignore).", READING
    )
    layer: str | None = option(None, "An .h5ad file's matrix: X, raw or a layer.", READING)

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            usual = ("utf-8", "utf-16", "gbk", "big5", "cp1252")
            message = f"Unknown `encoding` '{self.encoding}'. Try {joined(usual, last='or')}."
            raise InputError(message, choices=usual) from None
