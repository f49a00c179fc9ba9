"""A test passes only if its kernel was checked, on its saved cases too."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import tensorcheck

FLAGS = ("-p", "tensorcheck._pytest", "--tensorcheck-seed=1", "-rs")
AT_ONE_SIZE = """
import tensorcheck

@tensorcheck.kernel("negative", dtypes=["i32"], cases=20)
def test_negative(x):
    return -x + (x.size == 6007)
"""
INCIDENT = {
    "format": 1,
    "op": "negative",
    "inputs": [{"dtype": "i32", "shape": [6007], "fill": 0}],
}


def command(*words):
    return subprocess.run(
        [sys.executable, "-m", "tensorcheck", *words], capture_output=True, check=False
    ).returncode


def test_a_case_written_by_hand_is_replayed(pytester):
    pytester.makepyfile(test_a=AT_ONE_SIZE)
    pytester.runpytest_subprocess(*FLAGS).assert_outcomes(passed=1)
    corpus = pytester.mkdir("tensorcheck-corpus")
    (corpus / "of_another_test.json").write_text(json.dumps({**INCIDENT, "op": "ours"}))
    pytester.runpytest_subprocess(*FLAGS).assert_outcomes(passed=1)
    (corpus / "incident.json").write_text(json.dumps(INCIDENT))
    pytester.runpytest_subprocess(*FLAGS).assert_outcomes(failed=1)


def test_findings_and_marks_follow_a_renamed_file_and_no_other(pytester):
    first = pytester.makepyfile(test_a=AT_ONE_SIZE)
    Path("incident.json").write_text(json.dumps(INCIDENT))
    assert command("shrink", "--backend", "test_a.py", "incident.json") == 1
    first.rename("test_b.py")
    pytester.runpytest_subprocess(*FLAGS).assert_outcomes(failed=1)
    assert command("corpus", "accept", "tensorcheck-corpus", "--reason=for now") == 0
    result = pytester.runpytest_subprocess(*FLAGS, "-rP")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["KNOWN*"])
    pytester.makepyfile(test_a=AT_ONE_SIZE)
    result = pytester.runpytest_subprocess(*FLAGS, "-rP", "test_b.py")
    result.stdout.no_fnmatch_line("KNOWN*")


def test_inconclusive_fails_and_unavailable_skips(pytester):
    pytester.makepyfile("""
        import pytest
        import tensorcheck

        @tensorcheck.kernel("negative", dtypes=["i32", "i8"], cases=20)
        def test_declines(x):
            if x.itemsize == 1:
                raise tensorcheck.Unsupported("too narrow")
            return -x

        @tensorcheck.kernel("negative", dtypes=["i32"], cases=20)
        def test_elsewhere(x):
            raise tensorcheck.Unavailable("it needs AVX-1024")

        @tensorcheck.kernel("negative", dtypes=["i32"], cases=20)
        def test_imports(x):
            return pytest.importorskip("no_such_module").negative(x)
    """)
    result = pytester.runpytest_subprocess(*FLAGS)
    result.assert_outcomes(failed=1, skipped=2)
    result.stdout.fnmatch_lines(
        ["*i8: it declined 20 of 20 cases (too narrow)*", "SKIPPED*it needs AVX-1024*"]
    )


def test_an_inconclusive_report_has_not_passed():
    @tensorcheck.kernel("sin", dtypes=["f32"], values="finite", ulps=1e9)
    def zeros(x):
        return x * 0

    report = zeros(seed=1, cases=20)
    assert (report.passed, report.findings) == (False, [])
    assert "zeros would have passed" in report.kernels[0].reason


@pytest.mark.parametrize("error", [0, 1])
def test_a_kernel_that_tunes_itself_for_each_size_is_judged(error):
    tuned = set()

    @tensorcheck.kernel("negative", dtypes=["i32"], rank=(1, 1), max_elements=3)
    def tuning(x):
        if x.size not in tuned:
            time.sleep(0.3)
            tuned.add(x.size)
        return -x + error

    report = tuning(seed=1, cases=5, timeout=0.2)
    assert [finding.property for finding in report.findings] == ["accuracy"] * error


def test_a_file_that_cannot_be_imported_leaves_no_green_report():
    Path("kernels.py").write_text(AT_ONE_SIZE)
    words = ("run", "--backend", "kernels.py", "--cases=20", "--json=report.json")
    assert command(*words) == 0
    Path("kernels.py").write_text("import no_such_module")
    assert command(*words) == 2
    assert "no_such_module" in json.loads(Path("report.json").read_text())["errors"][0]
