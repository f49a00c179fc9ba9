"""Shows findings again without tensorcheck's runner or oracle.

    python -m field_trial.confirm LIBRARY REPORT.json VERDICTS.json

Each saved case is copied into memory of our own, and given to the library in a new
process. Only the reading of the case file is tensorcheck's.
"""

import ctypes
import faulthandler
import importlib
import inspect
import json
import math
import mmap
import multiprocessing
import re
import signal
import sys
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import tensorcheck
from numpy.typing import NDArray

from . import references
from .library import Entry

Array = NDArray[Any]
# Whether the finding is confirmed, and what was seen.
Verdict = tuple[bool, str]

SECONDS = 60
MOST_BYTES = 2**30
ALIGNMENT = 256
# A result is wrong if its error is over twice the worst of so many plain computations,
# and over 2 ulps of the precision that they work in.
TRIALS, MARGIN, LEAST_ULPS = 16, 2, 2
ELEMENT = re.compile(
    r"(?P<name>\w+)(\[(?P<at>[\d, ]+)\])? = \S+, "
    r"but the exact result is (?P<exact>[^\s,;]+)"
)


class Placed:
    """A tensor with the strides of another, between two pages that trap."""

    def __init__(self, like: Array, fill: int, room: int) -> None:
        low, high = np.lib.array_utils.byte_bounds(like) if like.size else (0, 0)
        if high - low > MOST_BYTES:
            raise MemoryError("the case is too large to confirm")
        page, needed = mmap.PAGESIZE, high - low + 2 * room
        size = (needed + ALIGNMENT) // page * page + page
        memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
        for offset in 0, page + size:
            guard = ctypes.c_void_p(memory.ctypes.data + offset)
            if ctypes.CDLL(None).mprotect(guard, page, 0):
                raise OSError("mprotect failed")
        self.bytes, self.fill = memory[page:-page], fill
        self.bytes[:] = fill
        # It lies as near to the last page as its alignment and `room` allow.
        start = size - room - (high - low)
        start -= (start - low) % ALIGNMENT
        first = start + (like.ctypes.data - low if like.size else 0)
        self.array: Array = np.ndarray(
            like.shape, like.dtype, self.bytes.data, first, like.strides
        )

    def has_stray_write(self) -> bool:
        """This spoils the tensor."""
        blank = np.full(self.array.itemsize, self.fill, np.uint8)
        self.array[...] = blank.view(self.array.dtype)[0]
        return bool((self.bytes != self.fill).any())


@dataclass(frozen=True)
class Call:
    outputs: list[Array]
    damage: str | None


def to_framework(x: Array, framework: str) -> Any:
    if framework == "numpy":
        return x
    torch = importlib.import_module("torch")
    if x.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(x)


def from_framework(y: Any) -> Array:
    if str(y.dtype) == "torch.bfloat16":
        return np.asarray(y.float()).astype(ml_dtypes.bfloat16)
    return np.asarray(y).copy()


def call(entry: Entry, case: tensorcheck.Case, fill: int) -> Call:
    overread = entry.contract.get("overread", 0)
    inputs = [Placed(x, fill, overread) for x in case.inputs]
    for placed, x in zip(inputs, case.inputs):
        placed.array[...] = x
    outputs = [Placed(y, fill, mmap.PAGESIZE) for y in case.outputs]

    parameters = inspect.signature(entry.function).parameters
    takes_all = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    keywords = {k: v for k, v in case.attrs.items() if takes_all or k in parameters}
    out = tuple(y.array for y in outputs)
    if "out" in parameters:
        keywords["out"] = out[0] if len(out) == 1 else out
    arguments = (to_framework(x.array, entry.framework) for x in inputs)
    returned = entry.function(*arguments, **keywords)
    if "out" not in parameters:
        out = returned if isinstance(returned, tuple) else (returned,)
    results = [from_framework(y) for y in out]

    if any(y.has_stray_write() for y in outputs):
        return Call(results, "it writes outside its output")
    tensors = entry.contract.get("tensors", {}).values()
    if not any(one.get("destroyed") for one in tensors) and any(
        placed.array.tobytes() != x.tobytes() for placed, x in zip(inputs, case.inputs)
    ):
        return Call(results, "it changes an input")
    return Call(results, None)


