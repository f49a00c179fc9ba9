"""Traces for the processes of a check, in the user's own.

That process has the reference, and no kernel can tamper with it there.
"""

import functools
import os
import socket
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Client, Connection, wait
from typing import Any

from .. import _engine


class Service:
    def __init__(self, answer: Callable[[Any], Any]) -> None:
        self._answer = functools.lru_cache(maxsize=1024)(answer)
        self._folder = tempfile.TemporaryDirectory(prefix="tensorcheck-")
        self.address = os.path.join(self._folder.name, "tracer")
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.address)
        self._listener.listen()
        self._clients: list[Any] = []

    def close(self) -> None:
        for one in (*self._clients, self._listener):
            one.close()
        self._folder.cleanup()

    def serve_until(self, connection: Connection) -> None:
        """Returns once that has something to read."""
        while connection not in (
            ready := wait([connection, self._listener, *self._clients])
        ):
            for one in ready:
                if one is self._listener:
                    self._clients.append(
                        Connection(self._listener.accept()[0].detach())
                    )
                else:
                    self._serve(one)

    def _serve(self, client: Any) -> None:
        try:
            client.send(self._answer(client.recv()))
        except (EOFError, OSError):
            self._clients.remove(client)
            client.close()


@functools.cache
def _connection(address: str, process: int) -> Any:
    return Client(address)


@dataclass(frozen=True)
class Definition:
    """An op whose formulas come from a Service."""

    description: str
    examples: list[tuple[str, tuple[int, ...], bytes, list[int]]]
    address: str

    def _ask(self, form: Any) -> Any:
        connection = _connection(self.address, os.getpid())
        connection.send(form)
        return connection.recv()

    def _register(self) -> None:
        _engine.define_traced(self.description, self.examples, self._ask)
