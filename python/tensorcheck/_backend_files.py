"""Python files on the command line: as a back end, or to define ops."""

import contextlib
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from . import _contracts, _engine
from ._check import Check, Mistake
from ._engine import Error
from ._frameworks import framework_named
from ._ops import mistakes, name_of, pack_ops
from ._preloading import Preload
from ._shipping import import_file
from ._worker import Job


@dataclass(frozen=True)
class Unusable:
    """A kernel that cannot be checked. It keeps its row, which makes a run an error."""

    name: str
    op: str
    contract: str
    message: str

    def entry(self) -> "_engine._Entry":
        return self.name, self.op, self.contract, self._open

    def _open(self) -> NoReturn:
        raise Error(self.message)


def _unusable(name: str, message: str, arguments: Mapping[str, Any]) -> Unusable:
    # A filter may leave its row out.
    print(f"warning: {name} cannot be checked: {message}", file=sys.stderr)
    # The engine needs some op and contract. Its own are best, for --op and --dtype.
    for op in (arguments.get("op", ""), "copy"):
        for dtypes in (arguments.get("dtypes"), "f32"):
            with contextlib.suppress(Error):
                keys = _contracts.spelt_out({"dtypes": dtypes})
                contract = _contracts.checked_json(name_of(op), keys)
                return Unusable(name, name_of(op), contract, message)
    raise Error(message)


def _jobs_of(check: Check | Mistake) -> list[Job] | list[Unusable]:
    name = check.origin.name
    if isinstance(check, Mistake):
        return [_unusable(name, check.message, check.arguments)]
    if check.parameters:
        print(f"warning: only pytest can run {name}", file=sys.stderr)
        return []
    try:
        framework_named(check.framework)
        return check.jobs((), {}, "")
    except Error as error:
        return [_unusable(name, str(error), {**check.keys, "op": check.op})]


def _globals_of(file: str) -> list[object]:
    try:
        return list(vars(import_file(Path(file).stem, os.path.abspath(file))).values())
    except Exception as error:  # noqa: BLE001
        raise Error(f"{file}: {type(error).__name__}: {error}") from None


def preload(backend: str) -> bool:
    """Imports it. Returns whether workers may be forked from this process."""
    return Preload(lambda: _globals_of(backend)).is_forkable


def read(
    backend: str | None, libraries: list[str]
) -> tuple[list[Job | Unusable], bytes, bool]:
    """Returns the back end's kernels, the ops of all the files, and `preload`'s answer."""
    for file in libraries:
        _globals_of(file)
        for mistake in mistakes():
            raise Error(f"{file}: {mistake}")
    is_forkable = backend is not None and preload(backend)
    jobs: dict[str, Job | Unusable] = {}
    for value in _globals_of(backend) if backend else ():
        if check := getattr(value, "__dict__", {}).get("_tensorcheck"):
            jobs |= {job.name: job for job in _jobs_of(check)}
    for mistake in mistakes():
        print(f"warning: {mistake}", file=sys.stderr)
    if backend and not jobs:
        raise Error(f"{backend}: it has no @tensorcheck.kernel to run")
    return list(jobs.values()), pack_ops(), is_forkable
