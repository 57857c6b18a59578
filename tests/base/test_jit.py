import subprocess
import sys

HEADER = "from steadfit.base.jit import jit\n"


def run(folder, code):
    return subprocess.run(
        [sys.executable, "-B", "-c", code], cwd=folder, capture_output=True, text=True, check=True
    )


def test_the_cache_follows_a_called_kernel_in_another_file(tmp_path):
    (tmp_path / "caller.py").write_text(
        f"{HEADER}from callee import inner\n@jit\ndef outer():\n    return inner() + 1\n"
    )
    code = "import caller; print(caller.outer())"
    for value in (1, 41):
        (tmp_path / "callee.py").write_text(f"{HEADER}@jit\ndef inner():\n    return {value}\n")
        compiled = run(tmp_path, code)
        assert int(compiled.stdout) == value + 1
        assert compiled.stderr.count("Compiling") == 1
    assert run(tmp_path, code).stderr == ""


def test_a_cache_from_a_release_with_other_class_names_is_compiled_again(tmp_path):
    source = """from typing import NamedTuple
from steadfit.base.jit import jit
class {0}(NamedTuple):
    x: int
@jit
def double(given):
    return 2 * given.x
print(double({0}(21)))"""
    for name in ("Before", "Later"):
        (tmp_path / "kernel.py").write_text(source.format(name))
        command = [sys.executable, "-B", "-c", "import kernel"]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert ran.stdout == "42\n", ran.stderr
