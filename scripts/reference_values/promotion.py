"""The float functions of integers, which give f32."""

from collections.abc import Iterator
from random import Random

from .dtypes import INTEGERS, limits
from .points import columns, distinct
from .real_functions import BINARY, UNARY, logaddexp
from .records import Record, Tensor, elementwise

KEEP_THEIR_DTYPE = ("abs", "negative", "sign", "square", "relu")
ROUNDINGS = ("floor", "ceil", "trunc", "round", "round_away")
# By way of a double, this would become a tie in f32.
ABOVE_A_TIE = 2**60 + 2**36 + 1


def records(rng: Random) -> Iterator[Record]:
    for op, function in UNARY.items():
        if op in KEEP_THEIR_DTYPE:
            continue
        dtype = "i64" if op in ROUNDINGS else rng.choice(INTEGERS)
        x = Tensor(dtype, distinct(dtype, [0, 1, -1, 7, ABOVE_A_TIE, *limits(dtype)]))
        yield elementwise(op, int if op in ROUNDINGS else function, x, dtype="f32")
    for dtype in ("i8", "u16", "i32", "i64", "u64"):
        least, greatest = limits(dtype)
        pairs = [(1, 3), (-7, 2), (0, 5), (least, -1), (greatest, 3), (ABOVE_A_TIE, 1)]
        operands = columns(dtype, pairs)
        for op in ("true_divide", "atan2", "hypot"):
            yield elementwise(op, BINARY[op], *operands, dtype="f32")
        yield elementwise("logaddexp", logaddexp, *operands, dtype="f32")
