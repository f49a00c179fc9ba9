"""What pytest shows while a check shrinks."""

import re
import subprocess

import pytest
from tensorcheck._progress import BACK, ERASE_BELOW, TO_THE_LINE_BELOW
from terminal import PYTEST, SLOW, on_a_terminal

STATUS = f"{re.escape(TO_THE_LINE_BELOW)}(.*?){re.escape(BACK)}"


@pytest.fixture(autouse=True)
def slow_tests(tmp_path):
    (tmp_path / "test_slow.py").write_text(SLOW)


@pytest.mark.parametrize(
    "flags", [("-k", "kernel", "--tensorcheck-jobs=2"), ("-k", "matches")]
)
def test_a_terminal_has_a_line_that_is_erased(flags):
    output = on_a_terminal(*flags)
    assert "shrinking" in re.findall(STATUS, output)[0]
    assert output.rpartition(BACK)[2].startswith(ERASE_BELOW)
    assert "1 failed" in output


@pytest.mark.parametrize("stderr", [subprocess.PIPE, subprocess.STDOUT])
def test_other_output_is_left_as_it_is(stderr):
    result = subprocess.run(
        [*PYTEST, "-k", "matches"],
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        check=False,
    )
    assert re.search(r"^test_slow.py F +\[100%\]$", result.stdout, re.MULTILINE)
    assert "\x1b" not in result.stdout and "so far" not in result.stdout
    if stderr == subprocess.PIPE:
        assert re.fullmatch(r"(tensorcheck: .* so far\n)+", result.stderr)
