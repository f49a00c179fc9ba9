"""Which GPU a check uses."""

import re

from . import _engine
from ._engine import Error


def gpu_number(device: object) -> int | None:
    """Of "cpu", "cuda" or "cuda:N". It is None for the CPU."""
    match = re.fullmatch(r"cpu|cuda(?::([0-9]{1,4}))?", str(device))
    if match is None:
        raise Error(f"device must be 'cpu', 'cuda' or 'cuda:N', but is {device!r:.80}")
    if match[0] == "cpu":
        return None
    return int(match[1]) if match[1] else _engine.named_device() or 0


def gpu_name(number: int | None) -> str:
    """Of the GPU that a check with that `device_number` uses."""
    number = _engine.named_device() if number is None else number
    return f"cuda:{number}" if number else "cuda"
