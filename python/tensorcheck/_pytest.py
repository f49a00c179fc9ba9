"""The pytest plug-in. It uses only what pytest documents, from version 7.0 on."""

import dataclasses
import json
import os
import shlex
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pytest

from . import _contracts
from ._check import Check, Mistake
from ._engine import Error, NoDevice
from ._kernel import CONTRACT_KEYS
from ._ops import parameters_of
from ._progress import beside_pytest
from ._server import Settings
from ._session import DEFAULT_CORPUS, Session, sessions
from ._spellings import require_known

WARNING = "tensorcheck warning"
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
        "--tensorcheck-contract",
        metavar="JSON",
        help="keys that replace those of each test's contract",
    )
    add(
        "--tensorcheck-device",
        type=int,
        metavar="N",
        help="the GPU to use, which must then be there (default: 0, if there is one)",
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
        device_number=config.getoption("tensorcheck_device"),
        **{name: value for name, value in numbers.items() if value is not None},
    )


def _contract_keys(text: str) -> dict[str, Any]:
    try:
        keys = json.loads(text)
        if not isinstance(keys, dict):
            raise Error('it must be a JSON object, such as {"empty": false}')
        require_known("key", keys, CONTRACT_KEYS)
        _contracts.spelt_out(keys)
    except json.JSONDecodeError as error:
        message = f"--tensorcheck-contract: it is not JSON: {error}"
        raise pytest.UsageError(message) from None
    except Error as error:
        raise pytest.UsageError(f"--tensorcheck-contract: {error}") from None
    return keys


def pytest_configure(config: pytest.Config) -> None:
    settings = _settings(config, Settings(DEFAULT_CORPUS))
    # A test may change the current folder.
    also = list(map(os.path.abspath, settings.also_replay))
    text = config.getoption("tensorcheck_contract")
    session = Session(
        dataclasses.replace(
            settings, corpus=os.path.abspath(settings.corpus), also_replay=also
        ),
        {} if text is None else _contract_keys(text),
        "" if text is None else f"--tensorcheck-contract={shlex.quote(text)}",
        beside_pytest(is_xdist_worker=hasattr(config, "workerinput")),
        uuid.uuid4().hex,
    )
    sessions.append(session)
    config.add_cleanup(lambda: sessions.pop().progress.close())


def _parametrized(node: Any, function: Callable[..., Any]) -> list[str]:
    """Returns the function's parameters that a `parametrize` mark names."""
    named: list[str] = []
    for mark in node.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs.get("argnames", ())
        named += names.replace(",", " ").split() if isinstance(names, str) else names
    return [one.name for one in parameters_of(function) if one.name in named]


@pytest.hookimpl(hookwrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Iterator[None]:
    """pytest would give up the whole file over a parameter that a test does not take."""
    own = vars(metafunc.function) if hasattr(metafunc.function, "__dict__") else {}
    names = (
        _parametrized(metafunc.definition, own["function"])
        if "_tensorcheck" in own
        else []
    )
    lent = [name for name in names if name not in metafunc.fixturenames]
    metafunc.fixturenames.extend(lent)
    yield
    for name in lent:
        metafunc.fixturenames.remove(name)


def _to_run(check: Check | Mistake, request: pytest.FixtureRequest) -> Check:
    if isinstance(check, Mistake):
        raise Error(check.message)
    for name in _parametrized(request.node, check.function):
        if name not in request.fixturenames:
            raise Error(
                f"pytest cannot pass {name!r}: put it after a `*`, with no default. "
                "An attribute of the op gets its values from `attrs` instead"
            )
    keys = sessions[-1].contract_keys
    try:
        return check.with_keys(keys) if keys else check
    except Error as error:
        raise Error(f"with {sessions[-1].contract_flag}: {error}") from None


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
    if settings.device_number is not None:
        words.append(f"--tensorcheck-device={settings.device_number}")
    return f"{shlex.join(words)} {sessions[-1].contract_flag}".rstrip()


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """A test that passed may have left a dtype out, and its output is not shown."""
    skips = [
        text
        for report in terminalreporter.stats.get("passed", ())
        for key, text in report.user_properties
        if key == WARNING and ": skipped: " in text
    ]
    if skips:
        terminalreporter.section("left out by tensorcheck")
    for text in skips:
        terminalreporter.line(text)


@pytest.fixture
def _tensorcheck_runner(request: pytest.FixtureRequest) -> Callable[..., None]:
    config, node = request.config, request.node
    label = node.name.removeprefix(node.originalname)

    def run(
        check: Check | Mistake,
        defaults: Settings,
        bound: Sequence[Any],
        given: dict[str, Any],
    ) -> None:
        settings = _settings(config, defaults)
        command = _replay_command(node, settings)
        try:
            report = _to_run(check, request).run(settings, bound, given, label, command)
            if all(kernel.status == "skipped" for kernel in report.kernels):
                pytest.skip(report.kernels[0].reason or "")
            node.user_properties += [
                (WARNING, f"{kernel.name}: {warning}")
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
