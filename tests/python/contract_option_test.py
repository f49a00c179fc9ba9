"""From a failure to the contract that a kernel meets, and --tensorcheck-contract."""

import json
import re
import shlex

import numpy as np
import pytest
import tensorcheck

FLAGS = ("-p", "tensorcheck._pytest", "--tensorcheck-seed=1", "--tensorcheck-cases=60")
KERNELS = """
import numpy as np
import tensorcheck

def loses_nan(x):
    return np.where(np.isnan(x), np.float32(0), -x)

test_kernel = tensorcheck.kernel("negative", dtypes="f32", max_elements=16, values="any")(loses_nan)

def test_matches():
    x = np.ones(4, np.float32)
    tensorcheck.assert_matches(loses_nan, lambda x: -x, x, max_elements=16, values="any")
"""


def run_pytest(pytester, *flags):
    pytester.makepyfile(test_kernels=KERNELS)
    return pytester.runpytest_subprocess(*FLAGS, *flags)


def test_a_report_has_classes_and_a_contract_that_passes():
    def check(**keys):
        kernel = tensorcheck.kernel(
            "negative", dtypes=["f32", "f64"], max_elements=16, **keys
        )
        return kernel(lambda x: np.where(np.isnan(x), 0, -x))(seed=1, cases=60)

    report = check()
    assert [(one.input_class, one.same_as) for one in report.findings] == [
        ("non_finite", None),
        ("non_finite", 0),
    ]
    assert report.text.count(": to paste\n") == 1
    assert check(**report.kernels[0].passes_under)


def test_its_keys_replace_each_tests_own(pytester):
    flag = '--tensorcheck-contract={"values": "finite", "dtypes": "float32"}'
    run_pytest(pytester, flag).assert_outcomes(passed=2)


def test_a_replay_keeps_it(pytester):
    flag = "--tensorcheck-contract=" + json.dumps({"empty": False, "ulps": None})
    result = run_pytest(pytester, flag)
    result.assert_outcomes(failed=2)
    commands = set(re.findall(r"replay: +(.*)", result.stdout.str()))
    assert [shlex.split(command)[-1] for command in commands] == [flag] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("empty=False", "it is not JSON"),
        ("[]", "it must be a JSON object"),
        ('{"emty": false}', "unknown key 'emty'; did you mean 'empty'?"),
    ],
)
def test_a_bad_one_stops_pytest(pytester, text, message):
    result = run_pytest(pytester, f"--tensorcheck-contract={text}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str()


def test_a_value_that_does_not_fit_fails_the_tests(pytester):
    result = run_pytest(pytester, '--tensorcheck-contract={"values": "tame"}')
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["tensorcheck: with --tensorcheck-contract=*'tame'*"])
