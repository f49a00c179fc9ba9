"""The pytest plug-in. It uses only what pytest documents, from version 7.0 on."""

import dataclasses
import os
import shlex
from collections.abc import Callable, Sequence
from typing import Any

import pytest

from ._check import Check
from ._compare.api import usual_settings
from ._engine import Error, NoDevice
from ._kernel import DEFAULT_CORPUS
from ._server import Settings

NUMBERS = {
    "seed": (int, "one seed gives one result (default: a new one)"),
    "cases": (int, "cases for each dtype (default: the test's own, or 1000)"),
    "max_elements": (int, "draw no larger tensor (default: each contract's limit)"),
    "large_time": (float, "seconds for large cases, for each dtype (default: 15)"),
    "jobs": (int, "dtypes that are checked at once (default: 1)"),
    "timeout": (float, "seconds that a call may take once it has set up (default: 10)"),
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


def pytest_configure(config: pytest.Config) -> None:
    settings = _settings(config, Settings(DEFAULT_CORPUS))
    # A test may change the current folder.
    also = list(map(os.path.abspath, settings.also_replay))
    usual_settings.append(
        dataclasses.replace(
            settings, corpus=os.path.abspath(settings.corpus), also_replay=also
        )
    )
    config.add_cleanup(lambda: usual_settings.__delitem__(-1))


def _replay_command(node: pytest.Function, settings: Settings) -> str:
    """To be run where pytest was."""
    config = node.config

    def path(text: str | os.PathLike[str]) -> str:
        return os.path.relpath(text, config.invocation_params.dir)

    # A node's id will not do: it has no usable path for a file outside the root.
    classes = [one.name for one in node.listchain() if isinstance(one, pytest.Class)]
    name = node.name
    # An older one may split the parameters' id there, so it gets all of them.
    if "::" in name and pytest.version_tuple < (8,):
        name = node.originalname
    words = ["pytest", "::".join([path(node.path), *classes, name])]
    # Even the default one, since pytest may choose another root for this command.
    words.append(f"--tensorcheck-corpus={path(settings.corpus)}")
    words += [f"--tensorcheck-also-replay={path(one)}" for one in settings.also_replay]
    if timeout := config.getoption("tensorcheck_timeout"):
        words.append(f"--tensorcheck-timeout={timeout}")
    return shlex.join(words)


@pytest.fixture
def _tensorcheck_runner(request: pytest.FixtureRequest) -> Callable[..., None]:
    config, node = request.config, request.node
    label = node.name.removeprefix(node.originalname)

    def run(
        check: Check, defaults: Settings, bound: Sequence[Any], given: dict[str, Any]
    ) -> None:
        settings = _settings(config, defaults)
        command = _replay_command(node, settings)
        try:
            report = check.run(settings, bound, given, label, command)
            if all(kernel.status == "skipped" for kernel in report.kernels):
                pytest.skip(report.kernels[0].reason or "")
            node.user_properties += [
                ("tensorcheck warning", f"{kernel.name}: {warning}")
                for kernel in report.kernels
                for warning in kernel.warnings
            ]
            passed, text = report.passed, report.text
        except NoDevice as reason:
            pytest.skip(str(reason))
        except Error as error:
            # Failing in here would print the error twice.
            passed, text = False, f"tensorcheck: {error}"
        if not passed:
            pytest.fail(text, pytrace=False)
        print(text)

    return run
