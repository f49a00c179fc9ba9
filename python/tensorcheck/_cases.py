"""Case files, as arrays and as lines of Python."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _engine
from ._contracts import REAL_FLOATS
from ._frameworks import DTYPE_NAMES, NUMPY_DTYPES, Array, framework_named, host_view
from ._worker import Job

MOST_ELEMENTS_SPELT_OUT = 64
MAKERS = {
    "numpy": ("import numpy as np", "np.array"),
    "torch": ("import torch", "torch.tensor"),
    "jax": ("import jax.numpy as jnp", "jnp.array"),
    "tensorflow": ("import tensorflow as tf", "tf.constant"),
}


@dataclass(frozen=True)
class Case:
    op: str
    inputs: list[Array]
    attrs: dict[str, Any]
    outputs: list[Array]  # Still to be written, for a kernel that takes `out`.


def load(path: str | os.PathLike[str], framework: str = "numpy") -> Case:
    """Reads a case file. Its tensors are on the CPU, with their layouts."""
    op, inputs, attrs, outputs = _engine.read_case(os.fspath(path))
    wrap = framework_named(framework).wrap
    return Case(op, list(map(wrap, inputs)), attrs, list(map(wrap, outputs)))


def _can_spell(buffer: _engine.Buffer, framework: str) -> bool:
    array = host_view(buffer)
    return (
        array.size <= MOST_ELEMENTS_SPELT_OUT
        and (
            array.size == 0
            or array.strides == np.empty(array.shape, array.dtype).strides
        )
        and array.ctypes.data % 256 == 0
        and array.dtype.kind != "c"
        and not buffer.is_packed
        and not (buffer.dtype in REAL_FLOATS and array.itemsize == 1)
        and not (framework == "numpy" and buffer.dtype in ("bf16", "bool"))
        and not (framework == "jax" and NUMPY_DTYPES[buffer.dtype].itemsize == 8)
    )


def _spelt(buffer: _engine.Buffer, framework: str, on_cpu: bool) -> str:
    array = host_view(buffer)
    maker = MAKERS[framework][1]
    module = maker.partition(".")[0]
    values = re.sub(r"-?inf|nan", r'float("\g<0>")', repr(array.tolist()))
    device = ', device="cuda"' if framework == "torch" and not on_cpu else ""
    text = f"{maker}({values}, dtype={module}.{DTYPE_NAMES[buffer.dtype]}{device})"
    if array.size > 0:
        return text
    return f"{module}.zeros({array.shape}, dtype={module}.{DTYPE_NAMES[buffer.dtype]}{device})"


def lines_for_inputs(job: Job, path: str) -> tuple[list[str], list[str]]:
    """Returns Python that makes a case's inputs, and an expression for each."""
    _, inputs, _, outputs = _engine.read_case(path)
    on_cpu = '"device": "cuda"' not in job.contract
    if job.takes_out or not all(_can_spell(x, job.framework) for x in inputs):
        line = f"case = tensorcheck.load({os.path.abspath(path)!r}, {job.framework!r})"
        names = [
            f"case.inputs[{i}]{'' if on_cpu else '.cuda()'}" for i in range(len(inputs))
        ]
        return ["import tensorcheck", line], names
    operands, _ = _engine.operands(job.own_op, len(inputs), len(outputs))
    names = [name for name, _ in operands]
    lines = [
        f"{name} = {_spelt(x, job.framework, on_cpu)}" for name, x in zip(names, inputs)
    ]
    return [MAKERS[job.framework][0], *lines], names


def lines_to_paste(
    job: Job, path: str, callee: str, before: Sequence[str], keywords: Sequence[str]
) -> list[str]:
    """Returns Python that makes the call again, given its other arguments."""
    _, _, attrs, outputs = _engine.read_case(path)
    keywords = [*(f"{name}={attrs[name]!r}" for name in job.attrs), *keywords]
    lines, names = lines_for_inputs(job, path)
    if names[0].startswith("case."):
        names = [
            "*(x.cuda() for x in case.inputs)" if "cuda" in names[0] else "*case.inputs"
        ]
    if job.takes_out:
        out = ["None", "case.outputs[0]", "tuple(case.outputs)"][min(len(outputs), 2)]
        keywords.append(f"out={out}")
    function = f"gradient({job.order})" if job.order else "function"
    return [*lines, f"{callee}.{function}({', '.join([*before, *names, *keywords])})"]
