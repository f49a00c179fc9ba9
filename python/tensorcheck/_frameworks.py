"""How each framework takes the engine's memory, and differentiates.

Making one of these only imports its framework, which is safe to fork after.
"""

import abc
import contextlib
import functools
import importlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ._engine import Buffer, Error, dtypes

Array = Any
Function = Callable[..., Sequence[Array]]

# All four spell them alike.
DTYPE_NAMES = {ours: theirs for ours, theirs, _ in dtypes()}
NUMPY_DTYPES = {
    ours: np.dtype(getattr(ml_dtypes, name, name)) for ours, name in DTYPE_NAMES.items()
}


class BadResult(Exception):
    """What a kernel returned is not what its op gives."""


def host_view(buffer: Buffer) -> Array:
    """Elements of 4 bits are a copy, since ml_dtypes has a byte for each."""
    bits = np.asarray(buffer)
    if buffer.is_packed:
        both = np.stack([bits & 15, bits >> 4], axis=-1).reshape(-1)
        bits = both[: math.prod(buffer.shape)].reshape(buffer.shape)
    return bits.view(NUMPY_DTYPES[buffer.dtype])


class Framework(abc.ABC):
    array_types: tuple[type, ...]

    @abc.abstractmethod
    def wrap(self, buffer: Buffer) -> Array: ...

    def dtype_name(self, array: Array) -> str:
        return str(array.dtype.name)

    def form_of(self, buffer: Buffer) -> tuple[str, tuple[int, ...]]:
        """The dtype and the shape that it has in this framework."""
        return DTYPE_NAMES[buffer.dtype], buffer.shape

    def store(self, array: Array, buffer: Buffer) -> None:
        values = np.asarray(array)
        if buffer.is_packed:
            bits = values.view(np.uint8) & 15
            values = bits[..., ::2] | bits[..., 1::2] << 4
        if buffer.is_on_cpu:
            np.asarray(buffer).view(values.dtype)[...] = values
        elif values.size > 0:
            order = np.argsort([-stride for stride in buffer.strides], kind="stable")
            buffer.upload(values.transpose(order).tobytes())

    def scope(
        self, buffers: Sequence[Buffer]
    ) -> contextlib.AbstractContextManager[Any]:
        """Surrounds a call with those tensors."""
        return contextlib.nullcontext()

    def writable(self, array: Array) -> Array:
        """For an input that a function changes in place."""
        return array

    def pull_back(
        self, function: Function, inputs: Sequence[Array], cotangents: Sequence[Array]
    ) -> Sequence[Array]:
        raise NotImplementedError


class NumPy(Framework):
    array_types = (np.ndarray, np.generic)

    def wrap(self, buffer: Buffer) -> Array:
        return host_view(buffer)

    def dtype_name(self, array: Array) -> str:
        return _numpy_name(array.dtype)


# NumPy works it out anew each time, which takes longer than a small kernel.
@functools.cache
def _numpy_name(dtype: Any) -> str:
    return str(dtype.name)


