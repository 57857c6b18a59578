"""PLINK 1 genotypes: a .bed file, with variants in the .bim and samples in the .fam beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from steadfit.base.columns import holds_words, is_missing, parse_numbers
from steadfit.base.errors import InputError, import_extra
from steadfit.base.matrix import Matrix
from steadfit.base.names import fold
from steadfit.base.views import PackedNames
from steadfit.base.words import counted, joined, listing
from steadfit.io.cells import PADDING, nulling
from steadfit.io.grid import Grid, numbered
from steadfit.io.source import Source, reading
from steadfit.io.text import find_encoding, open_text

_RECODED = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_MAGIC = b"\x6c\x1b\x01"


@dataclass(frozen=True)
class Genotypes:
    """Counts of the .bim file's first allele, NaN where missing. Each read opens the file."""

    path: Path
    shape: tuple[int, int]
    dtype = np.dtype(np.float32)

    def __getitem__(self, key: tuple[slice, slice]) -> np.ndarray:
        index = tuple(np.arange(*part.indices(n)) for part, n in zip(key, self.shape, strict=True))
        with reading(self.path, "PLINK"):
            bed = _bed_reader().open_bed(self.path, *self.shape, skip_format_check=True)
            return bed.read(index, dtype="float32", num_threads=1)

    def packed(self) -> tuple[Matrix, np.ndarray]:
        shape = (self.shape[0] + 3) // 4, self.shape[1]
        with reading(self.path, "PLINK"):
            stored = np.memmap(self.path, np.uint8, "r", len(_MAGIC), shape, "F")
        return stored, np.arange(self.shape[0])


