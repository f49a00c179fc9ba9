"""Under pytest-xdist."""

import re
from xml.etree import ElementTree

from terminal import SLOW, on_a_terminal

KERNELS = """
import numpy as np
import pytest
import tensorcheck

@pytest.mark.parametrize("error", range(4))
@tensorcheck.kernel("negative", dtypes=[np.int32], max_elements=16)
def test_negative(x, *, error):
    return error - x

@tensorcheck.kernel("negative", dtypes=["i32", "i8"], max_elements=16)
def test_warns(x):
    if x.itemsize == 1:
        raise tensorcheck.Unavailable("too narrow")
    return -x

@tensorcheck.kernel("negativ", dtypes=["i32"])
def test_mistake(x):
    return -x

@pytest.mark.parametrize("error", range(2))
def test_matches(error):
    x = np.ones(4, np.float32)
    tensorcheck.assert_matches(
        lambda x: error - x, lambda x: -x, x, name=f"matches{error}", max_elements=16
    )
"""
FLAGS = ("-p", "tensorcheck._pytest", "--tensorcheck-cases=20")


def files_in(corpus):
    files = (file for file in corpus.rglob("*") if file.is_file())
    return sorted(file.relative_to(corpus) for file in files)


def test_workers_find_and_save_what_one_process_does(pytester):
    pytester.makepyfile(test_kernels=KERNELS)
    for corpus, flags in (("alone", ()), ("shared", ("-n2", "--junitxml=report.xml"))):
        result = pytester.runpytest_subprocess(
            *FLAGS, "--tensorcheck-seed=7", f"--tensorcheck-corpus={corpus}", *flags
        )
        result.assert_outcomes(passed=3, failed=5)
        assert set(re.findall(r"seed: (\d+)", result.stdout.str())) == {"7"}
    result.stdout.fnmatch_lines(
        ["*replay: *pytest *test_negative[[]1]* --tensorcheck-corpus=shared"]
    )
    result.stdout.fnmatch_lines(["*left out by tensorcheck*", "*i8: *too narrow*"])
    saved = files_in(pytester.path / "shared")
    assert len(saved) == 4 and saved == files_in(pytester.path / "alone")
    [warning] = ElementTree.parse("report.xml").iter("property")
    assert "too narrow" in warning.get("value")


def test_workers_may_save_the_same_finding_at_once(pytester):
    pytester.makepyfile(test_kernels=KERNELS)
    flags = ("--tensorcheck-seed=7", "-n2", "--dist=each", "-k", "test_negative")
    flags += ('--tensorcheck-contract={"dtypes": "int16"}',)
    result = pytester.runpytest_subprocess(*FLAGS, *flags)
    result.assert_outcomes(passed=2, failed=6)
    result.stdout.no_fnmatch_line("tensorcheck: *")
    saved = list(pytester.path.glob("tensorcheck-corpus/*/*"))
    assert len(saved) == 3 and all('"i16"' in file.read_text() for file in saved)


def test_workers_show_progress(tmp_path):
    (tmp_path / "test_slow.py").write_text(SLOW)
    output = on_a_terminal("-n2")
    assert "so far" in output and "2 failed" in output
