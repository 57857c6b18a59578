"""What calamine does not tell, from a workbook's own XML: sizes, uncalculated formulas, merges."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree

from steadfit.io import limits

Cell = tuple[int, int]
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>')
_SIGNS = {"merges": (b"mergeCell", b'-spanned="'), "formulas": (b"</f>", b":f>")}
_ADVICE = "Clear any stray cells far from the table, or save the sheet as CSV."


class Parts:
    """The zip file of an .xlsx or .ods. `holds` names those of _SIGNS that it may have."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.archive, self.holds = zipfile.ZipFile(file), set[str]()
        unpacked = sum(member.file_size for member in self.archive.infolist())
        limits.check_expansion(path, path.stat().st_size, unpacked)
        limits.check_limit(path, unpacked, limits.MOST_WORKBOOK_BYTES, "unpacked bytes", _ADVICE)
        for member in self.archive.infolist():
            self._scan(path, member)

    @property
    def is_ods(self) -> bool:
        return "content.xml" in self.archive.namelist()

    def _scan(self, path: Path, member: zipfile.ZipInfo) -> None:
        """The parser holds a sheet as a rectangle, so one far cell can ask for terabytes."""
        height, width, text = 0, 0, b""
        with self.archive.open(member) as part:  # raises if the stated size is false
            while block := part.read(1 << 22):
                text = text[-200:] + block
                if found := _FILLED_CELL.findall(text):
                    letters, numbers = map(set, zip(*found, strict=True))
                    height = max(height, *map(int, numbers))
                    width = max(width, *map(_column_number, letters))
                self.holds |= {x for x, signs in _SIGNS.items() if any(s in text for s in signs)}
                cells = height * width
                limits.check_limit(path, cells, limits.MOST_SHEET_CELLS, "sheet cells", _ADVICE)

    def uncalculated(self, sheet: str) -> list[Cell]:
        """The formulas that a program wrote with no value, or with a 0 in place of each."""
        if "formulas" not in self.holds or self.is_ods:
            return []
        part, pending = self._sheet_part(sheet)
        values: dict[Cell, str | None] = {}
        for cell in self._elements(part, "c"):
            place = re.fullmatch(rb"([A-Z]+)(\d+)", cell.get("r", "").encode())
            if place and cell.find("{*}f") is not None:
                value = cell.findtext("{*}v") or ("" if cell.get("t") == "str" else None)
                values[int(place[2]) - 1, _column_number(place[1]) - 1] = value
        if pending and set(values.values()) <= {"0", "", None}:
            return list(values)
        return [place for place, value in values.items() if value is None]

    def _sheet_part(self, sheet: str) -> tuple[str, bool]:
        """Where the sheet is, and whether the workbook asks to be calculated when opened."""
        names = {name.lower(): name for name in self.archive.namelist()}
        links = next(name for name in names if name.endswith("workbook.xml.rels"))
        folder = PurePosixPath(links).parent.parent
        book = ElementTree.fromstring(self.archive.read(names[str(folder / "workbook.xml")]))
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        targets = ElementTree.fromstring(self.archive.read(names[links]))
        target = next(each.get("Target", "") for each in targets if each.get("Id") == link)
        pending = any(x.get("fullCalcOnLoad") in ("1", "true") for x in book.iterfind("{*}calcPr"))
        return names[str(folder / target).lstrip("/").lower()], pending

    def ods_merges(self, sheet: str) -> list[tuple[Cell, Cell]]:
        """The first and last cell of each merged range."""
        found = []
        for table in self._elements("content.xml", "table"):
            top = 0
            for row in table.iterfind(".//{*}table-row") if _named(table)["name"] == sheet else ():
                left = 0
                for cell in map(_named, row):
                    down, across = (
                        int(cell.get(f"number-{x}-spanned", 1)) for x in ("rows", "columns")
                    )
                    if down * across > 1:
                        found.append(((top, left), (top + down - 1, left + across - 1)))
                    left += int(cell.get("number-columns-repeated", 1))
                top += int(_named(row).get("number-rows-repeated", 1))
        return found

    def _elements(self, part: str, tag: str) -> Iterator[Any]:
        with self.archive.open(part) as stream:
            for _, element in ElementTree.iterparse(stream):
                if element.tag.endswith(f"}}{tag}"):
                    yield element
                    element.clear()


def _named(element: Any) -> dict[str, str]:
    """Its attributes, without their namespaces."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
