"""The server's side.

It has imported a framework, which is slow, and never starts it, so it can fork.
A child of it imports a kernel's module, and serves that module's checks in a row.
"""

import contextlib
import gc
import importlib
import os
import pickle
import select
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from . import _engine
from ._environment import share_machine
from ._frameworks import framework_named
from ._ops import unpack_ops
from ._preloading import Preload
from ._server import Activity, Request

MOST_ACTIVITY_CHARACTERS = 400
# As long as a worker may take to start.
MOST_SECONDS_TO_IMPORT = 600


@dataclass(frozen=True)
class Order:
    """A request, with the surroundings of the process that made it."""

    message: bytes
    request: Any
    folder: str
    path: list[str]
    argv: list[str]

    @staticmethod
    def of(message: bytes) -> "Order":
        return Order(message, *pickle.loads(message))

    def enter(self) -> None:
        os.chdir(self.folder)
        sys.path[:], sys.argv[:] = self.path, self.argv

    @property
    def home(self) -> object:
        """Orders for which this is equal, and not None, import the same module."""
        if not isinstance(self.request, Request):
            return None
        return self.request.jobs[0].function.home, self.folder, self.path, self.argv

    def can_share_import_of(self, first: "Order") -> bool:
        return (
            self.home == first.home
            and self.request.run is not None
            and self.request.run == first.request.run
        )


class Service:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.unforkable: list[object] = []

    def run(self) -> None:
        order = self._receive()
        while True:
            order.enter()
            if order.home is None or order.home in self.unforkable:
                self._answer_in_child(order)
                order = self._receive()
            else:
                order = self._serve_module(order)

    def _receive(self) -> Order:
        try:
            return Order.of(self.connection.recv_bytes())
        except (EOFError, OSError):
            self._end()
            raise

    def _end(self) -> None:
        """Of the server, with all that it has forked."""
        os.killpg(0, signal.SIGKILL)

    def _in_child(self, body: Callable[[Connection], None]) -> tuple[list[bytes], int]:
        """Returns what the body has sent, and its process's status."""
        gc.freeze()  # Or the child's collector would visit, and so copy, all objects.
        ours, theirs = Pipe(duplex=False)
        if (child := os.fork()) == 0:
            status = 1
            try:
                body(theirs)
                status = 0
            finally:
                os._exit(status)
        theirs.close()
        watch = select.poll()
        watch.register(ours)
        watch.register(self.connection, select.POLLRDHUP)
        messages = []
        with ours, contextlib.suppress(EOFError):
            while True:
                # What the child has started may hold the pipe open after it.
                events = dict(watch.poll(1000))
                if self.connection.fileno() in events:
                    self._end()
                elif events:
                    messages.append(ours.recv_bytes())
                elif os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    break
        return messages, os.waitpid(child, 0)[1]

    def _answer_in_child(self, order: Order) -> None:
        def on_activity(line: str) -> None:
            # Forks call this too. A short message is one write, so theirs do not mix.
            self.connection.send(Activity(line[-MOST_ACTIVITY_CHARACTERS:]))

        def answer(_: Connection) -> None:
            try:
                importlib.invalidate_caches()
                self.connection.send(order.request.answer(on_activity))
            except _engine.Error as error:
                self.connection.send(error)
            except BaseException as error:  # noqa: BLE001
                self.connection.send(_engine.Error(f"the check failed: {error!r}"))

        if self._in_child(answer)[1] != 0:
            self._end()

    def _serve_module(self, first: Order) -> Order:
        """Returns the first order that is left to be answered."""

        def serve(parent: Connection) -> None:
            importlib.invalidate_caches()
            if isinstance(first.request.ops, bytes):
                unpack_ops(first.request.ops)  # The import may name them.
            signal.alarm(MOST_SECONDS_TO_IMPORT)
            preload = Preload(first.request.jobs[0].function.open)
            signal.alarm(0)
            if not preload.is_forkable:
                return
            parent.send_bytes(b"")
            order = first
            while order is first or (
                order.can_share_import_of(first) and preload.is_current()
            ):
                self._answer_in_child(order)
                order = self._receive()
            parent.send_bytes(order.message)

        messages, _ = self._in_child(serve)
        if not messages:
            self.unforkable.append(first.home)
            return first
        if len(messages) == 1:
            self._end()  # It was killed, perhaps in the middle of an answer.
        return Order.of(messages[1])


def serve(descriptor: int, modules: str) -> None:
    os.set_inheritable(descriptor, False)
    share_machine()
    framework, *others = modules.split()
    # A check will report it.
    with contextlib.suppress(_engine.Error):
        framework_named(framework)
    for name in others:
        importlib.import_module(name)
    Service(Connection(descriptor)).run()
