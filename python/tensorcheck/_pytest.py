"""The pytest plug-in."""

import dataclasses
import os
import shlex
from collections.abc import Callable, Sequence
from typing import Any

import pytest

from ._check import Check
from ._engine import Error, NoDevice
from ._kernel import DEFAULT_CORPUS
from ._server import Settings

NUMBERS = {
    "seed": (int, "one seed gives one result (default: a new one)"),
    "cases": (int, "cases for each dtype (default: the test's own, or 1000)"),
    "max_elements": (int, "draw no larger tensor (default: each contract's limit)"),
    "jobs": (int, "dtypes that are checked at once (default: 1)"),
    "timeout": (float, "seconds after which a call is a hang (default: 10)"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("tensorcheck").addoption
    for name, (kind, text) in NUMBERS.items():
        add(
            f"--tensorcheck-{name.replace('_', '-')}", type=kind, metavar="N", help=text
        )
    add(
        "--tensorcheck-corpus",
        metavar="DIR",
        help=f"where findings are saved and replayed (default: rootdir/{DEFAULT_CORPUS})",
    )
    add(
        "--tensorcheck-also-replay",
        metavar="DIR",
        action="append",
        default=[],
        help="another corpus to replay, which is never written to",
    )
    add(
        "--tensorcheck-keep-going",
        action="store_true",
        help="look for more faults in a kernel that has failed",
    )


def _settings(config: pytest.Config, defaults: Settings) -> Settings:
    def path(text: str | os.PathLike[str]) -> str:
        return os.path.relpath(config.invocation_params.dir / text)

    numbers = {name: config.getoption(f"tensorcheck_{name}") for name in NUMBERS}
    corpus = config.getoption("tensorcheck_corpus") or config.rootpath / DEFAULT_CORPUS
    return dataclasses.replace(
        defaults,
        corpus=path(corpus),
        also_replay=list(map(path, config.getoption("tensorcheck_also_replay"))),
        keep_going=config.getoption("tensorcheck_keep_going"),
        **{name: value for name, value in numbers.items() if value is not None},
    )


@pytest.fixture
def _tensorcheck_runner(request: pytest.FixtureRequest) -> Callable[..., None]:
    config, node = request.config, request.node
    label = node.name.removeprefix(node.originalname)
    words = ["pytest", str(config.cwd_relative_nodeid(node.nodeid))]
    if corpus := config.getoption("tensorcheck_corpus"):
        words.append(f"--tensorcheck-corpus={corpus}")

    def run(
        check: Check, defaults: Settings, bound: Sequence[Any], given: dict[str, Any]
    ) -> None:
        settings = _settings(config, defaults)
        try:
            report = check.run(settings, bound, given, label, shlex.join(words))
        except NoDevice as reason:
            pytest.skip(str(reason))
        except Error as error:
            raise pytest.fail.Exception(
                f"tensorcheck: {error}", pytrace=False
            ) from None
        if not report.passed:
            pytest.fail(report.text, pytrace=False)
        print(report.text)

    return run
