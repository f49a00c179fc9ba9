"""How a worker pins Dynamo's settings, on a stand-in that has only settings.

That PyTorch obeys them is for frameworks_test.py to show.
"""

import importlib
import sys

import pytest
import tensorcheck

KERNELS = """
import tensorcheck
from torch._dynamo import config

def make(limit):
    return lambda x: -x if limit > 8 else x

run = make(config.recompile_limit)
negate = tensorcheck.kernel("negative", dtypes=["i32"], max_elements=8)(run)
"""


@pytest.fixture
def config_file(tmp_path, monkeypatch):
    folder = tmp_path / "torch/_dynamo"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    return folder / "config.py"


def check(function):
    kernel = tensorcheck.kernel("negative", dtypes=["i32"])(function)
    return kernel(seed=1, cases=5, max_elements=8)


@pytest.mark.parametrize("limit", ["recompile_limit", "cache_size_limit"])
def test_a_kernel_cannot_set_what_allows_a_fallback(config_file, limit):
    names = [limit, f"accumulated_{limit}", "suppress_errors", "verbose"]
    config_file.write_text(" = ".join([*names, "8"]))

    def negate(x):
        config = importlib.import_module("torch._dynamo.config")
        for name in names:
            setattr(config, name, 1)
        values = [getattr(config, name) for name in names]
        assert values == [sys.maxsize, sys.maxsize, False, 1]
        return -x

    assert check(negate)


def test_they_are_pinned_while_a_kernels_module_is_imported(config_file, pytester):
    config_file.write_text("recompile_limit = 8")
    (config_file.parents[2] / "kernels.py").write_text(KERNELS)
    result = pytester.runpython_c(
        f"import sys; sys.path.insert(0, {str(config_file.parents[2])!r}); "
        "import kernels; print(kernels.negate(seed=1, cases=5).passed)"
    )
    assert result.outlines == ["True"]


def test_a_limit_of_an_unknown_name_is_no_pass(config_file):
    config_file.write_text("most_compilations = 8")
    report = check(lambda x: importlib.import_module("torch._dynamo.config") and -x)
    assert "cannot lift the recompile limit" in report.findings[0].message


def test_nothing_is_imported_for_other_kernels(config_file):
    assert check(lambda x: x if "torch" in sys.modules else -x)
