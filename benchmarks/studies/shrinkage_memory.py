"""Peak private memory of fits on 10,000,000 × 50 from a 4 GB file. Linux only.

python -m benchmarks.studies.shrinkage_memory
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROWS, COLUMNS, BLOCK = 10_000_000, 50, 100_000
FIT = """
import numpy as np, steadfit as sf
fit = sf.{}(np.load("X.npy", mmap_mode="r"), np.load("y.npy"))
assert np.abs(fit.coef - 1).max() < 0.01 and fit.tables() and repr(fit)
"""


def write(folder):
    rng = np.random.default_rng(0)
    X = np.lib.format.open_memmap(folder / "X.npy", "w+", float, (ROWS, COLUMNS))
    y = rng.normal(size=ROWS)
    for start in range(0, ROWS, BLOCK):
        X[start : start + BLOCK] = block = rng.random((BLOCK, COLUMNS)) + rng.random((BLOCK, 1))
        y[start : start + BLOCK] += block.sum(axis=1)
    X.flush()
    np.save(folder / "y.npy", y)


def peak_megabytes(arguments, folder):
    """The largest RssAnon seen, which leaves out the pages of the mapped file."""
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL
    ) as child:
        peak = 0
        while child.poll() is None:
            status = Path(f"/proc/{child.pid}/status").read_text()
            peak = max(peak, int((status.partition("RssAnon:")[2] or "0").split()[0]))
            time.sleep(0.005)
    assert child.returncode == 0
    return peak / 1024


if __name__ == "__main__":
    runs = {f"`sf.{name}`": ["-c", FIT.format(name)] for name in ("ridge", "least_squares")}
    runs["`steadfit ridge`"] = ["-m", "steadfit", "ridge", "X.npy", "--labels", "y.npy", "-t", "y"]
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        print("| 10,000,000 × 50 | Peak private memory |\n|---|---|")
        for name, arguments in runs.items():
            print(f"| {name} | {peak_megabytes(arguments, scratch):,.0f} MB |", flush=True)
