"""The examples that a reference is called with, as the inputs of an op."""

import importlib
import inspect
import keyword
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arguments import leaves, mapped
from .._engine import Error
from .._ops import parameters_of
from . import dtypes
from .formula import Shape


@dataclass(frozen=True)
class Slot:
    """Stands for an input among a call's arguments."""

    number: int


@dataclass(frozen=True)
class Example:
    name: str
    dtype: str
    values: Any  # A dense NumPy array.
    strides: tuple[int, ...]
    requires_grad: bool
    state_name: str | None = None  # Of a module's parameter or buffer.

    @property
    def shape(self) -> Shape:
        return tuple(self.values.shape)


@dataclass(frozen=True)
class Call:
    """A function's arguments, and the inputs that take the places of a module's state."""

    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    state: Mapping[str, int]

    def __call__(self, function: Callable[..., Any], inputs: Sequence[Any]) -> Any:
        args, kwargs = mapped(
            (self.args, dict(self.kwargs)), Slot, lambda slot: inputs[slot.number]
        )
        if not self.state:
            return function(*args, **kwargs)
        state = {name: inputs[number] for name, number in self.state.items()}
        return sys.modules["torch"].func.functional_call(
            function, state, tuple(args), kwargs
        )


def is_module(function: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(function, torch.nn.Module)


def state_of(function: Any) -> dict[str, Any]:
    return (
        {**dict(function.named_parameters()), **dict(function.named_buffers())}
        if is_module(function)
        else {}
    )


def _positional_names(function: Any) -> Iterator[str]:
    for one in parameters_of(function.forward if is_module(function) else function):
        if one.kind in (
            inspect.Parameter.POSITIONAL_ONLY,
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
        ):
            yield one.name
    while True:
        yield "x"


class Examples:
    def __init__(
        self, reference: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        torch = sys.modules.get("torch")
        tensors = (
            leaves((args, dict(kwargs), state_of(reference)), torch.Tensor)
            if torch
            else []
        )
        self.framework = "torch" if tensors else "numpy"
        self.device = max(
            (x.device for x in tensors),
            key=lambda device: device.type != "cpu",
            default=None,
        )
        if self.device is not None and self.device.type not in ("cpu", "cuda", "meta"):
            raise Error(
                f"the examples are on {self.device}, and must be on the CPU or on CUDA"
            )
        self.inputs: list[Example] = []
        kind = torch.Tensor if torch and tensors else np.ndarray
        self.call = Call(
            [
                self._with_slots(name, arg, kind)
                for name, arg in zip(_positional_names(reference), args)
            ],
            {name: self._with_slots(name, arg, kind) for name, arg in kwargs.items()},
            {
                name: self._add(name, x, name).number
                for name, x in state_of(reference).items()
            },
        )
        if not self.inputs:
            raise Error("the examples have no PyTorch tensor or NumPy array")

    def _with_slots(self, name: str, arg: Any, kind: type) -> Any:
        return mapped(arg, kind, lambda x: self._add(name, x))

    def _add(self, name: str, x: Any, state_name: str | None = None) -> Slot:
        own = str(x.dtype).removeprefix("torch.")
        if own not in dtypes.OUR_NAMES:
            raise Error(
                f"{name} is of {own}, and an example must be of real numbers or booleans"
            )
        if self.framework == "torch":
            values = importlib.import_module(f"{__package__}.torch_tracer").to_numpy(x)
            strides = tuple(x.stride())
        else:
            values, strides = (
                np.array(x, order="C"),
                tuple(step // x.itemsize for step in x.strides),
            )
        example = Example(
            self.unused(name),
            dtypes.OUR_NAMES[own],
            values,
            strides,
            getattr(x, "requires_grad", False),
            state_name,
        )
        self.inputs.append(example)
        return Slot(len(self.inputs) - 1)

    def unused(self, name: str, others: Sequence[str] = ()) -> str:
        stem = re.sub(
            r"\W|^(?=\d)", "_", name, flags=re.ASCII
        ) + "_" * keyword.iskeyword(name)
        taken = {*others, *(one.name for one in self.inputs)}
        return next(
            one
            for i in range(len(taken) + 1)
            if (one := f"{stem}{i or ''}") not in taken
        )

    def number_of(self, name: str, option: str) -> int:
        for number, one in enumerate(self.inputs):
            if name in (one.name, one.state_name):
                return number
        raise Error(
            f"{option}: there is no input {name!r}; there are {', '.join(one.name for one in self.inputs)}"
        )
