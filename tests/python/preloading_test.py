"""How often a kernel's module is imported, and that sharing an import hides nothing."""

import subprocess
import sys
from pathlib import Path

import pytest

MODULE = """
import os
import tensorcheck

with open("imports", "a") as log:
    log.write("x")
{setup}
check = tensorcheck.kernel("negative", dtypes=["f32", "i32"], max_elements=64, cases=30)

@check
def test_right(x):
    return {result}

@check
def test_crashes(x):
    if x.size > 4:
        os.abort()
    return -x
"""
SCRIPT = """
import importlib, pathlib, sys
import kernels

def check(name):
    print(getattr(kernels, name)(seed=1, corpus=name).passed)

"""


def write(setup="", result="-x"):
    Path("kernels.py").write_text(MODULE.format(setup=setup, result=result))


def run(*words):
    done = subprocess.run(
        [sys.executable, *words], capture_output=True, text=True, check=False
    )
    return done.stdout.split() or done.stderr


def verdicts(*lines):
    return run("-c", SCRIPT + "\n".join(lines))


def imports():
    return len(Path("imports").read_text())


def test_checks_and_shrinking_share_one_import():
    write()
    checks = [f"check('test_{name}')" for name in ("right", "crashes", "right")]
    assert verdicts(*checks) == ["True", "False", "True"]
    assert imports() == 2  # The first is the script's own.


def test_so_do_the_workers_of_the_command_line():
    write()
    words = run("-m", "tensorcheck", "run", "--backend", "kernels.py", "--cases", "30")
    assert "SIGABRT" in words and "passed" in words
    assert imports() == 2


@pytest.mark.parametrize(
    ("setup", "result"),
    [
        (
            (
                "import concurrent.futures\n"
                "pool = concurrent.futures.ThreadPoolExecutor(1)\n"
                "pool.submit(int).result()\n"
                "def negate(x): return pool.submit(x.__neg__).result(timeout=5)"
            ),
            "negate(x)",
        ),
        (
            (
                "file = open(__file__, 'rb', buffering=0)\n"
                "import functools\n"
                "first = functools.cache(lambda: file.read(1))"
            ),
            "-x if first() == b'\\n' else x",
        ),
        (
            (
                "import mmap, functools\n"
                "memory = mmap.mmap(-1, 1)\n"
                "@functools.cache\n"
                "def starts():\n"
                "    memory[0] += 1\n"
                "    return memory[0]"
            ),
            "-x if starts() == 1 else x",
        ),
    ],
    ids=["thread", "file", "shared memory"],
)
def test_what_a_fork_would_lose_or_share_is_made_in_each_worker(setup, result):
    write(setup, result)
    assert verdicts("check('test_right')") == ["True"]


@pytest.mark.parametrize(
    ("file", "setup"),
    [
        ("helper.py", "import helper; sign = lambda: helper.SIGN"),
        (
            "data.txt",
            "own = {}; exec(open('data.txt').read(), own); sign = lambda: own['SIGN']",
        ),
    ],
)
def test_a_file_that_has_changed_is_read_again(file, setup):
    Path(file).write_text("SIGN = -1")
    write(setup, "sign() * x")
    change = f"pathlib.Path({file!r}).write_text('SIGN = 1')"
    assert verdicts("check('test_right')", change, "check('test_right')") == [
        "True",
        "False",
    ]


def test_a_check_leaves_nothing_for_the_next():
    write(
        "calls = []\ndef count(): calls.append(os.getpid()); return len(set(calls))",
        "-x * count()",
    )
    assert verdicts("check('test_right')", "check('test_right')") == ["True", "True"]


def test_a_back_end_may_change_its_folder():
    Path("data").mkdir()
    Path("data/sign").write_text("-1")
    write(
        "os.chdir(os.path.dirname(__file__) + '/data')", "int(open('sign').read()) * x"
    )
    words = run(
        "-m", "tensorcheck", "run", "--backend", "kernels.py", "--kernel", "*right"
    )
    assert "passed" in words and "FAILED" not in words
