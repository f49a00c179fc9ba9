"""The table of PyTorch's operations, which the other aten_ modules fill."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch

from .._frameworks import DTYPE_NAMES
from . import arithmetic, dtypes
from .arithmetic import Operand
from .formula import Value

Rule = TypeVar("Rule", bound=Callable[..., Any])

# By "name" or "name.overload". A rule gets the operation's own arguments, with a
# Value for each tensor.
RULES: dict[str, Callable[..., Any]] = {}
# These get the Formula first.
FACTORIES: dict[str, Callable[..., Any]] = {}
# These get a Cell for each tensor, to view or to write.
ON_CELLS: dict[str, Callable[..., Any]] = {}


def rule(
    *names: str, table: dict[str, Callable[..., Any]] = RULES
) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        table.update(dict.fromkeys(names, function))
        return function

    return register


def our_dtype(dtype: Any) -> str:
    name = str(dtype).removeprefix("torch.")
    if name not in dtypes.OUR_NAMES:
        raise NotImplementedError(f"a formula has no {name}")
    return dtypes.OUR_NAMES[name]


def torch_dtype(dtype: str) -> Any:
    return getattr(torch, DTYPE_NAMES[dtype])


def dtype_of_number(number: float) -> str:
    if isinstance(number, complex):
        raise NotImplementedError("a formula has no complex values")
    if isinstance(number, int):
        return "bool" if isinstance(number, bool) else "i64"
    return our_dtype(torch.get_default_dtype())


def _kind(dtype: str) -> int:
    return 2 if dtypes.is_float(dtype) else int(dtype != "bool")


def promoted(*operands: Operand | None) -> str:
    """A tensor of rank 0, and then a number, counts only if it is of a higher kind."""
    tiers: list[list[str]] = [[], [], []]
    for x in operands:
        if isinstance(x, Value):
            tiers[x.rank == 0].append(x.dtype)
        elif x is not None:
            tiers[2].append(dtype_of_number(x))
    result = None
    for tier in filter(None, tiers):
        own = tier[0]
        for other in set(tier) - {own}:
            own = our_dtype(torch.promote_types(torch_dtype(own), torch_dtype(other)))
        if result is None or _kind(own) > _kind(result):
            result = own
    assert result is not None
    return result


def floating(dtype: str) -> str:
    return dtype if dtypes.is_float(dtype) else dtype_of_number(0.0)


def as_float(x: Value, dtype: Any = None) -> Value:
    return arithmetic.cast(x, floating(x.dtype) if dtype is None else our_dtype(dtype))