def open_plink(source: Source) -> Grid:
    path = source.path
    _bed_reader()
    with path.open("rb") as file:
        if file.read(3) != _MAGIC:
            raise InputError(f"'{path.name}' is no PLINK .bed file. Write one with --make-bed.")
    samples, (names, about) = (
        _samples(_companion(source, ".fam")),
        _variants(_companion(source, ".bim")),
    )
    if path.stat().st_size != 3 + len(names) * ((len(samples) + 3) // 4):
        raise InputError(
            f"'{path.name}' is not the size that its {len(samples):,} samples and {len(names):,} "
            "variants need. It is incomplete, or the .bim and .fam belong to another file."
        )
    genotypes = Genotypes(path, (len(samples), len(names)))
    decisions = ["PLINK, left on disk", "counts of allele 1"]
    return Grid(
        path, names, genotypes, {}, decisions, (), samples.index, samples, about, plink=True
    )


def _bed_reader() -> ModuleType:
    return import_extra("bed_reader", "omics", "Reading PLINK files")


def _companion(source: Source, suffix: str) -> Source:
    path = source.path.with_suffix(suffix.upper() if source.path.suffix.isupper() else suffix)
    if not path.is_file():
        raise InputError(f"'{source.path.name}' needs '{path.name}' in the same folder.")
    return Source(path=path, encoding=source.encoding)


def _six_columns(source: Source, wanted: Sequence[int]) -> Iterator[list[pa.Array]]:
    """Some columns of each block of lines. Any run of spaces and tabs parts two fields."""
    with open_text(source.path, find_encoding(source)) as stream:
        while text := stream.read(1 << 20) + stream.readline():
            lines = pc.utf8_trim(pc.split_pattern([text], "\n").flatten(), PADDING)
            fields = pc.ascii_split_whitespace(lines.filter(pc.not_equal(lines, "")))
            if (counts := pc.list_value_length(fields).to_numpy()).size and (counts != 6).any():
                row = int((counts != 6).argmax())
                raise InputError(
                    f"'{source.path.name}' should have 6 columns, not {counts[row]}, in the line "
                    f"'{' '.join(fields[row].as_py())[:60]}'."
                )
            yield [pc.list_element(fields, j) for j in wanted]


def _variants(source: Source) -> tuple[PackedNames, pa.Table]:
    """Their names, and their places and first alleles. With no name, it is as in 7:117559590."""
    blocks = list(_six_columns(source, (0, 1, 3, 4)))
    chromosome, name, position, allele = (
        pa.chunked_array([block[j] for block in blocks], pa.string()) for j in range(4)
    )
    place = pc.binary_join_element_wise(chromosome, position, ":")
    names = pc.coalesce(nulling(name, ["."]), place).combine_chunks()
    if pc.count_distinct(names).as_py() < len(names):
        names = pa.array(numbered(names.to_pylist()))
    with reading(source.path, "PLINK"):
        position = position.cast(pa.float64()).cast(pa.int64())
    about = pa.table({"chromosome": chromosome, "position": position, "allele": allele})
    return PackedNames(names), about


def _samples(source: Source) -> pd.DataFrame:
    blocks = list(_six_columns(source, (0, 1, 4, 5)))
    family, sample, sex, phenotype = (
        pa.chunked_array([block[j] for block in blocks], pa.string()).to_pandas() for j in range(4)
    )
    table = pd.DataFrame({"family": family, "sex": _sex(sex), "phenotype": _phenotype(phenotype)})
    return table.set_axis(_sample_ids(family, sample))


def _sample_ids(family: pd.Series, sample: pd.Series, both: bool = False) -> pd.Index:
    """IID, or FID_IID where that alone does not tell the samples apart."""
    family, sample = family.astype(str), sample.astype(str)
    return pd.Index(sample if sample.is_unique and not both else family + "_" + sample).rename(None)


def _sex(codes: pd.Series) -> pd.Series:
    return pd.to_numeric(codes, errors="coerce").where(lambda code: code.isin([1, 2]))


def _phenotype(column: pd.Series, zero_is_unknown: bool = True) -> pd.Series:
    """Missing at −9, at a word among numbers, and at 0 if it is 1 or 2 elsewhere."""
    values = pd.Series(parse_numbers(column)[0], column.index, name=column.name)
    if values.isin([-9, np.nan]).all() and holds_words(words := column.mask(values == -9)):
        return words.mask(is_missing(words))
    case_control = values.dropna().isin([-9, 0, 1, 2]).all()
    values = values.mask(values.isin([-9, 0] if case_control and zero_is_unknown else [-9]))
    return values.astype(int) if case_control and values.notna().all() else values


def is_recoded(grid: Grid) -> bool:
    """Whether this is the table of allele counts that --recode A writes, as a .raw file."""
    return (
        grid.is_table
        and [grid.name(j).lstrip("#") for j in range(min(6, grid.shape[1] - 1))] == _RECODED
    )


def with_samples_apart(grid: Grid) -> Grid:
    """Its first six columns describe the samples, and are no features."""
    family, sample, *parents, sex, phenotype = map(grid.column, range(6))
    samples = pd.concat([family, sample, *parents, _sex(sex), _phenotype(phenotype)], axis=1)
    rows, remark = (
        _sample_ids(family, sample),
        f"Not features, but about the samples: {listing(_RECODED)}.",
    )
    grid = replace(grid.without_columns(range(6)), rows=rows, annotations=samples, plink=True)
    return grid.noting("PLINK allele counts", remarks=[remark])


def as_phenotypes(
    sheet: pd.DataFrame, data: Grid, targets: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """A label sheet as PLINK reads it: keyed by FID and IID if it has them, with −9 as missing."""
    names = [str(name).lstrip("#").upper() for name in sheet.columns]
    names[:2] = ["FID", "IID"] if names[:3] == ["X0", "X1", "X2"] else names[:2]
    ids = {name: sheet.iloc[:, names.index(name)] for name in ("FID", "IID") if name in names}
    if keyed := "IID" in ids:
        rows = pd.Index(ids["IID"].astype(str))
        if "FID" in ids:
            both = _sample_ids(ids["FID"], ids["IID"], both=True)
            rows = max([rows, both], key=lambda each: (each.isin(data.index).sum(), each.is_unique))
        sheet = sheet.loc[:, [name not in ids for name in names]].set_axis(rows.rename("IID"))
    sheet, remarks = sheet.copy(), []
    for j, (name, column) in enumerate(sheet.items()):
        is_phenotype = keyed and fold(name) in map(fold, targets) and column.isin([2]).any()
        if column.dtype.kind in "if" or (keyed and (parse_numbers(column)[0] == -9).any()):
            read = _phenotype(column, zero_is_unknown=is_phenotype)
            if (lost := column[read.isna() & column.notna()]).size:
                sheet.isetitem(j, read)
                codes = joined(
                    sorted({f"{x:g}" if isinstance(x, float) else str(x) for x in lost}), last="or"
                )
                remarks.append(
                    f"As in PLINK, {codes} in '{name}' is missing ({counted(lost.size, 'row')})."
                )
    return sheet, remarks
