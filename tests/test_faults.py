"""What goes wrong around a run loses nothing, and gives no wrong answer."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import PureWindowsPath

import dask.array as da
import distributed
import numpy as np
import pandas as pd
import pytest
import zarr

import steadfit as sf
from steadfit.workflows.recordings import short_names

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and setrlimit")
RIDGE = "ridge d.csv -t y --no-compare --save m.json -o out.csv"
NO_SPACE = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (500, -1))
"""


def python(folder, code):
    if not (folder / "run.py").exists():
        (folder / "run.py").write_text(code)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-B", "run.py"]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@linux_only
@pytest.mark.parametrize(("stream", "code"), [("stdout", 0), ("stderr", 0), ("full", 2)])
def test_files_are_written_whatever_happens_to_the_terminal(tmp_path, stream, code):
    (tmp_path / "d.csv").write_text("a,y\n1,2\n2,3\n3,5\n4,4\n")
    reader, broken = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full:  # noqa: PTH123
        streams = {"stderr": subprocess.PIPE} | ({"stdout": full} if code else {stream: broken})
        command = [sys.executable, "-m", "steadfit", *RIDGE.split()]
        done = subprocess.run(command, cwd=tmp_path, text=True, **streams)
    os.close(broken)
    assert done.returncode == code
    assert "Traceback" not in (done.stderr or "")
    assert len(sf.load(tmp_path / "m.json").coef) == len(pd.read_csv(tmp_path / "out.csv")) - 1


KERNEL = """
from steadfit.base.jit import jit

@jit
def double(x):
    return 2 * x

print(double(21))
"""


@linux_only
@pytest.mark.parametrize(
    "fault",
    [NO_SPACE, "import numba; numba.njit(lambda: 0)(); del numba.core.caching.FunctionCache"],
    ids=["cannot be written", "its class has moved"],
)
def test_a_kernel_compiles_without_its_cache(tmp_path, fault):
    assert python(tmp_path, fault + KERNEL).stdout == "42\n"


def test_a_damaged_cache_is_compiled_again(tmp_path):
    python(tmp_path, KERNEL)
    for pattern in ("*.nbc", "*.nbi"):
        (cached,) = (tmp_path / "cache").rglob(pattern)
        cached.write_bytes(cached.read_bytes()[:30])
        assert python(tmp_path, KERNEL).stdout == "42\n"
    assert "Compiling" not in python(tmp_path, KERNEL).stderr


@linux_only
def test_no_space_for_a_report_is_a_message(tmp_path):
    code = """
    for name in ("a.xlsx", "a.docx", "a.html"):
        try:
            sf.write_report(fit, name)
        except sf.InputError as error:
            print(error)
    """
    start = "import steadfit as sf; fit = sf.shrink_variance([1, 3, 2, 5])"
    done = python(tmp_path, start + NO_SPACE + textwrap.dedent(code))
    assert done.stdout.count("File too large") == 3
    assert not list(tmp_path.glob("*a.*"))


@linux_only
def test_ctrl_c_within_a_kernel_is_a_keyboard_interrupt(request):
    X, y = np.random.default_rng(0).normal(size=(2000, 500)), np.arange(2000) % 2
    sf.screen(X, y, method="ad-sis", n_jobs=1)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    for wait in np.linspace(0.01, 0.05, 20):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(wait, os.kill, (os.getpid(), signal.SIGINT)).start()
            for _ in range(1000):
                sf.screen(X, y, method="ad-sis", n_jobs=1)


def test_the_command_exits_130_for_an_interrupt_that_numba_wrapped(steadfit, monkeypatch):
    def interrupted(*_):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr(sf.workflows.Screen, "result", interrupted)
    assert steadfit("screen", "d.csv", "-t", "y").code == 130


def test_a_worker_that_cannot_see_the_data_is_an_error(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(60, 40)), np.arange(60) % 2
    zarr.create_array(tmp_path / "X.zarr", shape=X.shape, chunks=(60, 10), dtype="f8")[:] = X
    stored = zarr.open(tmp_path / "X.zarr", mode="r")
    lazy = da.from_zarr(stored)
    (tmp_path / "X.zarr").rename(tmp_path / "gone")
    options = {"processes": False, "n_workers": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(set_as_default=False, **options) as client:
        for matrix in (stored, lazy):
            with pytest.raises(sf.InputError, match=r"worker cannot see '.*X\.zarr'"):
                sf.screen(matrix, y, client=client)


def test_names_cannot_command_the_terminal(steadfit, tmp_path):
    (tmp_path / "d.csv").write_text("g\x1b[2J,y\n" + "u,1\nv,3\nu,2\nv,5\n" * 3)
    for target in ("y", "absent"):
        errors = steadfit("ridge", tmp_path / "d.csv", "-t", target).err
        assert "g\ufffd[2J" in errors
        assert "\x1b" not in errors


def test_wildcards_and_hidden_folders(steadfit, tmp_path):
    (tmp_path / "r[1]" / ".checkpoints").mkdir(parents=True)
    day = "time,heart_rate\n" + "".join(f"2024-01-01 {h:02}:00,{60 + h}\n" for h in range(24))
    for name in ("anna.csv", "bert.csv", ".checkpoints/anna.csv"):
        (tmp_path / "r[1]" / name).write_text(day)
    for given in ("r[1]", "r[1]/*.csv"):
        steadfit(
            "vitals", tmp_path / given, "--one-subject", "-o", out := tmp_path / f"{len(given)}.csv"
        )
        assert pd.read_csv(out).iloc[:, 0].tolist() == ["anna", "bert"]


def test_recordings_on_two_drives_have_names():
    files = [PureWindowsPath(r"C:\study\anna.csv"), PureWindowsPath(r"D:\late\x\bert.csv.gz")]
    assert short_names(files) == ["anna", "bert"]
