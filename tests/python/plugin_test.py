"""The pytest plug-in. ctest runs these with the oldest pytest too."""

import os
import re
import shlex
import subprocess
import sys

import pytest

KERNELS = """
import numpy as np
import pytest
import tensorcheck

@tensorcheck.kernel("negative", dtypes=["f32"], max_elements=64)
def test_loses_nan(x):
    return np.where(np.isnan(x), np.float32(0), -x)

@pytest.fixture
def one():
    return 1

class TestNegative:
    @pytest.mark.parametrize("sign", [-1, 1])
    @tensorcheck.kernel("negative", dtypes=["i32"], max_elements=64)
    def test_scaled(self, x, *, sign, one):
        return x * sign * one
"""
NESTED = """
import pytest
import tensorcheck

class TestOuter:
    class TestInner:
        @pytest.mark.parametrize("wrong", [0, 1], ids=["right", "it's a/b c [$d]"])
        @tensorcheck.kernel("negative", dtypes=["i32"], max_elements=8, cases=20)
        def test_negative(self, x, *, wrong):
            return x if wrong else -x
"""


def run_pytest(pytester, *flags):
    pytester.makepyfile(test_kernels=KERNELS)
    return pytester.runpytest_subprocess(*flags)


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_pytest_runs_them_with_fixtures_and_options(pytester, mode):
    flags = ("-p", "tensorcheck._pytest", f"--import-mode={mode}", "-rP")
    flags += ("--tensorcheck-corpus=kept",)
    result = run_pytest(
        pytester, *flags, "--tensorcheck-seed=1", "--tensorcheck-cases=99"
    )
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["  x = f32[[][]] nan", "seed: 1", "*: 99 cases, *"])
    again = run_pytest(pytester, *flags, "--tensorcheck-cases=1")
    again.assert_outcomes(passed=1, failed=2)
    assert len(list(pytester.path.glob("kept/*/*.json"))) == 2


def test_without_the_plugin_none_passes(pytester):
    run_pytest(pytester, "-p", "no:tensorcheck").assert_outcomes(errors=3)


def test_an_error_is_printed_once(pytester):
    flags = ("-p", "tensorcheck._pytest", "-rN", "-k", "loses_nan")
    result = run_pytest(pytester, *flags, "--tensorcheck-jobs=0")
    result.assert_outcomes(failed=1)
    assert result.stdout.str().count("jobs must be") == 1


def shell(command, folder):
    """Runs it as if it were typed there, and returns what it prints."""
    ours = f'pytest() {{ {shlex.quote(sys.executable)} -m pytest "$@"; }}'
    return subprocess.run(
        ["sh", "-c", f"{ours}; {command}"],
        cwd=folder,
        env=os.environ | {"PYTEST_ADDOPTS": "-p tensorcheck._pytest"},
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    ).stdout


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    (root / "my tests").mkdir(parents=True)
    (tmp_path / "outside").mkdir()
    (root / "pytest.ini").write_text("[pytest]\n")
    (root / "my tests/test_nested.py").write_text(NESTED)
    return root


def replay_command(output):
    [command] = set(re.findall(r"^ *replay: +(pytest .*)", output, re.MULTILINE))
    return command


@pytest.mark.parametrize(
    ("folder", "arguments", "corpus"),
    [
        (".", "", "tensorcheck-corpus"),
        ("my tests", "", "tensorcheck-corpus"),
        ("my tests", "--tensorcheck-corpus='a b'", "my tests/a b"),
        ("../outside", "../project", "tensorcheck-corpus"),
        (".", "--rootdir=../outside 'my tests'", "../outside/tensorcheck-corpus"),
    ],
)
def test_the_replay_command_can_be_pasted(project, folder, arguments, corpus):
    output = shell(f"pytest --tensorcheck-seed=1 {arguments}", project / folder)
    assert " 1 failed, 1 passed in " in output
    [file] = (project / corpus).glob("*/*.json")

    again = shell(replay_command(output), project / folder)
    assert " 1 failed in " in again
    assert file.name in again
    assert list(project.parent.rglob("*.json")) == [file.resolve()]


def test_an_id_may_hold_the_separator(project):
    (project / "my tests/test_nested.py").write_text(NESTED.replace("a/b", "aten::neg"))
    output = shell("pytest --tensorcheck-seed=1", project)
    assert " 1 failed" in shell(replay_command(output), project)


def test_the_replay_command_keeps_what_a_finding_needs(project):
    shell("pytest --tensorcheck-seed=1 --tensorcheck-corpus=old", project)
    flags = "--tensorcheck-also-replay=../old --tensorcheck-timeout=7.5"
    output = shell(f"pytest --tensorcheck-seed=1 {flags}", project / "my tests")
    assert shlex.split(replay_command(output))[2:] == [
        "--tensorcheck-corpus=../tensorcheck-corpus",
        *flags.split(),
    ]
