"""The steps that a trace has taken so far."""

import json
import linecache
import math
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from .. import _engine
from .._frameworks import NUMPY_DTYPES

Shape = tuple[int, ...]
Step = dict[str, Any]
MOST_STEPS = 50_000
LIBRARIES = ("torch", "numpy", "tensorcheck", "contextlib", "functools")


class Untraceable(_engine.Error):
    """The reference does something that no formula can say."""

    __module__ = "tensorcheck"


@dataclass(frozen=True, eq=False)
class Value:
    formula: "Formula" = field(repr=False)
    number: int
    shape: Shape
    dtype: str  # The framework's.
    inputs: frozenset[int]  # Those that it depends on.

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class IndexUse:
    value: int
    extent: int
    overwrites: bool


def is_users(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] not in LIBRARIES


def _plain(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)


class Formula:
    def __init__(
        self,
        inputs: Sequence[tuple[str, str, Shape]],
        read: Callable[[int], Any],
        with_gradient: bool,
    ) -> None:
        """Each input has a name, a dtype and a shape. read gives its values, or None."""
        self.names = [name for name, _, _ in inputs]
        self.values = [
            Value(self, i, shape, dtype, frozenset([i]))
            for i, (_, dtype, shape) in enumerate(inputs)
        ]
        self.inputs = self.values.copy()
        self.steps: dict[int, Step] = {}
        self.with_gradient = with_gradient
        self.index_uses: list[IndexUse] = []
        self.inputs_read: set[int] = set()
        self.defaults: set[int] = set()  # Numbers that the user did not write.
        self.unordered: list[Value] = []  # Their last axes may be in any order.
        self.failure: Untraceable | None = None
        self._read = read
        self._entry = sys._getframe(1)
        self._place: tuple[str, int] | None = None

    def enter(self, frame: FrameType | None) -> None:
        """Notes the user's line, for the steps of the operation in hand."""
        while frame is not None and frame is not self._entry and not is_users(frame):
            frame = frame.f_back
        inside = frame is not None and frame is not self._entry
        self._place = (
            (frame.f_code.co_filename, frame.f_lineno) if frame and inside else None
        )

    def refuse(self, operation: str, reason: str = "") -> Untraceable:
        """The trace fails, even if the reference catches this."""
        text = f"cannot trace {operation}{': ' if reason else ''}{reason}"
        if self._place is not None:
            file, line = self._place
            text += f"\n  at {file}:{line}: {linecache.getline(file, line).strip()}"
        self.failure = self.failure or Untraceable(text)
        return self.failure

    def _add(
        self, step: Step, shape: Shape, dtype: str, inputs: frozenset[int]
    ) -> Value:
        if len(self.steps) == MOST_STEPS:
            raise self.refuse("it", f"it is past the limit of {MOST_STEPS:,} steps")
        value = Value(self, len(self.values), shape, dtype, inputs)
        self.steps[value.number] = step
        self.values.append(value)
        return value

    def results(
        self, op: str, args: Sequence[Value], dtypes: Sequence[str], **attrs: Any
    ) -> list[Value]:
        shapes = _engine.shapes_of_step(op, [x.shape for x in args], attrs)
        step: Step = {"op": op, "args": [x.number for x in args], "attrs": attrs}
        if self._place is not None:
            step["at"] = f"{os.path.basename(self._place[0])}:{self._place[1]}"
        inputs = frozenset().union(*(x.inputs for x in args))
        return [
            self._add({**step, "output": i}, shape, dtype, inputs)
            for i, (shape, dtype) in enumerate(zip(shapes, dtypes))
        ]

    def step(
        self, op: str, args: Sequence[Value], dtype: str, /, **attrs: Any
    ) -> Value:
        return self.results(op, args, [dtype], **attrs)[0]

    def number(self, number: float, dtype: str) -> Value:
        return self._add({"number": _plain(float(number))}, (), dtype, frozenset())

    def literal(self, array: Any, dtype: str) -> Value:
        values = np.asarray(array).astype(NUMPY_DTYPES[dtype]).reshape(-1).tolist()
        if values and isinstance(values[0], float):
            values = list(map(_plain, values))
        tensor = {"dtype": dtype, "shape": np.shape(array), "values": values}
        return self._add({"tensor": tensor}, np.shape(array), dtype, frozenset())

    def needed_for(self, outputs: Sequence[Value]) -> list[int]:
        """Returns the numbers of those steps, in order."""
        needed: set[int] = set()
        left = [y.number for y in outputs]
        while left:
            number = left.pop()
            if number in self.steps and number not in needed:
                needed.add(number)
                left += self.steps[number].get("args", ())
        return sorted(needed)

    def text(
        self, outputs: Sequence[Value], inputs: Sequence[int] | None = None
    ) -> str:
        """Returns the formula of those outputs, as a case file has it."""
        inputs = range(len(self.inputs)) if inputs is None else inputs
        needed = self.needed_for(outputs)
        numbers = {old: new for new, old in enumerate([*inputs, *needed])}
        steps = [
            {**step, "args": [numbers[arg] for arg in step["args"]]}
            if "op" in step
            else step
            for step in map(self.steps.__getitem__, needed)
        ]
        return json.dumps(
            {
                "inputs": [{"name": self.names[i]} for i in inputs] or [{"name": "x"}],
                "steps": steps,
                "outputs": [
                    {
                        "name": "y",
                        "value": numbers[y.number],
                        "dtype": y.dtype,
                        "shape": y.shape,
                    }
                    for y in outputs
                ],
            }
        )

    def concrete(self, value: Value, operation: str) -> Any:
        """Returns it as a NumPy array, for Python to branch or loop on."""
        # A formula has an input at least.
        inputs = sorted(value.inputs) or [0]
        arrays = [self._read(i) if value.inputs else np.zeros(()) for i in inputs]
        for i, array in zip(inputs, arrays):
            if array is None:
                name = self.names[i]
                raise self.refuse(
                    operation,
                    f"it reads values that come from {name}, whose values are drawn. "
                    f"Use where or a gather, or say keep=[{name!r}]",
                )
        self.inputs_read |= value.inputs
        dtypes = [self.inputs[i].dtype if value.inputs else "f64" for i in inputs]
        packed: list[Any] = [
            (dtype, x.shape, x.tobytes(), []) for dtype, x in zip(dtypes, arrays)
        ]
        data = _engine.values_of_formula(self.text([value], inputs), packed)
        return (
            np.frombuffer(data, NUMPY_DTYPES[value.dtype]).reshape(value.shape).copy()
        )
