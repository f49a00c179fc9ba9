"""Sends checks to the server, the process that they are forked from.

One serves all the checks that a user's process makes with one framework.
"""

import atexit
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from . import _engine
from ._ops import unpack_ops
from ._progress import Progress
from ._worker import Job

# If the user has these, each worker would import them again, with the test's module.
SLOW_IMPORTS = ("pytest", "torch._dynamo")
START = (
    "import sys; sys.path[:] = sys.argv[3:]; "
    "from tensorcheck._serving import serve; serve(int(sys.argv[1]), sys.argv[2])"
)


@dataclass(frozen=True)
class Settings:
    """The engine reads these. None is its default."""

    corpus: str
    also_replay: Sequence[str] = ()
    seed: int | None = None
    cases: int | None = None
    max_elements: int | None = None
    large_time: float | None = None
    shrink_time: float | None = None
    jobs: int | None = None
    timeout: float | None = None
    keep_going: bool = False
    device_number: int | None = None


@dataclass(frozen=True)
class Activity:
    """A line on what a check is doing. Any number may come before its answer."""

    line: str


@dataclass(frozen=True)
class Request:
    backend: str
    jobs: list[Job]
    ops: bytes | Sequence[Any]
    settings: Settings
    replay_command: str
    neighbours: list[str]  # The other tests and files that may have kernels.
    run: str | None  # Checks may share an import only within one.

    @property
    def framework(self) -> str:
        return self.jobs[0].framework

    def answer(self, on_activity: Callable[[str], None]) -> tuple[str, str, bool]:
        """Returns the report as JSON and as text, and whether the check had errors."""
        unpack_ops(self.ops)
        entries = [job.entry() for job in self.jobs]
        return _engine.run(
            self.backend,
            entries,
            self.settings,
            self.replay_command,
            self.neighbours,
            on_activity,
        )


class Server:
    def __init__(self, framework: str) -> None:
        self.environment = _environment()
        self.owner = os.getpid()
        ours, theirs = socket.socketpair()
        modules = " ".join([framework, *filter(sys.modules.get, SLOW_IMPORTS)])
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-uc", START, str(theirs.fileno()), modules, *_path()],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.connection = Connection(ours.detach())

    def is_usable(self) -> bool:
        # Frameworks read the environment as they are imported.
        return (
            self.owner == os.getpid()
            and self.process.poll() is None
            and self.environment == _environment()
        )

    def stop(self) -> None:
        self.connection.close()
        if self.owner == os.getpid() and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def _path() -> list[str]:
    return [os.path.abspath(folder) for folder in sys.path]


def _environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k != "PYTEST_CURRENT_TEST"}


_servers: dict[str, Server] = {}
_lock = threading.Lock()


@atexit.register
def _stop_all() -> None:
    while _servers:
        _servers.popitem()[1].stop()


def _server_for(framework: str) -> Server:
    if framework in _servers and not _servers[framework].is_usable():
        _servers.pop(framework).stop()
    if framework not in _servers:
        _servers[framework] = Server(framework)
    return _servers[framework]


def start(framework: str) -> None:
    """So that its import goes on beside other work."""
    with _lock:
        _server_for(framework)


def submit(
    request: Any,
    progress: Progress,
    meanwhile: Callable[[Connection], None] | None = None,
) -> Any:
    """Returns request.answer(on_activity), which a new child of the server calls."""
    framework = request.framework
    with _lock:
        connection = _server_for(framework).connection
        try:
            connection.send((request, os.getcwd(), _path(), sys.argv))
            while True:
                if meanwhile is not None:
                    meanwhile(connection)
                answer = connection.recv()
                if not isinstance(answer, Activity):
                    break
                progress.show(answer.line)
        except BaseException as error:
            _servers.pop(framework).stop()
            if isinstance(error, (EOFError, OSError)):
                raise _engine.Error("the process that ran the check died") from error
            raise
        finally:
            progress.clear()
    if isinstance(answer, _engine.Error):
        raise answer
    return answer
