"""Peak memory on large inputs, each job in a new process. Needs Linux and 5 GB of scratch space.

python -m benchmarks.studies.memory [screening|genotypes|regression|vitals|text|in_memory]...
"""

import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np

import steadfit as sf
from benchmarks.memory import peak
from benchmarks.suites.reading import wide_text
from benchmarks.suites.vitals import long_readings, write

IMPORTS = "import numpy as np, pandas as pd, steadfit as sf\n"


def mapped(folder, shape):
    return np.lib.format.open_memmap(folder / "X.npy", "w+", float, shape)


def screening(folder):
    rng, y, X = np.random.default_rng(0), np.arange(200) % 2, mapped(folder, (200, 1_000_000))
    for row, label in zip(X, y, strict=True):
        row[:] = rng.standard_normal(len(row))
        row[777_777] += 1.5 * label
    np.save(folder / "y.npy", y)
    fit = "found = sf.screen(np.load('X.npy', 'r'), np.load('y.npy'))\n"
    check = "assert found.selected[0] == 777_777"
    yield "`sf.screen`, 200 × 1,000,000 from .npy", "-c", IMPORTS + fit + check
    command = "-m steadfit screen X.npy --labels y.npy --target y"
    yield "`steadfit screen` on the same, with p-values", *command.split()


def genotypes(folder):
    """Allele frequencies from 5 to 50%, with 1% of calls missing."""
    n, p, rng = 2000, 1_000_000, np.random.default_rng(0)
    calls = rng.binomial(2, np.linspace(0.05, 0.5, 20_000)[:, None], (20_000, n))
    codes = np.where(rng.random(calls.shape) < 0.01, 1, np.array([3, 2, 0])[calls]).astype(np.uint8)
    with (folder / "g.bed").open("wb") as bed:
        bed.write(b"\x6c\x1b\x01")
        for _ in range(p // len(codes)):
            fours = codes[:, rng.permutation(n)].reshape(len(codes), -1, 4)
            bed.write((fours @ np.array([1, 4, 16, 64], np.uint8)).tobytes())
    (folder / "g.bim").write_text("".join(f"1 rs{j} 0 {j} A G\n" for j in range(p)))
    (folder / "g.fam").write_text("".join(f"F{i} S{i} 0 0 1 {1 + i % 2}\n" for i in range(n)))
    command = "-m steadfit screen g.bed --target phenotype"
    yield "`steadfit screen`, 2,000 × 1,000,000 from PLINK, with p-values", *command.split()


def regression(folder):
    rng, X = np.random.default_rng(0), mapped(folder, (10_000_000, 50))
    y = rng.normal(size=len(X))
    for start in range(0, len(X), size := 100_000):
        X[start : start + size] = block = rng.random((size, 50)) + rng.random((size, 1))
        y[start : start + size] += block.sum(axis=1)
    np.save(folder / "y.npy", y)
    for name in ("ridge", "least_squares"):
        fit = f"fit = sf.{name}(np.load('X.npy', 'r'), np.load('y.npy'))\n"
        check = "assert np.abs(fit.coef - 1).max() < 0.01 and fit.tables()"
        yield f"`sf.{name}`, 10,000,000 × 50 from .npy", "-c", IMPORTS + fit + check


def vitals(folder):
    header, _, rows = write(long_readings(10**6), folder / "long.csv").read_bytes().partition(b"\n")
    with (folder / "long.csv").open("wb") as file:
        file.write(header + b"\n")
        for part in range(50):  # the same readings, under new subjects' names
            file.write(rows.replace(b"S", b"S%d-" % part))
    yield "`steadfit vitals`, 50 million readings in CSV", "-m", "steadfit", "vitals", "long.csv"


def text(folder):
    wide_text(folder / "wide.csv", 200, 50_000)
    yield "`sf.read_table`, 200 × 50,000 in CSV", "-c", IMPORTS + "sf.read_table('wide.csv')"
    yield "pandas `read_csv` on the same", "-c", IMPORTS + "pd.read_csv('wide.csv')"
    yield "The imports of those two alone", "-c", IMPORTS


def in_memory():
    """What screening allocates, as a share of its input."""
    X, y = np.random.default_rng(0).standard_normal((200, 200_000)), np.arange(200) % 2
    methods = ("ad-sis", "ad-isis", "ad-rerank")
    print("\n| 200 × 200,000 |", " | ".join(f"`{m}`" for m in methods), "|\n" + "|---" * 4 + "|")
    for matrix in (X, X.astype(np.float32), np.digitize(X, [0, 1.3]).astype(np.int8)):
        shares = []
        for method in methods:
            sf.screen(matrix[:, :2000], y, method=method)
            tracemalloc.start()
            sf.screen(matrix, y, method=method)
            shares.append(f"{tracemalloc.get_traced_memory()[1] / matrix.nbytes:.2f}")
            tracemalloc.stop()
        print(f"| {matrix.dtype} |", " | ".join(shares), "|")


def main(names):
    print("| Job | Peak resident | Peak private | Time |\n" + "|---" * 4 + "|")
    for jobs in (screening, genotypes, regression, vitals, text):
        if jobs.__name__ in names or not names:
            with tempfile.TemporaryDirectory() as scratch:
                for name, *arguments in jobs(Path(scratch)):
                    used = "{:,.0f} MB | {:,.0f} MB | {:.1f} s".format(
                        *peak(*arguments, folder=scratch)
                    )
                    print(f"| {name} | {used} |", flush=True)
    if "in_memory" in names or not names:
        in_memory()


if __name__ == "__main__":
    main(sys.argv[1:])
