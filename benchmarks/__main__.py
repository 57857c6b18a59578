"""Time steadfit beside its peers, and print a Markdown table.

python -m benchmarks                      every speed target
python -m benchmarks --breadth            every function, estimator and command, at three sizes
python -m benchmarks screening -k int8    some suites, and only the jobs with this in their name
"""

import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

from benchmarks import suites
from benchmarks.harness import measure


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:,.3g} s"


def cells(job):
    ours, peer = measure(job)
    if peer is None:
        return duration(ours), "", "", "", ""
    ratio = peer / ours
    scaled = " (scaled up)" * (job.peer_share < 1)
    target = (
        "" if job.target is None else f"{job.target:.3g}×" + " **missed**" * (ratio < job.target)
    )
    speed = f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"
    return duration(ours), job.peer_name, duration(peer) + scaled, speed, target


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("suites", nargs="*")
    parser.add_argument("--breadth", action="store_true")
    parser.add_argument("-k", default="")
    given = parser.parse_args()
    print("| Job | steadfit | Peer | Its time | Speed-up | Target |\n" + "|---" * 6 + "|")
    for name in given.suites or [module.name for module in pkgutil.iter_modules(suites.__path__)]:
        suite = importlib.import_module(f"benchmarks.suites.{name}")
        with tempfile.TemporaryDirectory() as scratch:
            for job in getattr(suite, "breadth" if given.breadth else "jobs", lambda _: [])(
                Path(scratch)
            ):
                if given.k in job.name:
                    print("|", " | ".join([job.name, *cells(job)]), "|", flush=True)


if __name__ == "__main__":
    main()
