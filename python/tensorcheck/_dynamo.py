"""Keeps torch.compile from falling back to eager code in a worker.

Drawn cases soon use up its recompilations, and a check would then pass on code
that was never compiled.
"""

import functools
import sys
from types import FunctionType, ModuleType

from ._engine import Error
from ._import_hooks import when_imported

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


@functools.cache
def forbid_eager_fallback() -> None:
    """Imports nothing, since Dynamo takes seconds and few kernels need it."""
    when_imported(CONFIG, _pin)


def is_compiled(value: object) -> bool:
    """Such a function or module refers to Dynamo's state, so a copy may not compile."""
    module = getattr(sys.modules.get("torch.nn"), "Module", None)
    if module is not None and issubclass(type(value), module):
        own = vars(value)
        return "dynamo_ctx" in own or own.get("_compiled_call_impl") is not None
    return (
        type(value) is FunctionType
        and hasattr(value, "_torchdynamo_orig_callable")
        and not getattr(value, "_torchdynamo_disable", False)
    )
