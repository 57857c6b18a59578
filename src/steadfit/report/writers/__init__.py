"""One module a format. Each has `render(result, name) -> bytes`, where `name` is the file's."""

from collections.abc import Collection
from pathlib import Path


def part_named(name: Path, parts: Collection[str]) -> str | None:
    """The table or figure that a name such as 'study.loadings.csv' asks for."""
    asked = Path(name.stem).suffix[1:].lower()
    return asked if asked in parts else None
