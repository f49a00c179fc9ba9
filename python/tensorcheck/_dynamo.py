"""Keeps torch.compile from falling back to eager code in a worker.

Drawn cases soon use up its recompilations, and a check would then pass on code
that was never compiled.
"""

import importlib.abc
import importlib.machinery
import sys
from collections.abc import Sequence
from types import FunctionType, ModuleType

from ._engine import Error

CONFIG = "torch._dynamo.config"
# A version of PyTorch has the old names, or both.
LIMITS = ("recompile_limit", "cache_size_limit")
PINNED = {
    **{name: sys.maxsize for name in LIMITS},
    **{f"accumulated_{name}": sys.maxsize for name in LIMITS},
    "suppress_errors": False,
}


def _constant(value: object) -> property:
    return property(lambda _: value, lambda _, ignored: None)


def _pin(config: ModuleType) -> None:
    if not any(hasattr(config, name) for name in LIMITS):
        raise Error(f"tensorcheck cannot lift the recompile limit in this {CONFIG}")
    # To assign them would hold only in this thread, and only until the user's
    # code or torch.compile(recompile_limit=...) assigned them again.
    constants = {
        name: _constant(value)
        for name, value in PINNED.items()
        if hasattr(config, name)
    }
    pinned = type(type(config).__name__, (type(config),), constants)
    object.__setattr__(config, "__class__", pinned)


class _PinningLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _pin(module)


class _ConfigFinder(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != CONFIG:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _PinningLoader(name, spec.origin)
        return spec


def forbid_eager_fallback() -> None:
    """Imports nothing, since Dynamo takes seconds and few kernels need it."""
    if CONFIG in sys.modules:
        _pin(sys.modules[CONFIG])
    else:
        sys.meta_path.insert(0, _ConfigFinder())


def is_compiled(value: object) -> bool:
    """Such a function refers to Dynamo's state, so a copy may not compile."""
    return (
        type(value) is FunctionType
        and hasattr(value, "_torchdynamo_orig_callable")
        and not getattr(value, "_torchdynamo_disable", False)
    )
