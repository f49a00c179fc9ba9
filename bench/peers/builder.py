"""Draws the attributes, shapes and tensors of a case, within a contract."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from contract import Contract, Limit
from tensors import (
    Attrs,
    Case,
    Input,
    Layout,
    Output,
    Shape,
    dense_strides,
    kind,
    narrow,
    widen,
)

import ops

T = TypeVar("T")
_DIM_NAMES = {
    "matmul": ["m", "k", "n"],
    "conv": ["n", "c", "o", "spatial", "window"],
    "max_pool": ["n", "c", "spatial", "window"],
    "avg_pool": ["n", "c", "spatial", "window"],
    "attention": list("bhgmnde"),
    "layer_norm": ["n"],
    "rms_norm": ["n"],
    "scatter_add": ["n", "m"],
}
_PER_AXIS = [
    "strides",
    "dilations",
    "window",
    "pads_begin",
    "pads_end",
    "perm",
    "begin",
    "end",
    "step",
]
# Ops whose gradient stays meaningful beside a non-finite input.
_NONFINITE_VJP = ops.ELEMENTWISE + ops.MOVES + ["softmax", "log_softmax", "logsumexp"]


class Rejected(Exception):
    """These choices make no case that is valid and within the contract."""


class Draw(Protocol):
    """What tells one peer's cases from another's."""

    max_elements: int
    layouts: frozenset[str]

    def integer(self, least: int, most: int) -> int: ...

    def rank(self, options: Sequence[int]) -> int: ...

    def sizes(
        self, count: int, rank: int, fits: Callable[[list[int]], bool]
    ) -> list[int]:
        """Sizes for `count` dimensions of tensors of this rank; `fits` says if few enough."""

    def broadcastable(
        self, count: int, least: int, most: int, budget: int
    ) -> list[Shape]:
        """Shapes, of rank `least` to `most`, that broadcast to at most `budget` elements."""

    def values(
        self, dtype: str, shape: Shape, finite: bool, largest: float
    ) -> np.ndarray:
        """Data in any NumPy type; the caller rounds it to the dtype."""

    def integers(
        self, dtype: str, shape: Shape, least: int, most: int
    ) -> np.ndarray: ...

    def untie(self, values: np.ndarray, dtype: str, axis: int) -> np.ndarray:
        """The input of argmax or argmin."""


def require(condition: Any) -> None:
    if not condition:
        raise Rejected


class Builder:
    def __init__(self, draw: Draw, op: str, contract: Contract, dtype: str) -> None:
        self.draw, self.contract, self.dtype = draw, contract, dtype
        self.op, self.order = ops.split(op)
        self.attrs: Attrs = {}
        self.case = Case(op, self.attrs, [])
        self.budget = min(draw.max_elements, contract.max_elements)
        self.layouts = draw.layouts.intersection(contract.layouts)
        self.finite = (
            contract.values != "any"
            or self.op == "attention"
            or (self.order > 0 and self.op not in _NONFINITE_VJP)
        )

    # Attributes

    def choice(self, options: Sequence[T]) -> T:
        require(options)
        return options[self.draw.integer(0, len(options) - 1)]

    def attr(
        self,
        name: str,
        usual: Sequence[Any],
        valid: Callable[[Any], Any] = lambda _: True,
    ) -> Any:
        """One of the contract's values for the attribute, else one of the usual ones."""
        self.attrs[name] = self.choice(
            [v for v in self.contract.attrs.get(name, usual) if valid(v)]
        )
        return self.attrs[name]

    def flag(self, name: str) -> bool:
        self.attrs[name] = bool(self.attr(name, [False, True]))
        return self.attrs[name]

    def real(self, name: str, usual: Sequence[float]) -> None:
        self.attrs[name] = float(self.attr(name, usual))

    def per_axis(self, name: str, count: int, entry: Callable[[int], int]) -> list[int]:
        allowed = self.contract.attrs.get(name)
        if allowed is None:
            self.attrs[name] = [entry(axis) for axis in range(count)]
        elif isinstance(allowed[0], list):
            self.attr(name, [], lambda v: len(v) == count)
        else:
            self.attrs[name] = [self.choice(allowed) for _ in range(count)]
        return self.attrs[name]

    def axis(self, rank: int) -> int:
        self.attrs["axis"] = (
            self.attr("axis", range(rank), lambda a: -rank <= a < rank) % rank
        )
        return self.attrs["axis"]

    # Shapes

    def limit(self, name: str = "*", least: int = 0) -> Limit:
        """A name that the op does not define is taken to limit every unnamed dimension."""
        dims, known = self.contract.dims, _DIM_NAMES.get(self.op, [])
        keys = [
            k for k in dims if k in (name, "*") or (name not in dims and k not in known)
        ]
        limits = [Limit(**dims[k]) for k in keys] + [
            Limit(max(least, not self.contract.empty))
        ]
        both = Limit(
            max(x.min for x in limits),
            min(x.max for x in limits),
            math.lcm(*(x.multiple for x in limits)),
        )
        return (
            Limit(**dims[name])
            if name in dims and not both.allows(both.fit(1))
            else both
        )

    def ranks(self, least: int = 0, most: int = 8, leading: int = 0) -> list[int]:
        """The ranks that the contract leaves; per-axis attributes skip the leading axes."""

        def suits(name: str, value: Any, rank: int) -> bool:
            if name in ("axis", "axes"):
                return all(-rank <= a < rank for a in np.ravel(value))
            return (
                name not in _PER_AXIS
                or not isinstance(value, list)
                or len(value) == rank - leading
            )

        low, high = self.contract.rank
        options = [
            rank
            for rank in range(max(least, low), min(most, high) + 1)
            if all(
                any(suits(k, v, rank) for v in vs)
                for k, vs in self.contract.attrs.items()
            )
        ]
        require(options)
        return options

    def rank(self, least: int = 0, most: int = 8, leading: int = 0) -> int:
        return self.draw.rank(self.ranks(least, most, leading))

    def make_room(self, elements: int) -> None:
        """Lifts the peer's size limit if the contract's smallest tensor is past it."""
        if elements > self.budget:
            self.budget = min(4 * elements, self.contract.max_elements)

    def dims(
        self,
        limits: list[Limit],
        rank: int,
        largest: Callable[[list[int]], int] = math.prod,
    ) -> list[int]:
        """A size for each limit, such that the largest tensor made of them is in budget."""

        def fit(sizes: list[int]) -> list[int]:
            return [limit.fit(size) for limit, size in zip(limits, sizes)]

        def fits(sizes: list[int]) -> bool:
            return largest([max(size, 1) for size in fit(sizes)]) <= self.budget

        self.make_room(largest([max(limit.fit(1), 1) for limit in limits]))
        sizes = fit(self.draw.sizes(len(limits), rank, fits))
        require(all(limit.allows(size) for limit, size in zip(limits, sizes)))
        return sizes

    def shape(self, rank: int, nonempty: Sequence[int] = ()) -> Shape:
        return tuple(
            self.dims([self.limit(least=int(i in nonempty)) for i in range(rank)], rank)
        )

    def broadcastable(
        self, count: int, least: int, most: int, budget: int
    ) -> list[Shape]:
        shapes, limit = (
            self.draw.broadcastable(count, least, most, budget),
            self.limit(),
        )
        whole = np.broadcast_shapes(*shapes)
        if not self.contract.broadcast:
            shapes = [whole] * count
        self.make_room(limit.fit(1) ** least)
        keeps_one = limit.allows(1)
        return [
            tuple(
                1 if size == 1 and keeps_one else limit.fit(full)
                for size, full in zip(shape, whole[len(whole) - len(shape) :])
            )
            for shape in shapes
        ]

    # Tensors

    def wants(self, layout: str) -> bool:
        return layout in self.layouts and self.draw.integer(0, 2) == 2

    def permutation(self, count: int) -> list[int]:
        left = list(range(count))
        return [left.pop(self.draw.integer(0, len(left) - 1)) for _ in range(count)]

    def layout(self, shape: Shape, strided: str) -> Layout:
        require(math.prod(shape) <= self.budget and len(shape) <= 8)
        require(self.contract.empty or 0 not in shape)
        strides = list(dense_strides(shape))
        if shape and strided in self.layouts and self.draw.integer(0, 1):
            transposed, sliced = self.choice(
                [(True, False), (False, True), (True, True)]
            )
            order = self.permutation(len(shape)) if transposed else range(len(shape))
            cut = self.draw.integer(0, len(shape) - 1) if sliced else None
            step, rest = (
                self.choice([(2, 0), (1, 1), (1, 3), (3, 0)]) if sliced else (1, 0)
            )
            span = 1
            for axis in reversed(order):
                strides[axis] = span * (step if axis == cut else 1)
                span = strides[axis] * max(shape[axis], 1) + (
                    span * rest if axis == cut else 0
                )
        return Layout(
            tuple(strides), self.draw.integer(1, 7) if self.wants("unaligned") else 0
        )

    def data(self, dtype: str, shape: Shape) -> np.ndarray:
        if kind(dtype) not in "fc":
            return narrow(self.draw.values(dtype, shape, True, 0), dtype)
        least, largest = self.contract.magnitudes(dtype)

        def confine(part: np.ndarray) -> np.ndarray:
            part = np.where(np.isfinite(part), np.clip(part, -largest, largest), part)
            return np.where(np.abs(part) < least, part * 0, part)

        values = widen(
            np.asarray(self.draw.values(dtype, shape, self.finite, largest)), dtype
        )
        values.real = confine(values.real)
        if kind(dtype) == "c":
            values.imag = confine(values.imag)
        return narrow(values, dtype)

    def input(
        self,
        shape: Sequence[int],
        dtype: str = "",
        within: tuple[int, int] | None = None,
    ) -> Input:
        shape, dtype = tuple(shape), dtype or self.dtype
        layout = self.layout(shape, "strided")
        strides, stored = list(layout.strides), list(shape)
        if shape and self.wants("reversed"):
            strides = [s * self.choice([1, -1]) for s in strides]
        if shape and self.wants("expanded"):
            axis = self.draw.integer(0, len(shape) - 1)
            strides[axis], stored[axis] = 0, min(shape[axis], 1)
        if within:
            values = narrow(self.draw.integers(dtype, tuple(stored), *within), dtype)
        else:
            values = self.data(dtype, tuple(stored))
        values = np.broadcast_to(values, shape).copy()
        self.case.inputs.append(
            Input(dtype, values, Layout(tuple(strides), layout.offset))
        )
        return self.case.inputs[-1]

    def output(self, shape: Sequence[int], dtype: str = "") -> None:
        shape = tuple(shape)
        self.case.outputs.append(
            Output(dtype or self.dtype, shape, self.layout(shape, "strided_output"))
        )

    def reduced(self, shape: Shape, axes: Sequence[int]) -> list[int]:
        keep = self.flag("keepdims")
        return [
            1 if i in axes else n for i, n in enumerate(shape) if keep or i not in axes
        ]
