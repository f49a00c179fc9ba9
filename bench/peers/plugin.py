"""Loads a plug-in and calls its kernels, in a child process so that one may crash."""

import ctypes as c
import json
import multiprocessing
import os
import resource
import signal
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from tensors import DLPACK_CODE, NUMPY, Case, Layout, Shape

OK, UNSUPPORTED = 0, 1
POISON = 0xFF  # NaN in every float type.
_ALIGNMENT = 256
_Int64s = c.POINTER(c.c_int64)


class _DLTensor(c.Structure):
    _fields_ = [
        ("data", c.c_void_p), ("device_type", c.c_int32), ("device_id", c.c_int32),
        ("ndim", c.c_int32), ("code", c.c_uint8), ("bits", c.c_uint8), ("lanes", c.c_uint16),
        ("shape", _Int64s), ("strides", _Int64s), ("byte_offset", c.c_uint64),
    ]  # fmt: skip


class _Attr(c.Structure):
    _fields_ = [
        ("name", c.c_char_p), ("count", c.c_size_t), ("ints", _Int64s),
        ("reals", c.POINTER(c.c_double)), ("text", c.c_char_p),
    ]  # fmt: skip


class _Call(c.Structure):
    _fields_ = [
        ("struct_size", c.c_size_t),
        ("inputs", c.POINTER(_DLTensor)), ("input_count", c.c_size_t),
        ("outputs", c.POINTER(_DLTensor)), ("output_count", c.c_size_t),
        ("attrs", c.POINTER(_Attr)), ("attr_count", c.c_size_t), ("stream", c.c_void_p),
        ("message", c.POINTER(c.c_char)), ("message_size", c.c_size_t),
    ]  # fmt: skip


class _Kernel(c.Structure):
    _fields_ = [
        ("struct_size", c.c_size_t), ("name", c.c_char_p), ("op", c.c_char_p),
        ("contract", c.c_char_p), ("run", c.CFUNCTYPE(c.c_int, c.POINTER(_Call), c.c_void_p)),
        ("user", c.c_void_p),
    ]  # fmt: skip


@dataclass
class Kernel:
    name: str
    op: str
    contract: dict[str, Any]
    entry: _Kernel


@dataclass
class Reply:
    status: int
    message: str
    outputs: list[np.ndarray]


class Crashed(Exception):
    """The kernel took its process down."""


def load(path: str) -> list[Kernel]:
    entry_at = c.CDLL(os.path.abspath(path)).tensorcheck_kernel_v1
    entry_at.argtypes, entry_at.restype = [c.c_size_t], c.POINTER(_Kernel)
    kernels: list[Kernel] = []
    while pointer := entry_at(len(kernels)):
        k = pointer.contents
        kernels.append(
            Kernel(k.name.decode(), k.op.decode(), json.loads(k.contract), k)
        )
    return kernels


def _array(ctype: Any, items: Any) -> Any:
    return (ctype * len(items))(*items)


def _allocate(
    dtype: str, shape: Shape, layout: Layout, fill: int | None
) -> tuple[np.ndarray, _DLTensor]:
    """A view with the layout, whose span holds the byte `fill`, and its descriptor."""
    size = NUMPY[dtype].itemsize
    reaches = [
        max(n - 1, 0) * stride * size for n, stride in zip(shape, layout.strides)
    ]
    before = -sum(r for r in reaches if r < 0)
    after = sum(r for r in reaches if r > 0) + size
    memory = np.empty(before + after + _ALIGNMENT + layout.offset * size, np.uint8)
    address = memory.ctypes.data
    start = before + -(address + before) % _ALIGNMENT + layout.offset * size
    if fill is not None:
        memory[start - before : start + after] = fill
    view = np.ndarray(
        shape, NUMPY[dtype], memory, start, [s * size for s in layout.strides]
    )
    return view, _DLTensor(
        address + start, 1, 0, len(shape), DLPACK_CODE[dtype], 8 * size, 1,
        _array(c.c_int64, shape), _array(c.c_int64, layout.strides), 0,
    )  # fmt: skip


def _attr(name: str, value: Any) -> _Attr:
    if isinstance(value, str):
        return _Attr(name.encode(), 1, text=value.encode())
    if isinstance(value, float):
        return _Attr(name.encode(), 1, reals=_array(c.c_double, [value]))
    ints = value if isinstance(value, list) else [value]
    return _Attr(name.encode(), len(ints), ints=_array(c.c_int64, ints))


def call(kernel: Kernel, case: Case, fill: int | None) -> Reply:
    """Runs a case here. Outputs start as the byte `fill`, or as np.empty left them."""
    inputs = [_allocate(t.dtype, t.values.shape, t.layout, POISON) for t in case.inputs]
    for (view, _), tensor in zip(inputs, case.inputs):
        view[...] = tensor.values
    outputs = [_allocate(t.dtype, t.shape, t.layout, fill) for t in case.outputs]
    if case.in_place:
        outputs[0] = inputs[0]
    attrs = [_attr(name, value) for name, value in case.attrs.items()]
    message = c.create_string_buffer(512)
    arguments = _Call(
        c.sizeof(_Call),
        _array(_DLTensor, [t for _, t in inputs]), len(inputs),
        _array(_DLTensor, [t for _, t in outputs]), len(outputs),
        _array(_Attr, attrs), len(attrs), None, message, len(message),
    )  # fmt: skip
    status = kernel.entry.run(c.byref(arguments), kernel.entry.user)
    return Reply(
        status, message.value.decode(errors="replace"), [v.copy() for v, _ in outputs]
    )


def _serve(
    kernel: Kernel, fill: int | None, pipe: Connection, other_end: Connection
) -> None:
    other_end.close()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    pipe.send(None)  # Ready.
    while True:
        try:
            case = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send(call(kernel, case, fill))
        except Exception:  # noqa: BLE001 - The supervisor reports it.
            pipe.send(traceback.format_exc())


class Worker:
    """A child process that runs one kernel; a new one follows a crash or a timeout."""

    def __init__(self, kernel: Kernel, fill: int | None) -> None:
        self._kernel, self._fill = kernel, fill
        self._process: Any = None

    def call(self, case: Case, timeout: float) -> Reply:
        if self._process is None:
            self._start()
        try:
            self._pipe.send(case)
            answered = self._pipe.poll(timeout)
            reply = self._pipe.recv() if answered else None
        except (EOFError, ConnectionError):
            self._process.join(5)
            code = self._process.exitcode
            self.close()
            if code is None or code == -signal.SIGKILL:  # Out of memory, say.
                raise RuntimeError("the worker was killed from outside") from None
            raise Crashed(
                signal.Signals(-code).name if code < 0 else f"exit {code}"
            ) from None
        if not isinstance(reply, Reply):
            self.close()
            raise RuntimeError(reply) if answered else TimeoutError()
        return reply

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None

    def _start(self) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, theirs = context.Pipe()
        arguments = (self._kernel, self._fill, theirs, self._pipe)
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        theirs.close()
        self._pipe.recv()
