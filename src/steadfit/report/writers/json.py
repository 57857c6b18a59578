"""Strict JSON: null for a missing value, and the strings "Infinity" and "-Infinity"."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.plain import plain
from steadfit.base.result import Result
from steadfit.base.version import VERSION


def render(result: Result, name: Path) -> bytes:
    return f"{to_json(result, ascii_only=False)}\n".encode(errors="backslashreplace")


def to_json(result: Result, *, ascii_only: bool = True) -> str:
    """The whole result. ASCII survives a pipe whatever the terminal's encoding."""
    content = {
        "title": result.title,
        "version": VERSION,
        "findings": result.findings(),
        "notes": list(result.notes),
        "methods": result.methods(),
        "references": result.references(),
        "settings": plain(result.settings),
        "tables": {table.name: _records(table.frame) for table in result.captioned_tables()},
    }
    return json.dumps(content, ensure_ascii=ascii_only, allow_nan=False)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    columns: dict[str, list[Any]] = {}
    for name, column in table.items():
        key = str(name)
        while key in columns:  # a user's name in a matrix may repeat one of ours
            key += "_"
        values = column.to_numpy()
        finite = values.dtype.kind in "biuf" and np.isfinite(values).all()
        columns[key] = column.tolist() if finite else plain(column.tolist(), _text)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _text(value: Any) -> str | None:
    return None if pd.isna(value) else str(value)
