"""Case files, as arrays and as lines of Python."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _engine
from ._contracts import REAL_FLOATS
from ._devices import gpu_name, gpu_number
from ._engine import Error
from ._frameworks import DTYPE_NAMES, NUMPY_DTYPES, Array, framework_named, host_view
from ._server import Settings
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


def load(
    path: str | os.PathLike[str], framework: str = "numpy", device: str = "cpu"
) -> Case:
    """Reads a case file. Its tensors have their layouts, on "cpu", "cuda" or "cuda:N"."""
    gpu = gpu_number(device)
    if gpu is not None and framework == "numpy":
        raise Error("numpy has no arrays on a GPU")
    op, inputs, attrs, outputs = _engine.read_case(os.fspath(path), gpu)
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


def _spelt(buffer: _engine.Buffer, framework: str, gpu: str | None) -> str:
    array = host_view(buffer)
    maker = MAKERS[framework][1]
    module = maker.partition(".")[0]
    values = re.sub(r"-?inf|nan", r'float("\g<0>")', repr(array.tolist()))
    device = f', device="{gpu}"' if gpu else ""
    text = f"{maker}({values}, dtype={module}.{DTYPE_NAMES[buffer.dtype]}{device})"
    if array.size > 0:
        return text
    return f"{module}.zeros({array.shape}, dtype={module}.{DTYPE_NAMES[buffer.dtype]}{device})"


def lines_for_inputs(
    job: Job, path: str, settings: Settings
) -> tuple[list[str], list[str]]:
    """Returns Python that makes a case's inputs, and an expression for each."""
    _, inputs, _, outputs = _engine.read_case(path)
    is_on_gpu = json.loads(job.contract).get("device") == "cuda"
    gpu = gpu_name(settings.device_number) if is_on_gpu else None
    # A copy to a GPU would lose a layout. And a framework's current GPU is 0.
    if (
        job.takes_out
        or (gpu and (job.framework, gpu) != ("torch", "cuda"))
        or not all(_can_spell(x, job.framework) for x in inputs)
    ):
        words = [os.path.abspath(path), job.framework, *filter(None, [gpu])]
        line = f"case = tensorcheck.load({', '.join(map(repr, words))})"
        names = [f"case.inputs[{i}]" for i in range(len(inputs))]
        return ["import tensorcheck", line], names
    operands, _ = _engine.operands(job.own_op, len(inputs), len(outputs))
    names = [name for name, _ in operands]
    lines = [
        f"{name} = {_spelt(x, job.framework, gpu)}" for name, x in zip(names, inputs)
    ]
    return [MAKERS[job.framework][0], *lines], names


def lines_to_paste(
    job: Job,
    path: str,
    settings: Settings,
    callee: str,
    before: Sequence[str],
    keywords: Sequence[str],
) -> list[str]:
    """Returns Python that makes the call again, given its other arguments."""
    _, _, attrs, outputs = _engine.read_case(path)
    keywords = [*(f"{name}={attrs[name]!r}" for name in job.attrs), *keywords]
    lines, names = lines_for_inputs(job, path, settings)
    if names[0].startswith("case."):
        names = ["*case.inputs"]
    if job.takes_out:
        out = ["None", "case.outputs[0]", "tuple(case.outputs)"][min(len(outputs), 2)]
        keywords.append(f"out={out}")
    function = f"gradient({job.order})" if job.order else "function"
    return [*lines, f"{callee}.{function}({', '.join([*before, *names, *keywords])})"]
