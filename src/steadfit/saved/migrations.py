"""Older saved models, rewritten as the current format before they are checked."""

from typing import Any

import numpy as np

from steadfit.saved.values import Malformed, encode

FORMAT_VERSION = 2


def migrated(members: dict[str, Any]) -> dict[str, Any]:
    try:
        for step in _STEPS[members["version"] - 1 :]:
            step(members)
    except (KeyError, TypeError, AttributeError) as error:
        raise Malformed(f"a part of version {members['version']} is missing or wrong") from error
    return members


def _from_version_1(members: dict[str, Any]) -> None:
    """Its indicators were known by their names alone, and its tables had no floors. A path model
    had no reversed or recoded items or tables for a paper, and filled cells by their means."""
    if scale := members["predictor"].get("scale") if members["kind"] == "path_model" else None:
        scale["loadings"] = encode(np.empty((len(members["predictor"]["indicators"]), 0)))
        members["predictor"]["reversed"] = []
        parts = ("scales", "labels", "categories", "dummies")
        members["predictor"]["recoding"] = {part: {} for part in parts}
    if schema := members["predictor"].get("schema"):
        used, schema["filled"] = set(schema["names"] or ()), None
        schema["indicators"] = {
            name: [column, level]
            for column, levels in schema["categories"].items()
            for level in levels[1:]
            if (name := f"{column}={level}") in used
        }
    for table in (*members["headline"].values(), *members["tables"].values()):
        table["floors"] = {}
    members["paper"] = []


_STEPS = [_from_version_1]
