"""Elementwise ops on integers and booleans, in Python's unbounded integers."""

import operator
from collections.abc import Iterator
from random import Random

from .dtypes import INTEGERS, limits, width
from .points import columns, distinct, grid
from .real_functions import COMPARISONS, Function
from .records import Record, Tensor, elementwise


def sign(x: int) -> int:
    return (x > 0) - (x < 0)


def truncated_quotient(a: int, b: int) -> int:
    return sign(a * b) * (abs(a) // abs(b))


UNARY: dict[str, Function] = {
    "abs": abs,
    "negative": operator.neg,
    "sign": sign,
    "square": lambda x: x * x,
    "relu": lambda x: max(x, 0),
    "bitwise_not": operator.invert,
}
BITWISE: dict[str, Function] = {
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
}
BINARY: dict[str, Function] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "pow": lambda a, b: pow(a, b, 2**64),
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "fmod": lambda a, b: sign(a) * (abs(a) % abs(b)),
    "maximum": max,
    "minimum": min,
    "left_shift": operator.lshift,
    "right_shift": operator.rshift,
    **BITWISE,
    "quotient": truncated_quotient,
    "truncate_divide": truncated_quotient,
    "mixed_mod": operator.mod,
}
LOGICAL: dict[str, Function] = {
    "logical_and": operator.and_,
    "logical_or": operator.or_,
    "logical_xor": operator.ne,
    "maximum": max,
    "minimum": min,
}
DIVISIONS = (
    "floor_divide",
    "remainder",
    "fmod",
    "quotient",
    "truncate_divide",
    "mixed_mod",
)


def operands(rng: Random, op: str, dtype: str) -> list[Tensor]:
    least, greatest = limits(dtype)
    last_bit = width(dtype) - 1
    a, b = rng.randint(least, greatest), rng.randint(1, greatest)
    match op:
        case "pow":
            pairs = [(0, 0), (0, 3), (-1, greatest), (-3, 3), (2, last_bit)]
            pairs += [(2, last_bit + 1), (3, 39), (a | 1, b)]
        case _ if op in DIVISIONS:
            pairs = [(7, 2), (-7, 2), (7, -2), (-7, -2), (-6, 3), (least, 3)]
            pairs += [(greatest, -1), (greatest - 1, greatest), (a, 10)]
        case "left_shift" | "right_shift":
            pairs = [
                (1, last_bit),
                (-1, last_bit),
                (-7, 1),
                (greatest, 1),
                (5, 0),
                (a, 3),
            ]
        case _ if op in COMPARISONS:
            pairs = [(greatest, greatest - 1), (least, greatest), (-1, 1), (3, 3)]
        case _:
            pairs = [
                (greatest, 1),
                (least, 1),
                (least, -1),
                (greatest, greatest),
                (a, b),
            ]
    return columns(dtype, pairs)


def records(rng: Random) -> Iterator[Record]:
    for dtype in INTEGERS:
        least, greatest = limits(dtype)
        x = Tensor(dtype, distinct(dtype, [0, 1, -3, least, greatest, greatest // 3]))
        for op, function in UNARY.items():
            yield elementwise(op, function, x)
        for op, function in BINARY.items():
            yield elementwise(op, function, *operands(rng, op, dtype))
        for op, compare in COMPARISONS.items():
            yield elementwise(op, compare, *operands(rng, op, dtype), dtype="bool")
        low, high = Tensor(dtype, [[1], [greatest]]), Tensor(dtype, greatest - 1)
        yield elementwise("clip", lambda v, lo, hi: min(max(v, lo), hi), x, low, high)
    truth_table = grid("bool", [False, True], [False, True])
    for op, function in {**BITWISE, **COMPARISONS, **LOGICAL}.items():
        yield elementwise(op, function, *truth_table)
    for op in ("bitwise_not", "logical_not"):
        yield elementwise(op, operator.not_, truth_table[1])
