"""PLINK 1 genotypes: a .bed file, with variants in the .bim and samples in the .fam beside it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from steadfit.base.columns import as_numbers
from steadfit.base.errors import InputError, import_extra
from steadfit.io.cells import Cells
from steadfit.io.delimited import open_delimited
from steadfit.io.grid import Grid, numbered
from steadfit.io.source import Source, reading
from steadfit.io.views import PackedNames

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


def open_plink(source: Source) -> Grid:
    path = source.path
    _bed_reader()
    with path.open("rb") as file:
        if file.read(3) != _MAGIC:
            raise InputError(f"'{path.name}' is no PLINK .bed file. Write one with --make-bed.")
    samples, names = _samples(_companion(source, ".fam")), _variants(_companion(source, ".bim"))
    if path.stat().st_size != 3 + len(names) * ((len(samples) + 3) // 4):
        raise InputError(
            f"'{path.name}' is not the size that its {len(samples):,} samples and {len(names):,} "
            "variants need. It is incomplete, or the .bim and .fam belong to another file."
        )
    genotypes = Genotypes(path, (len(samples), len(names)))
    decisions = ["PLINK, left on disk", "counts of allele 1"]
    return Grid(path, names, genotypes, {}, decisions, rows=samples.index, annotations=samples)


def _bed_reader() -> ModuleType:
    return import_extra("bed_reader", "omics", "Reading PLINK files")


def _companion(source: Source, suffix: str) -> Source:
    path = source.path.with_suffix(suffix.upper() if source.path.suffix.isupper() else suffix)
    if not path.is_file():
        raise InputError(f"'{source.path.name}' needs '{path.name}' in the same folder.")
    return Source(path=path, encoding=source.encoding, header_row=0)


def _six_columns(source: Source, pick: Callable[[Cells], object]) -> list:
    table = open_delimited(source)
    if len(table.names) != 6:
        raise InputError(f"'{source.path.name}' should have 6 columns, not {len(table.names)}.")
    return list(table.map(pick))


def _variants(source: Source) -> PackedNames:
    def named(cells: Cells) -> pa.Array:
        place = pc.binary_join_element_wise(cells.column(0), cells.column(3), ":")
        return pc.coalesce(cells.column(1), place, "variant")

    names = pa.concat_arrays(_six_columns(source, named))
    if pc.count_distinct(names).as_py() < len(names):
        names = pa.array(numbered(names.to_pylist()))
    return PackedNames(names)


def _samples(source: Source) -> pd.DataFrame:
    """0 is an unknown sex. A phenotype is missing at −9, and at 0 if it is 1 or 2 elsewhere."""
    blocks = _six_columns(source, lambda cells: [cells.column(j) for j in (0, 1, 4, 5)])
    family, sample, sex, phenotype = (
        pa.chunked_array(parts).to_pandas() for parts in zip(*blocks, strict=True)
    )
    table = pd.DataFrame({"family": family})
    table["sex"] = pd.to_numeric(sex, errors="coerce").where(lambda code: code.isin([1, 2]))
    values = pd.Series(as_numbers(phenotype.rename("phenotype")))
    case_control = values.dropna().isin([-9, 0, 1, 2]).all()
    values = values.mask(values.isin([-9, 0] if case_control else [-9]))
    table["phenotype"] = values.astype(int) if case_control and values.notna().all() else values
    return table.set_axis(pd.Index(sample if sample.is_unique else family + "_" + sample))
