"""Scripts whose kernels use a global that cannot be copied.

A lock stands for it here. frameworks_test.py has what torch.compile makes.
"""

import pytest

START = """
import os
import threading

import tensorcheck

def make(sign):
    lock = threading.Lock()
    return lambda x: lock and sign * x

def check(function):
    kernel = tensorcheck.kernel("negative", dtypes="i32", max_elements=8)(function)
    try:
        os.write(1, f"{kernel(seed=1, cases=10).passed}\\n".encode())
    except tensorcheck.Error as error:
        os.write(1, f"{error}\\n".encode())
"""
MAIN = 'if __name__ == "__main__":'
SCRIPTS = {
    "closure": f"run = make(-1)\n{MAIN} open('once', 'x'); check(lambda x: run(x))",
    "class": f"class Op: run = make(-1)\n{MAIN} check(lambda x: Op.run(x))",
    "made_in_main": f"{MAIN} run = make(-1); check(run)",
    "replaced_in_main": f"run = make(1)\n{MAIN} run = make(-1); check(run)",
    "added_in_main": f"runs = [make(1)]\n{MAIN} runs.append(make(-1)); check(lambda x: runs[-1](x))",
    "made_by_a_function": f"def main():\n global run; run = make(-1); check(run)\n{MAIN} main()",
    "of_a_library": "import library\nrun = library.make(-1)\ncheck(run)",
}


def output_of(pytester, script):
    pytester.makepyfile(library=START)
    return pytester.runpython(pytester.makepyfile(script=START + script)).outlines


@pytest.mark.parametrize("way", SCRIPTS)
def test_a_worker_makes_it_anew(pytester, way):
    assert output_of(pytester, SCRIPTS[way]) == ["True"]


def test_a_worker_never_checks_an_earlier_value(pytester):
    script = "for sign in (-1, 1): run = make(sign); check(run)\n"
    first, changed, *late = output_of(pytester, script + "late = make(-1); check(late)")
    assert first == "True"
    assert "run cannot be copied, and has changed since" in changed
    assert "does not make it before its first check" in "".join(late)