def is_inexact(x: Array) -> bool:
    return x.dtype.kind not in "biu"


def evaluate(
    case: tensorcheck.Case, real: Any, noise: np.random.Generator | None = None
) -> list[Array]:
    """With `noise`, each input first moves by a rounding error of `real`."""

    def convert(x: Array) -> Array:
        if not is_inexact(x):
            return x
        if x.dtype.kind == "c":
            x = x.astype(np.result_type(real, np.complex64))
        else:
            x = x.astype(np.float64).astype(real)
        if noise is not None:
            steps = noise.integers(-1, 2, x.shape) * np.finfo(real).eps
            x = np.asarray(x * np.asarray(1 + steps, real))
        return x

    y = references.REFERENCES[case.op](*map(convert, case.inputs), **case.attrs)
    return [np.asarray(one) for one in (y if isinstance(y, tuple) else [y])]


def never_rounds(case: tensorcheck.Case, real: Any) -> bool:
    """Whether the op adds up products that `real` holds, however they are grouped."""
    if case.op not in references.SUMS_OF_PRODUCTS or any(
        x.dtype.kind == "c" or not np.isfinite(x).all() for x in case.inputs
    ):
        return False
    sizes = [abs(x.astype(np.float64)) for x in case.inputs]
    # Times this power of two, every term is a whole number.
    scale = math.prod(
        max((value.as_integer_ratio()[1] for value in np.unique(x)), default=1)
        for x in sizes
    )
    totals = evaluate(replace(case, inputs=sizes), np.longdouble)[0]
    most = 2 ** (np.finfo(real).nmant + 1)
    return scale <= most and bool(totals.max(initial=0) * scale <= most)


def tolerance(entry: Entry, case: tensorcheck.Case, exact: Array, output: int) -> Array:
    """How far off a plain kernel may be, before it rounds to the output's dtype."""
    if case.op in references.EXACT:
        return np.zeros(exact.shape)
    is_double = case.outputs[output].dtype in (np.float64, np.complex128)
    real = np.float64 if is_double else np.float32
    ulp = np.spacing(np.minimum(abs(exact), np.finfo(real).max / 1.5).astype(real))
    if "max_error" in entry.contract:
        return np.asarray(
            entry.contract["max_error"]["ulps"] * ulp.astype(np.longdouble)
        )
    if never_rounds(case, real):
        return np.zeros(exact.shape)
    allowed = np.asarray(LEAST_ULPS * ulp, np.longdouble)
    if case.op not in references.ONE_STEP:
        noise = np.random.default_rng(0)
        for trial in range(TRIALS):
            error = abs(evaluate(case, real, noise if trial else None)[output] - exact)
            # A plain computation that gives NaN excuses any result.
            allowed = np.maximum(allowed, MARGIN * np.nan_to_num(error, nan=np.inf))
    if case.op == "inv":
        # A stable method may lose n times the condition number, though LU seldom does.
        a_norm, y_norm = (abs(x).sum(-1).max(-1) for x in (case.inputs[0], exact))
        loss = exact.shape[-1] * a_norm * y_norm * np.finfo(real).eps
        allowed = np.maximum(allowed, np.max(loss * abs(exact).max((-2, -1))))
    if case.op in references.BY_NORM:
        return np.full(exact.shape, allowed.max())
    return np.asarray(allowed)


def is_wrong(got: Any, exact: Any, allowed: Any, dtype: Any, is_total: bool) -> bool:
    """A total error, as a library publishes it, includes the last rounding."""
    if np.dtype(dtype).kind == "c":
        real = np.finfo(dtype).dtype
        return any(
            is_wrong(part(got), part(exact), allowed, real, is_total)
            for part in (np.real, np.imag)
        )
    if not np.isfinite(exact):
        return not np.array_equal(np.float64(got), exact, equal_nan=True)
    ends = np.array([exact - allowed, exact, exact + allowed])
    low, nearest, high = ends.astype(np.float64).astype(dtype).astype(np.float64)
    if is_total:
        low, _, high = ends
    return not (low <= np.float64(got) <= high or np.float64(got) == nearest)


