"""The peak memory of a new Python process. Linux only."""

import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Peak(NamedTuple):
    """In MB. Private memory leaves out libraries' code and the pages of mapped files."""

    resident: float
    private: float
    seconds: float


def peak(*arguments, folder=None):
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    most = {"VmHWM:": 0, "RssAnon:": 0}
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            status = Path(f"/proc/{child.pid}/status").read_text()
            for field, kilobytes in most.items():
                most[field] = max(kilobytes, int((status.partition(field)[2] or "0").split()[0]))
            time.sleep(0.002)
    assert child.returncode == 0
    return Peak(*(each * 1024 / 1e6 for each in most.values()), time.perf_counter() - start)
