"""Runs a PyTorch function on tensors that have no values, and notes its steps."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch._decomp import decomposition_table
from torch.autograd import forward_ad
from torch.utils._python_dispatch import TorchDispatchMode

from .._arguments import mapped
from .._frameworks import NUMPY_DTYPES
from . import (  # noqa: F401
    aten_arrays,
    aten_elementwise,
    aten_layers,
    aten_losses,
    aten_reductions,
    dtypes,
)
from .aten_table import FACTORIES, ON_CELLS, RULES, our_dtype, torch_dtype
from .cells import Cell
from .formula import Formula, Value

COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd


def to_numpy(x: Any) -> Any:
    if x.is_meta:
        return np.broadcast_to(np.zeros((), NUMPY_DTYPES[our_dtype(x.dtype)]), x.shape)
    flat = x.detach().cpu().resolve_neg().contiguous().reshape(-1).clone()
    return (
        flat.view(torch.uint8)
        .numpy()
        .view(NUMPY_DTYPES[our_dtype(x.dtype)])
        .reshape(x.shape)
    )


def from_numpy(array: Any, dtype: str) -> Any:
    data = torch.from_numpy(np.ascontiguousarray(array).reshape(-1).view(np.uint8))
    return data.view(torch_dtype(dtype)).reshape(array.shape)


class Traced(torch.Tensor):  # type: ignore[misc]
    cell: Cell
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def of(cell: Cell, device: Any, strides: Sequence[int] | None = None) -> Any:
        value = cell.read()
        tensor = torch.Tensor._make_wrapper_subclass(
            Traced,
            value.shape,
            strides=strides,
            dtype=torch_dtype(value.dtype),
            device=device,
        )
        tensor.cell = cell
        return tensor

    @classmethod
    def __torch_dispatch__(cls, *_: Any, **__: Any) -> Any:
        raise RuntimeError(
            "a tensor of an earlier trace was kept, as a cache in the reference would"
        )

    def _concrete(self, operation: str) -> Any:
        value = self.cell.read()
        value.formula.enter(sys._getframe())
        return value.formula.concrete(value, operation)

    def tolist(self) -> Any:
        return self._concrete("tolist()").tolist()

    def numpy(self, **_: Any) -> Any:
        return self._concrete("numpy()")

    def data_ptr(self) -> int:
        formula = self.cell.read().formula
        formula.enter(sys._getframe())
        raise formula.refuse(
            "data_ptr()", "a reference cannot call a kernel of its own"
        )

    def __repr__(self) -> str:
        return f"traced({self.dtype}, {list(self.shape)})"


def _is_in_custom_function() -> bool:
    """An autograd.Function turns forward mode off, which no_grad does not."""
    return not forward_ad._is_fwd_grad_enabled()


class Mode(TorchDispatchMode):  # type: ignore[misc]
    """Under inference_mode it meets each operation before that is decomposed."""

    def __init__(self, formula: Formula, device: Any) -> None:
        super().__init__()
        self.formula, self.device = formula, device
        self.constants: dict[int, tuple[Any, Cell]] = {}
        self.decomposing: list[Any] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or the first trace would take seconds to import it.

    def cell_of(self, x: Any) -> Cell:
        if isinstance(x, Traced):
            if x.cell.read().formula is not self.formula:
                raise NotImplementedError("it keeps a tensor from one call to the next")
            return x.cell
        if id(x) not in self.constants:
            self.constants[id(x)] = (
                x,
                Cell(self.formula.literal(to_numpy(x), our_dtype(x.dtype))),
            )
        return self.constants[id(x)][1]

    def __torch_dispatch__(
        self, func: Any, _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        self.formula.enter(sys._getframe())
        try:
            return self.call(func, args, dict(kwargs or {}))
        except NotImplementedError as reason:
            outermost = [*self.decomposing, func][0]
            raise self.formula.refuse(
                str(outermost.overloadpacket), str(reason)
            ) from None

    def call(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        name = func.overloadpacket.__name__ if func.namespace == "aten" else ""
        if name == "detach_" and not self.cell_of(args[0]).read().inputs:
            return args[0]  # torch.tensor() ends with it.
        if torch.Tag.inplace_view in func.tags:
            raise NotImplementedError("it changes a shape in place")
        target = kwargs.pop("out") if name in RULES and "out" in kwargs else None
        if name.endswith("_") and (
            not name.startswith("_") or name == "_index_put_impl_"
        ):
            name, target = name[:-1], args[0]
        elif name in ("__ilshift__", "__irshift__"):
            name, target = name.replace("i", "", 1), args[0]
        keys = (f"{name}.{func._overloadname}", name)
        if rule := next(filter(None, map(ON_CELLS.get, keys)), None):
            return self.on_cells(func, rule, args, kwargs)
        rule = next(filter(None, [*map(RULES.get, keys), FACTORIES.get(name)]), None)
        if rule is None or any(
            key in kwargs for key in ("out", "values", "max", "min")
        ):
            return self.decomposed(func, args, kwargs)
        values = mapped(args, torch.Tensor, lambda x: self.cell_of(x).read())
        options = mapped(kwargs, torch.Tensor, lambda x: self.cell_of(x).read())
        result = rule(*[self.formula] * (name in FACTORIES), *values, **options)
        if self.formula.with_gradient and not torch.is_grad_enabled():
            result = mapped(result, Value, self.detached)
        if target is not None:
            self.cell_of(target).write(result)
            return target
        device = kwargs.get("device") or self.device
        result = tuple(result) if isinstance(result, list) else result
        return mapped(result, Value, lambda y: Traced.of(Cell(y), device))

    def detached(self, y: Value) -> Value:
        if y.inputs and _is_in_custom_function():
            raise NotImplementedError(
                "it is inside inference_mode, or an autograd.Function, whose backward pass is its own"
            )
        return (
            self.formula.step("detached", [y], y.dtype)
            if dtypes.is_float(y.dtype)
            else y
        )

    def on_cells(
        self,
        func: Any,
        rule: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> Any:
        cells = mapped(args, torch.Tensor, self.cell_of)
        x = args[0]
        if not func.is_view:
            shape = (
                args[1] if func.overloadpacket is torch.ops.aten._unsafe_view else None
            )
            return Traced.of(rule(shape, *cells, **kwargs), x.device)
        # Strides decide whether a later reshape is a view or a copy.
        meta = func(
            torch.empty_strided(x.shape, x.stride(), device="meta"), *args[1:], **kwargs
        )
        views = rule(
            mapped(meta, torch.Tensor, lambda y: tuple(y.shape)), *cells, **kwargs
        )
        if isinstance(views, Cell):
            return Traced.of(views, x.device, meta.stride())
        return [Traced.of(view, x.device, y.stride()) for view, y in zip(views, meta)]

    def decomposed(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        steps: Any
        if torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), COMPOSITE):
            steps = functools.partial(func._op_dk, COMPOSITE)
        elif torch.Tag.nondeterministic_seeded in func.tags:
            raise NotImplementedError("it is random; pass its values in")
        else:
            steps = decomposition_table.get(func) or getattr(func, "impl_aten", None)
        is_lost = (
            func in self.decomposing or func.overloadpacket is torch.ops.aten.as_strided
        )
        if steps is None or is_lost:
            return self.computed(func, args, kwargs)
        self.decomposing.append(func)
        try:
            with self:
                return steps(*args, **kwargs)
        finally:
            self.decomposing.pop()

    def computed(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """PyTorch works out for itself what depends on no drawn value."""

        def real(x: Any) -> Any:
            value = self.cell_of(x).read()
            if (
                any(dtypes.is_float(self.formula.inputs[i].dtype) for i in value.inputs)
                or func._schema.is_mutable
            ):
                raise NotImplementedError("no formula has it")
            return from_numpy(self.formula.concrete(value, str(func)), value.dtype)

        result = func(
            *mapped(args, torch.Tensor, real), **mapped(kwargs, torch.Tensor, real)
        )
        return mapped(
            result, torch.Tensor, lambda y: Traced.of(self.cell_of(y), self.device)
        )


@contextlib.contextmanager
def tracing(
    formula: Formula, cells: Sequence[Cell], device: Any
) -> Iterator[tuple[list[Any], Callable[[Any], Value | None], Any]]:
    """Gives a stand-in for each input, what reads a result, and the context of the call."""
    mode = Mode(formula, device)

    def value_of(y: Any) -> Value | None:
        return mode.cell_of(y).read() if isinstance(y, torch.Tensor) else None

    forward_mode = forward_ad._set_fwd_grad_enabled
    with torch.inference_mode(), torch.enable_grad(), forward_mode(True):
        yield [Traced.of(cell, device) for cell in cells], value_of, mode