def judge_accuracy(
    entry: Entry, case: tensorcheck.Case, results: list[Array], message: str
) -> Verdict:
    """Judges the element that the finding names, and the result that it expects."""
    named = ELEMENT.match(message)
    if not named:
        return False, "the finding names no element"
    output = 1 if named["name"] == "y_imag" else 0
    at = tuple(map(int, named["at"].split(","))) if named["at"] else ()
    got, exact = results[output][at], evaluate(case, np.longdouble)[output]
    dtype = results[output].dtype
    seen = f"it gives {got}, and the reference {exact[at]!s}"
    if not is_inexact(results[output]):
        return bool(got != exact[at] == int(named["exact"])), seen

    allowed = tolerance(entry, case, exact, output)[at]
    seen += f" +/- {allowed:.2g}"
    number = complex(re.sub("i$", "j", named["exact"]))
    expected = dtype.type(number if dtype.kind == "c" else number.real)
    is_total = "max_error" in entry.contract
    if is_wrong(expected, exact[at], allowed, dtype, is_total):
        return False, f"{seen}, but tensorcheck expects {expected}"
    return is_wrong(got, exact[at], allowed, dtype, is_total), seen


def observe(entry: Entry, finding: dict[str, Any], pipe: Connection) -> Verdict:
    case, kind = tensorcheck.load(finding["file"]), finding["property"]
    # This also shows that the case has a result at all.
    shapes = [y.shape for y in evaluate(case, np.longdouble)]
    if shapes != [y.shape for y in case.outputs]:
        return False, f"the reference has the shapes {shapes}"
    pipe.send("calling")
    try:
        first, second = (call(entry, case, fill) for fill in (0xFF, 0x55))
    except (tensorcheck.Unsupported, MemoryError) as error:
        return False, repr(error)
    except Exception as error:  # noqa: BLE001
        # What it raises must be what tensorcheck saw, and no slip of ours.
        is_same = f"raised {type(error).__name__}" in finding["message"]
        return kind == "error" and is_same, f"it raises {error!r:.200}"
    pipe.send("returned")
    if (returned := [y.shape for y in first.outputs]) != shapes:
        return kind == "error", f"it returns the shapes {returned}, not {shapes}"
    if kind == "accuracy":
        return judge_accuracy(entry, case, first.outputs, finding["message"])
    if damage := first.damage or second.damage:
        return kind in ("memory", "crash"), damage
    if any(a.tobytes() != b.tobytes() for a, b in zip(first.outputs, second.outputs)):
        seen = "its result depends on what the memory held"
        return kind in ("memory", "determinism"), seen
    return False, "nothing goes wrong"


def confirm(entry: Entry, finding: dict[str, Any]) -> Verdict:
    def work() -> None:
        faulthandler.disable()
        with np.errstate(all="ignore"):
            writer.send(observe(entry, finding, writer))

    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=work)
    child.start()
    child.join(SECONDS)
    code, last = child.exitcode, None
    child.kill()
    while reader.poll():
        last = reader.recv()
    if isinstance(last, tuple):
        return last
    if last == "calling" and code is None:
        return finding["property"] == "hang", f"it has not returned in {SECONDS} s"
    if last == "calling" and code is not None and code < 0:
        seen = f"it is killed by {signal.Signals(-code).name}"
        return finding["property"] in ("crash", "memory"), seen
    return False, "the confirmation itself failed"


def main(library: str, report: str, verdicts: str) -> None:
    module = importlib.import_module(f"field_trial.kernels.{library}_kernels")
    result = {
        finding["file"]: confirm(module.library.entries[row["name"]], finding)
        for row in json.loads(Path(report).read_text())["kernels"]
        for finding in row["findings"]
    }
    Path(verdicts).write_text(json.dumps(result, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
