"""What the files in kernels/ declare their kernels with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import tensorcheck

Function = Callable[..., Any]


@dataclass(frozen=True)
class Entry:
    function: Function
    framework: str
    contract: dict[str, Any]


class Library:
    """Puts each kernel among a file's globals, where the command line looks."""

    def __init__(
        self, name: str, scope: dict[str, Any], framework: Any = "numpy", **usual: Any
    ) -> None:
        self.name, self.scope, self.framework = name, scope, framework
        self.usual = {"dtypes": ["f32"], **usual}
        self.entries: dict[str, Entry] = {}

    def add(self, name: str, op: str, function: Function, **keys: Any) -> None:
        name, contract = f"{self.name}.{name}", self.usual | keys
        if name in self.entries:
            raise ValueError(f"there are two kernels named {name}")
        self.entries[name] = Entry(function, self.framework, contract)
        self.scope[name] = tensorcheck.kernel(
            op, name=name, framework=self.framework, **contract
        )(function)

    def kernel(self, op: str, **keys: Any) -> Callable[[Function], Function]:
        """A decorator for `add`, which names the kernel after the function."""

        def decorate(function: Function) -> Function:
            self.add(function.__name__.rstrip("_"), op, function, **keys)
            return function

        return decorate


def even_pads(begin: tuple[int, ...], end: tuple[int, ...]) -> tuple[int, ...]:
    """For an interface with one pad for each axis, which no contract can express."""
    if begin != end:
        raise tensorcheck.Unsupported
    return begin
