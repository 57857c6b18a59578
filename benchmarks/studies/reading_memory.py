"""Peak memory of reading wide text, each reader in a new process. Linux only."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.suites.reading import wide_text

READERS = {
    "imports alone": "None",
    "`sf.read_dataset`": "sf.read_dataset(path, target='class')",
    "`sf.read_table`": "sf.read_table(path)",
    "pandas `read_csv`": "pd.read_csv(path)",
}
PROGRAM = """
import sys, pandas as pd, steadfit as sf
path = sys.argv[1]
{}
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def peak_megabytes(call, path):
    command = [sys.executable, "-c", PROGRAM.format(call), path]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) * 1024 / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        path = wide_text(Path(scratch, "wide.csv"), 200, 50_000)
        print("| Reading 200 × 50,000 | Peak resident MB |\n|---|---|")
        for name, call in READERS.items():
            print(f"| {name} | {peak_megabytes(call, path):.0f} |")
