"""Formats that are known but not read, and the way to convert each."""

import re
from pathlib import Path
from typing import NamedTuple

from steadfit.base.errors import InputError


class _Format(NamedTuple):
    """Known by one of its suffixes, or by how its unpacked contents start."""

    name: str
    suffixes: str
    start: bytes | None
    advice: str


_AS_CSV = "Save the table as CSV."
_EXPORT = "Export the table as CSV from the program that wrote it."
_COUNT = "Make a table of features by samples from it first, with a read counter."
_FORMATS = [
    _Format("VCF", "vcf bcf", rb"##fileformat=VCF|BCF\x02", "Run: plink2 --vcf FILE --make-bed"),
    _Format("PLINK 2 data", "pgen pvar", None, "Run: plink2 --pfile NAME --make-bed"),
    _Format("PLINK text", "ped tped", None, "Run: plink --file NAME --make-bed (or --tfile)"),
    _Format("BGEN", "bgen", None, "Run: plink2 --bgen FILE ref-first --make-bed"),
    _Format(
        "a GEO SOFT file",
        "soft",
        rb"\^(?:DATABASE|DATASET|SERIES|PLATFORM|SAMPLE) = ",
        "Download the series matrix file from the same GEO page instead.",
    ),
    _Format("sequence data", "bam sam cram fastq fq fasta fa", rb"BAM\x01|CRAM\x03|@HD\t", _COUNT),
    _Format("a gene annotation", "gff gff3 gtf", rb"##gff-version", _COUNT),
    _Format("raw array data", "cel idat", rb"\[CEL\]", "Normalise it first, and save that as CSV."),
    _Format("a loom file", "loom", None, "Read it with anndata, and save it as .h5ad."),
    _Format(
        "R data",
        "rds rdata rda",
        rb"RD[XA][23]\n|X\n\0\0\0",
        "In R, save the table with write.csv.",
    ),
    _Format("a pickle", "pkl pickle joblib", None, "It is unsafe to load. Save it as Parquet."),
    _Format("an .npz archive", "npz", None, "Save the one array with numpy.save."),
    _Format("an Arrow file", "feather arrow", rb"ARROW1\0", "Save it as Parquet."),
    _Format("a workbook of another kind", "xlsb numbers", None, "Save it as .xlsx."),
    _Format("ARFF", "arff", rb"(?i)(?:%.*\s+)*@relation\s", _AS_CSV),
    _Format("a spectrum", "jdx dx spc mzml mzxml", rb"##TITLE=", _EXPORT),
    _Format("a database", "sqlite db mdb accdb", rb"SQLite format 3", _EXPORT),
    _Format("MATLAB data", "mat", rb"MATLAB \d\.\d MAT", "In MATLAB, save it with writetable."),
    _Format("a program's project", "jmp mpj mtw spv omv jasp pzfx prism", None, _EXPORT),
    _Format("JSON", "json jsonl", rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:', _AS_CSV),
    _Format("HTML or XML", "xml html htm", rb"(?i)\s*<(?:\?xml|!doctype|html|table)\b", _AS_CSV),
    _Format("a document", "pdf doc docx rtf", rb"%PDF-|\{\\rtf", _AS_CSV),
]


def refuse_unread(path: Path, start: bytes | None = None) -> None:
    """By the file's name, or if `start` is given by its first bytes."""
    name = re.sub(r"\.(?:gz|bgz|bz2|xz|zip)$", "", path.name.lower())
    for known in _FORMATS:
        if start is None:
            found = Path(name).suffix[1:] in known.suffixes.split()
        else:
            found = bool(known.start and re.match(known.start, start.removeprefix(b"\xef\xbb\xbf")))
        if found:
            raise InputError(
                f"Cannot read '{path.name}': it is {known.name}, which is not a data format here. "
                f"{known.advice}"
            )
