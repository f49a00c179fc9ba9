"""How often a kernel's module is imported, and that sharing an import hides nothing."""

import os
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
import os, pathlib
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


def verdicts_in_pytest(*lines):
    """The same lines, within one run of pytest."""
    Path("test_script.py").write_text(
        SCRIPT + "def test():\n" + "".join(f"    {line}\n" for line in lines)
    )
    words = run("-m", "pytest", "-ptensorcheck._pytest", "-qs", "test_script.py")
    return [word for word in words if word in ("True", "False")]


CHECKS = [f"check('test_{name}')" for name in ("right", "crashes", "right")]


def test_the_checks_of_a_pytest_run_share_one_import():
    write()
    assert verdicts_in_pytest(*CHECKS) == ["True", "False", "True"]
    assert imports() == 2  # The first is pytest's own.


def test_each_check_of_a_script_has_one_import():
    write()
    assert verdicts(*CHECKS) == ["True", "False", "True"]
    assert imports() == 1 + len(CHECKS)


def test_the_workers_of_the_command_line_share_one():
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
        (
            "source.txt",
            (
                "import subprocess\n"
                "own = {}; exec(subprocess.check_output(['cat', 'source.txt']), own)\n"
                "sign = lambda: own['SIGN']"
            ),
        ),
    ],
    ids=["module", "data", "read by a program"],
)
def test_a_file_that_has_changed_is_read_again(file, setup):
    Path(file).write_text("SIGN = -1")
    write(setup, "sign() * x")
    change = f"pathlib.Path({file!r}).write_text('SIGN = 1')"
    check = "check('test_right')"
    assert verdicts_in_pytest(check, change, check) == ["True", "False"]


def test_so_is_one_that_has_kept_its_size_and_date():
    Path("sign").write_text("-1")
    os.utime("sign", (0, 0))
    write("sign = [int(open('sign').read())].copy", "sign()[0] * x")
    change = "pathlib.Path('sign').write_text('+1'); os.utime('sign', (0, 0))"
    check = "check('test_right')"
    assert verdicts_in_pytest(check, change, check) == ["True", "False"]


def test_a_script_may_add_a_module_between_checks():
    write(
        "def sign(): return -1\ntry: from newer import sign\nexcept ImportError: pass\n"
        "def apply(x): return sign() * x",
        "apply(x)",
    )
    change = "pathlib.Path('newer.py').write_text('def sign(): return 1')"
    check = "check('test_right')"
    assert verdicts(check, change, check) == ["True", "False"]


def test_workers_keep_a_seed_that_the_import_set():
    write(
        "import functools, random\nrandom.seed(7)\n"
        "first = functools.cache(random.random)\n"
        "def is_seeded(): return first() == random.Random(7).random()",
        "-x if is_seeded() else x",
    )
    assert verdicts("check('test_right')") == ["True"]


def test_a_check_leaves_nothing_for_the_next():
    write(
        "calls = []\ndef count(): calls.append(os.getpid()); return len(set(calls))",
        "-x * count()",
    )
    check = "check('test_right')"
    assert verdicts_in_pytest(check, check) == ["True", "True"]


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
