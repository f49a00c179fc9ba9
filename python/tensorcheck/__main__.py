"""The command line. Here a Python file may be a back end, or define ops."""

import multiprocessing
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from . import _backend_files, _engine
from ._compare import command
from ._environment import share_machine
from ._ops import unpack_ops

NO_PRELOAD = "TENSORCHECK_NO_PRELOAD"


def _split(words: list[str]) -> tuple[list[str], str | None, list[str]]:
    """Returns the engine's words, a Python back end, and Python files of ops."""
    kept: list[str] = []
    backend, libraries = None, []
    for word in words:
        flag, _, value = word.partition("=")
        if kept[-1:] in (["--backend"], ["--define"]):
            flag, value = kept[-1], word
        if value.endswith(".py") and flag == "--define":
            libraries.append(value)
            if value == word:
                kept.pop()
            continue
        if value.endswith(".py") and flag == "--backend":
            backend = value
        kept.append(word)
    return kept, backend, libraries


def _preload(backend: str) -> None:
    """Spares each worker the import. If it now goes otherwise, this starts again."""
    environment = {**os.environ, NO_PRELOAD: "1"}
    folder = os.getcwd()
    if not _backend_files.preload(backend):
        os.chdir(folder)
        os.execve(sys.executable, sys.orig_argv, environment)


def main() -> int:
    if sys.argv[1:2] == ["compare"]:
        return command.main(sys.argv[2:])
    words, backend, libraries = _split(sys.argv[1:])
    if not backend and not libraries:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(
            Path(__file__).with_name("bin") / "tensorcheck", ["tensorcheck", *words]
        )
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    share_machine()
    words.insert(0, "tensorcheck")
    _engine.void_reports(words, "the run did not finish")
    for file in filter(None, [*libraries, backend]):
        sys.path.insert(0, os.path.dirname(os.path.abspath(file)))
    try:
        # Importing them may start a framework, and this process is to fork.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            reading = pool.submit(_backend_files.read, backend, libraries)
            jobs, ops, is_forkable = reading.result()
        unpack_ops(ops)
        if backend and is_forkable and NO_PRELOAD not in os.environ:
            _preload(backend)
            unpack_ops(ops)
        entries = [job.entry() for job in jobs]
    except (_engine.Error, RuntimeError) as error:
        print(f"error: {error}", file=sys.stderr)
        _engine.void_reports(words, ascii(str(error))[1:-1])
        return 2
    return _engine.command(words, Path(backend or "").stem, entries)


if __name__ == "__main__":
    sys.exit(main())
