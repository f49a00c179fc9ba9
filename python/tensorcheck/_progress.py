"""Shows what a slow check is doing."""

import contextlib
import math
import os
import time

# Makes room below the cursor, saves its place, and goes to the start of that line.
TO_THE_LINE_BELOW = "\x1bD\x1b[A\x1b7\x1b[B\r"
BACK = "\x1b[K\x1b8"
ERASE_BELOW = "\x1b[J"
SECONDS_BETWEEN_LOGS = 10


class Progress:
    """It shows nothing."""

    def show(self, line: str) -> None:
        pass

    def clear(self) -> None:
        """The check has ended."""

    def close(self) -> None:
        pass


class _OnDescriptor(Progress):
    def __init__(self, descriptor: int) -> None:
        # pytest's capture will point the descriptor itself elsewhere.
        self.descriptor = os.dup(descriptor)

    def write(self, text: str) -> None:
        with contextlib.suppress(OSError):
            os.write(self.descriptor, text.encode(errors="replace"))

    def close(self) -> None:
        os.close(self.descriptor)


class _StatusLine(_OnDescriptor):
    """It lies below the line that pytest is writing, and leaves no trace."""

    is_shown = False

    def show(self, line: str) -> None:
        with contextlib.suppress(OSError):
            room = (os.get_terminal_size(self.descriptor).columns or 80) - 1
            # A line that wrapped could scroll the screen. Its end is what changes.
            line = line.encode("ascii", "replace").decode()
            text = line if len(line) <= room else f"...{line[len(line) - room + 3 :]}"
            self.is_shown = True
            self.write(TO_THE_LINE_BELOW + text + BACK)

    def clear(self) -> None:
        if self.is_shown:
            self.write(ERASE_BELOW)
        self.is_shown = False


class _Log(_OnDescriptor):
    last = -math.inf

    def show(self, line: str) -> None:
        if time.monotonic() - self.last >= SECONDS_BETWEEN_LOGS:
            self.last = time.monotonic()
            self.write(f"tensorcheck: {line}\n")


def beside_pytest(is_xdist_worker: bool) -> Progress:
    """Picks a place that keeps pytest's own output as it is. Nothing may be captured yet."""
    # A worker has only the stderr of the pytest that started it, and cannot tell
    # whether that pytest's output goes there too.
    screen = 2 if is_xdist_worker else 1
    with contextlib.suppress(OSError):
        if os.isatty(screen) and os.environ.get("TERM") != "dumb":
            return _StatusLine(screen)
        if not is_xdist_worker and not os.path.sameopenfile(1, 2):
            return _Log(2)
    return Progress()
