"""The library under threads, forks, Ctrl-C and a read-only install."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import steadfit as sf
from steadfit.examples import factors, wide

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def answers(_=None):
    X, y, _ = wide.hidden_variable(100, 4000)
    paths = sf.path_model(
        factors.SECOND_ORDER_MODEL, factors.second_order(80), tau=0.5, bootstrap=40
    ).paths
    return np.r_[sf.screen(X, y).selected, sf.ridge(X, y * 1.0).coef, paths.std_error]


def test_several_threads_at_once():
    expected = answers()
    with ThreadPoolExecutor(4) as threads:
        for found in threads.map(answers, range(4)):
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-10)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_after_a_fork():
    expected = answers()
    with multiprocessing.get_context("fork").Pool(1) as children:
        np.testing.assert_allclose(children.apply_async(answers).get(120), expected, rtol=1e-9)


def test_with_nowhere_to_write_a_cache():
    # Permissions do not stop root, so every attempt to make a file is made to fail instead.
    code = (
        "import sys, os\n"
        "def refuse(event, arguments):\n"
        "    writes = event == 'open' and arguments[2] & (os.O_WRONLY | os.O_RDWR)\n"
        "    if writes or event == 'os.mkdir':\n"
        "        raise PermissionError(30, 'Read-only file system')\n"
        "sys.addaudithook(refuse)\n"
        "import steadfit as sf\n"
        "print(sf.screen([[0], [0], [1], [2]], list('aabb'), method='ks-sis').scores[0])"
    )
    ran = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, "1.0\n"), ran.stderr


@posix_only
def test_ctrl_c_stops_a_long_run_and_leaves_no_file(tmp_path):
    factors.second_order(300).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "model.txt").write_text(factors.SECOND_ORDER_MODEL)
    arguments = "paths data.csv --model model.txt --tau 0.5 --bootstrap 100000 -o out.html"
    with subprocess.Popen(
        [sys.executable, "-m", "steadfit", *arguments.split()],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        assert running.stderr.readline().startswith("Read")
        time.sleep(2)
        running.send_signal(signal.SIGINT)
        assert "Traceback" not in running.communicate(timeout=120)[1]
    assert running.returncode == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "model.txt"]
