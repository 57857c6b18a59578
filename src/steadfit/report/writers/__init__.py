"""One module a format. Each has `render(result, name) -> bytes`, where `name` is the file's."""

import difflib
from collections.abc import Collection
from pathlib import Path

from steadfit.base.errors import InputError


def part_named(name: Path, parts: Collection[str]) -> str | None:
    """The table or figure that a name such as 'study.loadings.csv' asks for."""
    asked = Path(name.stem).suffix[1:].lower()
    if asked in parts:
        return asked
    for near in difflib.get_close_matches(asked, parts, n=1, cutoff=0.85):
        if near != next(iter(parts)):
            meant = Path(name.stem).stem + f".{near}{name.suffix}"
            raise InputError(f"This result has no '{asked}' to write. Did you mean '{meant}'?")
    return None
