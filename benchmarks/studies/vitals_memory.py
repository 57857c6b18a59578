"""The peak memory of `steadfit vitals` on a long CSV file, by default of 50 million readings."""

import resource
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import command
from benchmarks.suites.vitals import long_readings, write

PART = 1_000_000


def main(millions=50):
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "long.csv"), Path(folder, "indicators.csv")
        header, _, rows = write(long_readings(PART), path).read_bytes().partition(b"\n")
        with path.open("wb") as file:
            file.write(header + b"\n")
            for part in range(millions):  # the same readings, under new subjects' names
                file.write(rows.replace(b"S", b"S%d-" % part))
        command("vitals", path, "-o", output)()
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        peak *= 1 if sys.platform == "darwin" else 1024
        print("| Readings | Subjects | File | Peak resident memory |\n|---|---|---|---|")
        print(
            f"| {millions * len(rows.splitlines()):,} | {len(pd.read_csv(output)):,} "
            f"| {path.stat().st_size / 1e9:.2f} GB | {peak / 1e9:.2f} GB |"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
