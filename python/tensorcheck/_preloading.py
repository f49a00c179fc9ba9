"""Imports a user's module once, in a process that workers are then forked from.

That is as good as an import in each worker only if the import leaves nothing
but memory behind, and only while the files that it read stay as they were.
"""

import contextlib
import os
import random
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._dynamo import forbid_eager_fallback
from ._triton import patch_interpreter

OWN = Path("/proc/self")
# The audit events of starting a program.
STARTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty")
Stamp = tuple[int, int, int] | None


def prepare_for_import() -> None:
    """For any framework, and before the user's module can compile or patch anything."""
    forbid_eager_fallback()
    patch_interpreter()


def _mappings() -> list[list[str]]:
    text = (OWN / "maps").read_text(errors="surrogateescape")
    return [line.split(maxsplit=5) for line in text.splitlines()]


def _shared_state() -> set[str]:
    """Returns what forks of this process would share, or would lose."""
    # A library that can be forked, as OpenBLAS can, stops its threads for this.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if (child := os.fork()) == 0:
            os._exit(0)
    os.waitpid(child, 0)
    state = {f"thread {task.name}" for task in (OWN / "task").iterdir()}
    state |= {f"memory {row[0]}" for row in _mappings() if row[1] in ("rw-s", "rwxs")}
    state.add(f"folder {os.getcwd()}")  # A supervisor needs the old one.
    for link in (OWN / "fd").iterdir():
        with contextlib.suppress(OSError):  # One is the listing's own.
            state.add(f"file {link.name} {os.readlink(link)}")
    with contextlib.suppress(ChildProcessError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        state.add("children")
    return state


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


class Preload:
    """Runs `load` in this process, which is spoilt for forking unless `is_forkable`."""

    def __init__(self, load: Callable[[], object]) -> None:
        self._stamps: dict[str, Stamp] = {}
        self._has_run_program = False
        self._is_loading = True
        before = _shared_state()
        modules = set(sys.modules)
        unseeded = random.getstate()
        sys.addaudithook(self._note_event)
        try:
            prepare_for_import()
            load()
            self.is_forkable = True
        except BaseException:  # noqa: BLE001
            self.is_forkable = False  # A worker will meet it again, and report it.
        self._is_loading = False
        self.is_forkable &= _shared_state() <= before
        # Python seeds `random` anew in every fork.
        if (seeded := random.getstate()) != unseeded:
            os.register_at_fork(after_in_child=lambda: random.setstate(seeded))
        # A module may have come from its cached bytecode.
        specs = [
            getattr(sys.modules[name], "__spec__", None)
            for name in set(sys.modules) - modules
        ]
        paths = {getattr(spec, "origin", None) for spec in specs}
        paths |= {row[-1] for row in _mappings() if "x" in row[1]}
        self._stamps |= {path: _stamp(path) for path in paths if isinstance(path, str)}

    def _note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_loading:
            return
        self._has_run_program |= event in STARTS
        if event != "open" or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        is_read = arguments[2] & os.O_ACCMODE == os.O_RDONLY
        if (
            is_read
            and not path.startswith(("/proc/", "/sys/", "/dev/"))
            and not path.endswith(".pyc")
        ):
            self._stamps[path] = _stamp(path)

    def is_current(self) -> bool:
        # What a program such as a compiler has read is not known.
        return not self._has_run_program and all(
            _stamp(path) == stamp for path, stamp in self._stamps.items()
        )