class Torch(Framework):
    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        # Or each new worker would take a second over it, at its first gradient.
        importlib.import_module("torch.fx.experimental.symbolic_shapes")
        self.array_types = (self.torch.Tensor,)
        self.depth = 0

    def wrap(self, buffer: Buffer) -> Array:
        if min(buffer.strides, default=0) < 0:
            raise Error("PyTorch has no negative strides")
        as_bits = buffer.dtype.startswith("f8") or buffer.is_packed
        tensor = self.torch.from_dlpack(buffer.capsule(as_bits, with_strides=True))
        if as_bits:
            return tensor.view(getattr(self.torch, self.form_of(buffer)[0]))
        return tensor

    def form_of(self, buffer: Buffer) -> tuple[str, tuple[int, ...]]:
        if not buffer.is_packed:
            return super().form_of(buffer)
        name = "float4_e2m1fn_x2" if buffer.dtype == "f4e2m1" else "uint8"
        return name, (*buffer.shape[:-1], math.prod(buffer.shape[-1:]) // 2)

    def dtype_name(self, array: Array) -> str:
        return str(array.dtype).removeprefix("torch.")

    def store(self, array: Array, buffer: Buffer) -> None:
        out = self.wrap(buffer)
        if array.device != out.device:
            raise BadResult(f"it returned a tensor on {array.device}, not {out.device}")
        if buffer.is_packed:  # PyTorch cannot copy fp4.
            out, array = out.view(self.torch.uint8), array.view(self.torch.uint8)
        out.copy_(array.detach())

    def writable(self, array: Array) -> Array:
        return array.clone() if array.requires_grad else array

    def pull_back(
        self, function: Function, inputs: Sequence[Array], cotangents: Sequence[Array]
    ) -> Sequence[Array]:
        inputs = [x if x.requires_grad else x.detach().requires_grad_() for x in inputs]
        is_inner = self.depth > 0
        self.depth += 1
        try:
            with self.torch.enable_grad():
                outputs = function(*inputs)
        finally:
            self.depth -= 1
        # A result with no graph is a constant, as a first gradient may well be.
        pairs = [(y, dy) for y, dy in zip(outputs, cotangents) if y.requires_grad]
        if not pairs:
            return [self.torch.zeros_like(x) for x in inputs]
        outputs, cotangents = zip(*pairs)
        gradients: Sequence[Array] = self.torch.autograd.grad(
            outputs, inputs, cotangents, create_graph=is_inner, allow_unused=True
        )
        return [
            self.torch.zeros_like(x) if dx is None else dx
            for x, dx in zip(inputs, gradients)
        ]


class Jax(Framework):
    def __init__(self) -> None:
        self.jax = importlib.import_module("jax")
        self.array_types = (self.jax.Array,)

    def wrap(self, buffer: Buffer) -> Array:
        if not buffer.is_on_cpu:
            return self.jax.dlpack.from_dlpack(buffer)
        with self.scope([buffer]):
            cpu = self.jax.devices("cpu")[0]
            return self.jax.device_put(host_view(buffer), cpu, may_alias=True)

    def scope(
        self, buffers: Sequence[Buffer]
    ) -> contextlib.AbstractContextManager[Any]:
        # It also widens a kernel's own constants, so it is on only where needed.
        if any(x.dtype in ("i64", "u64", "f64", "c128") for x in buffers):
            home = (
                self.jax if hasattr(self.jax, "enable_x64") else self.jax.experimental
            )
            return home.enable_x64(True)  # type: ignore[no-any-return]
        return contextlib.nullcontext()

    def pull_back(
        self, function: Function, inputs: Sequence[Array], cotangents: Sequence[Array]
    ) -> Sequence[Array]:
        _, backward = self.jax.vjp(lambda *xs: tuple(function(*xs)), *inputs)
        return tuple(backward(tuple(cotangents)))


class TensorFlow(Framework):
    MOST_IN_A_SHAPE = 64

    def __init__(self) -> None:
        self.tf = importlib.import_module("tensorflow")
        self.array_types = (self.tf.Tensor,)

    def wrap(self, buffer: Buffer) -> Array:
        view = host_view(buffer) if buffer.is_on_cpu else None
        # Its DLPack knows neither fp8 nor another order of axes. And XLA keeps, as
        # keys of its cache, the inputs that may be shapes, so those must not change.
        if view is not None and (
            buffer.dtype.startswith("f8")
            or buffer.is_packed
            or not view.flags.c_contiguous
            or view.size <= self.MOST_IN_A_SHAPE
        ):
            with self.tf.device("CPU"):
                return self.tf.convert_to_tensor(view.copy())
        capsule = buffer.capsule(as_bits=False, with_strides=not buffer.is_on_cpu)
        return self.tf.experimental.dlpack.from_dlpack(capsule)

    def store(self, array: Array, buffer: Buffer) -> None:
        super().store(array.numpy(), buffer)


FRAMEWORKS: dict[str, Callable[[], Framework]] = {
    "numpy": NumPy,
    "torch": Torch,
    "jax": Jax,
    "tensorflow": TensorFlow,
}


def check_name(name: str) -> None:
    if name not in FRAMEWORKS:
        raise Error(f"unknown framework {name!r}; there are {', '.join(FRAMEWORKS)}")


@functools.cache
def framework_named(name: str) -> Framework:
    check_name(name)
    try:
        return FRAMEWORKS[name]()
    except ImportError as error:
        raise Error(f"cannot import {name}: {error}") from error
