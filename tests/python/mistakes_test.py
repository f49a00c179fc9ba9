"""A wrong decorator fails its own test, and stops no other."""

import json
import sys

import pytest
import tensorcheck

KERNELS = """
import pytest
import tensorcheck

@tensorcheck.kernel("negative", dtypes=["i32"], max_element=8)
def test_keyword(x):
    return -x

@tensorcheck.kernel("sofmax", dtypes=["f32"])
def test_op(x, *, axis):
    return x

@tensorcheck.kernel("negative")
def test_no_dtypes(x):
    return -x

@tensorcheck.kernel
def test_bare(x):
    return -x

@tensorcheck.op(inputs={"x": "n"}, output={"y": "n"})
def twice(x):
    return x + x

@tensorcheck.kernel(twice, dtypes=["f32"])
def test_own_op(x):
    return x + x

@tensorcheck.kernel("negative", dtypes=["i32"], max_elements=8)
def test_right(x):
    return -x
"""
ONLY_FOR_PYTEST = """
@pytest.mark.parametrize("sign", [1, pytest.param(2, marks=pytest.mark.skip)])
class TestParameters:
    @tensorcheck.kernel("argmx", dtypes=["i32"])
    def test_of_a_mistake(self, x, *, axis, sign, tmp_path):
        return x

    @tensorcheck.kernel("negative", dtypes=["i32"])
    def test_by_position(self, x, sign):
        return -x
"""
MESSAGES = {
    "test_keyword": "unknown keyword 'max_element'; did you mean 'max_elements'?",
    "test_op": "unknown op 'sofmax'; the nearest is 'softmax'",
    "test_no_dtypes": "missing a required",
    "test_bare": "it needs arguments",
    "test_own_op": "unknown keyword 'output'; did you mean 'outputs'?",
}


def test_each_fails_its_own_test(pytester):
    pytester.makepyfile(test_kernels=KERNELS + ONLY_FOR_PYTEST)
    result = pytester.runpytest_subprocess(
        "-p", "tensorcheck._pytest", "--tensorcheck-seed=1", "--tensorcheck-cases=20"
    )
    result.assert_outcomes(passed=1, failed=7, skipped=2)
    messages = MESSAGES | {
        "test_of_a_mistake[[]1]": "unknown op 'argmx'",
        "test_by_position[[]1]": "pytest cannot pass 'sign': put it after a",
    }
    for name, message in messages.items():
        lines = [f"_*{name} _*", f"tensorcheck: *{message}*"]
        result.stdout.fnmatch_lines(lines, consecutive=True)


def test_a_call_raises_the_error():
    negate = tensorcheck.kernel("negative", dtypes=["f32"], cases=0)(lambda x: -x)
    assert negate.function(1) == -1
    for call in (negate, lambda: negate.gradient(1)):
        with pytest.raises(tensorcheck.Error, match="cases must be"):
            call()


def test_a_wrong_op_is_an_error_wherever_it_is_used():
    define = tensorcheck.op(inputs={"x": "n"}, outputs={"y": "n"}, name="again")
    define(lambda x: -x)
    earlier = tensorcheck.kernel("again", dtypes=["f32"], max_elements=8)(lambda x: -x)
    wrong = tensorcheck.op(inputs={"x": 3}, name="again")(lambda x: x)
    outer = tensorcheck.op(inputs={"x": "n"}, outputs={"y": "n"}, name="outer")
    for op in (wrong, "again", "again.vjp", outer(lambda x: wrong(x))):
        with pytest.raises(tensorcheck.Error, match="again is not defined.*its dims"):
            tensorcheck.kernel(op, dtypes=["f32"])(lambda x: -x)(seed=1, cases=5)
    assert earlier(seed=1, cases=5)


def command(pytester, *words):
    pytester.makepyfile(kernels=KERNELS)
    return pytester.run(sys.executable, "-m", "tensorcheck", *words)


def test_a_back_end_runs_its_other_kernels_and_is_an_error(pytester):
    words = ("run", "--backend=kernels.py", "--seed=1", "--cases=20")
    result = command(pytester, *words, "--json=report.json")
    assert result.ret == 2
    report = json.loads((pytester.path / "report.json").read_text())
    rows = {row["name"].partition(".")[2]: row for row in report["kernels"]}
    assert rows.pop("test_right")["status"] == "passed"
    assert rows.keys() == MESSAGES.keys()
    for name, message in MESSAGES.items():
        assert rows[name]["status"] == "inconclusive"
        assert message in rows[name]["reason"]

    result = command(pytester, *words, "--kernel=*right")
    assert result.ret == 0
    result.stderr.fnmatch_lines(["warning: kernels.test_op cannot be checked: *"])


def test_a_file_of_ops_must_define_them_all(pytester):
    result = command(pytester, "sample", "--define=kernels.py", "--op=exp")
    assert result.ret == 2
    result.stderr.fnmatch_lines(["error: kernels.py: the op twice is not defined: *"])
