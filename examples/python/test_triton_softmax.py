"""A Triton softmax. With no GPU it runs in Triton's interpreter."""

import os

import tensorcheck
import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    # Triton reads this as it is imported.
    os.environ["TRITON_INTERPRET"] = "1"

import triton
import triton.language as tl


@triton.jit
def softmax_rows(y, x, row_stride, column_stride, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    places = x + row * row_stride + columns * column_stride
    scores = tl.load(places, mask=inside, other=-float("inf")).to(tl.float32)
    weights = tl.exp(scores - tl.max(scores, axis=0))
    tl.store(y + row * width + columns, weights / tl.sum(weights, axis=0), mask=inside)


@tensorcheck.kernel(
    "softmax",
    dtypes=["f32", "f16"],
    framework="torch",
    device=DEVICE,
    rank=(2, 2),
    attrs={"axis": [-1]},
    # The interpreter takes its time over each row.
    dims={0: {"max": 8}, 1: {"max": 4096}},
    empty=False,
    layouts=["strided", "unaligned"],
    cases=200,
)
def test_softmax(x, *, out):
    rows, width = x.shape
    block = triton.next_power_of_2(width)
    softmax_rows[(rows,)](out, x, *x.stride(), width, BLOCK=block)
