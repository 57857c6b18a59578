"""`sf.save` and `sf.load`: a model as versioned JSON. docs/saved-models.md gives the format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from steadfit.base.errors import InputError
from steadfit.base.files import PathLike, replacing
from steadfit.base.plain import plain
from steadfit.base.predictor import Predictor
from steadfit.base.result import Result
from steadfit.base.section import Section
from steadfit.base.table import PaperTable
from steadfit.base.version import VERSION
from steadfit.saved.kinds import kind_of, read_predictor
from steadfit.saved.migrations import FORMAT_VERSION, migrated
from steadfit.saved.model import SavedModel
from steadfit.saved.tables import SavedTable, loaded_tables, saved_tables
from steadfit.saved.values import Malformed, decode, encode

FORMAT = "steadfit-model"
MOST_BYTES = 1 << 30


@dataclass(frozen=True)
class _Document:
    """The file's members, in order."""

    format: str
    version: int
    steadfit: str
    kind: str
    title: str
    findings: tuple[str, ...]
    methods: str
    settings: dict[str, Any]
    recipe: dict[str, Any] | None
    predictor: Any
    headline: dict[str, SavedTable]
    tables: dict[str, SavedTable]
    paper: tuple[PaperTable, ...]


def save(result: Result, path: PathLike) -> None:
    """Write a fitted model for `load` and `steadfit predict`, whole or not at all.

    The file holds the predictor and the fit's summary, and no row or subject of its data.
    """
    predictor = getattr(result, "predictor", None)
    if not isinstance(result, Result) or not isinstance(predictor, Predictor):
        what = result.title if isinstance(result, Result) else type(result).__name__
        raise InputError(
            f"This ({what}) is not a fitted model that predicts. Save the result of a regression, "
            "a path model or a classifier; sf.write_report writes any result's tables."
        )
    document = _Document(
        format=FORMAT,
        version=FORMAT_VERSION,
        steadfit=result.steadfit if isinstance(result, SavedModel) else VERSION,
        kind=kind_of(predictor),
        title=result.title,
        findings=tuple(result.findings()),
        methods=result.methods(),
        settings=result.settings,
        recipe=_recipe_of(result),
        predictor=predictor,
        headline=saved_tables(result.summary_tables()),
        tables=saved_tables(result.captioned_tables()),
        paper=tuple(result.paper_tables()),
    )
    try:
        members = encode(document)
    except Malformed as fault:
        raise InputError(f"The model cannot be saved: {fault}.") from None
    lines = [
        f'"{name}": {json.dumps(value, ensure_ascii=False, allow_nan=False)}'
        for name, value in members.items()
    ]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    data = text.encode(errors="backslashreplace")
    if len(data) > MOST_BYTES:
        raise InputError("The model would take over 1 GB, the limit of a saved model.")
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def load(path: PathLike) -> SavedModel:
    """Read a saved model. Nothing in the file is ever run as code."""
    members = _read_members(Path(path))
    try:
        document = decode(migrated(members), _Document, "")
        confidence = decode(document.settings.get("confidence", 0.95), float, "settings.confidence")
        if any(len(row) != len(each.headers) for each in document.paper for row in each.rows):
            raise Malformed("a row of 'paper' has the wrong length")
        report = Section(
            tables=loaded_tables(document.tables, "tables", confidence),
            summary=loaded_tables(document.headline, "headline", confidence),
            findings=document.findings,
            methods=[document.methods],
            paper=document.paper,
        )
        return SavedModel(
            predictor=read_predictor(document.kind, document.predictor),
            kind=document.kind,
            steadfit=document.steadfit,
            recipe=_checked_recipe(document.recipe),
            settings=document.settings,
            title=document.title,
            report=report,
        )
    except Malformed as fault:
        raise InputError(f"'{path}' is damaged: {fault}. Save the model again.") from None


def _read_members(path: Path) -> dict[str, Any]:
    not_a_model = (
        f"'{path}' is not a saved steadfit model. Write one with sf.save or a command's `save`"
    )
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{not_a_model}; none is over 1 GB.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the model '{path}': {error.strerror or error}.") from error
    try:
        members = json.loads(data)
    except (ValueError, RecursionError) as error:
        opening, start = f'{{"format":"{FORMAT}"'.encode(), b"".join(data[:100].split())
        if start.startswith(opening) or opening.startswith(start):
            raise InputError(
                f"'{path}' is truncated or damaged: its JSON is incomplete. Copy the file again, "
                "or save the model again."
            ) from error
        raise InputError(f"{not_a_model}; this file is not JSON.") from error
    if not isinstance(members, dict) or members.get("format") != FORMAT:
        raise InputError(f"{not_a_model}; a report is not one.")
    version = members.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"'{path}' is damaged: it has no format version. Save the model again.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"'{path}' has format version {version}, from a newer steadfit. This one ({VERSION}) "
            f"reads up to version {FORMAT_VERSION}. Upgrade steadfit to use the model."
        )
    return members


def _recipe_of(result: Result) -> dict[str, Any] | None:
    if isinstance(result, SavedModel):
        return result.recipe
    model = result.settings.get("model")
    if not isinstance(model, str):
        return None
    from steadfit.sensors.recipe import find_recipe

    recipe = find_recipe(model)
    return plain(recipe)


def _checked_recipe(members: dict[str, Any] | None) -> dict[str, Any] | None:
    if members is None:
        return None
    from steadfit.sensors.recipe import read_recipe

    return plain(read_recipe(members))
