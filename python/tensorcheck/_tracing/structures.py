"""The structured inputs that a user has named among a reference's shapes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine import Error
from .._structures import (
    DistinctIndices,
    Experts,
    Lengths,
    Offsets,
    PageTable,
    Structure,
)
from . import dtypes
from .examples import Examples
from .formula import Shape

# In the order of the engine's Structure::Kind.
KINDS = (Offsets, Lengths, DistinctIndices, Experts, PageTable)


@dataclass(frozen=True)
class Placed:
    """A structure, with inputs and their axes in place of names."""

    kind: type
    input: int
    into: Sequence[tuple[int, int]]
    lengths: int = 0
    pools: Sequence[int] = ()

    def description(self) -> dict[str, Any]:
        return {**vars(self), "kind": KINDS.index(self.kind)}

    def extent(self, shapes: Sequence[Shape]) -> int:
        return math.prod(shapes[i][axis] for i, axis in self.into)

    def broken_rule(self, values: Any, shapes: Sequence[Shape]) -> str | None:
        extent = self.extent(shapes)
        most = extent if self.kind in (Offsets, Lengths) else extent - 1
        if ((values < 0) | (values > most)).any():
            return f"be from 0 to {most}"
        if self.kind is Offsets:
            rises = (
                values.ndim == 1
                and values.size > 1
                and (values[1:] >= values[:-1]).all()
            )
            return (
                None
                if rises and (values[0], values[-1]) == (0, most)
                else f"rise from 0 to {most}"
            )
        if self.kind not in (DistinctIndices, Experts):
            return None
        lines = np.sort(
            np.atleast_1d(values) if self.kind is Experts else values.ravel()
        )
        return "differ" if (lines[..., 1:] == lines[..., :-1]).any() else None

    def simplest(self, shapes: Sequence[Shape]) -> Any:
        """Values to trace with, until some are drawn."""
        shape = shapes[self.input]
        extent = self.extent(shapes)
        if self.kind is Offsets:
            return np.arange(shape[0]) * extent // max(shape[0] - 1, 1)
        if self.kind is Lengths:
            return np.full(shape, extent)
        return np.arange(math.prod(shape)).reshape(shape) % max(extent, 1)


def dims_of(stated: str | Structure) -> str:
    if not isinstance(stated, (str, *KINDS)):
        raise Error(f"shapes: {stated!r} is neither dims nor a structured input")
    return stated if isinstance(stated, str) else stated.dims


def placed_among(
    examples: Examples, shapes: Mapping[str, str | Structure]
) -> dict[int, Placed]:
    def number(name: str) -> int:
        return examples.number_of(name, "shapes")

    places = {
        word: (number(name), axis)
        for name, stated in shapes.items()
        for axis, word in enumerate(dims_of(stated).replace(",", " ").split())
        if axis < len(examples.inputs[number(name)].shape)
    }
    placed = {}
    for name, stated in shapes.items():
        if isinstance(stated, str):
            continue
        i = number(name)
        if not dtypes.is_integer(examples.inputs[i].dtype):
            raise Error(f"shapes: {name} is structured, so it must be of integers")
        if isinstance(stated, PageTable):
            pools = list(map(number, stated.pools))
            extents = {examples.inputs[pool].shape[:2] for pool in pools}
            if len(extents) != 1 or len(min(extents)) != 2:
                raise Error(
                    f"shapes: the pools of {name} must start with the same two axes"
                )
            if not isinstance(shapes.get(stated.lengths), Lengths):
                raise Error(f"shapes: {stated.lengths} must be given as Lengths")
            placed[i] = Placed(
                PageTable, i, [(pools[0], 0)], number(stated.lengths), pools
            )
            continue
        words = stated.into.split()
        if not words or not places.keys() >= set(words):
            raise Error(
                f"shapes: no input there has the dims {stated.into!r}, which {name} needs"
            )
        placed[i] = Placed(type(stated), i, [places[word] for word in words])
    for i, one in placed.items():
        x = examples.inputs[i]
        if rule := one.broken_rule(
            x.values, [other.shape for other in examples.inputs]
        ):
            raise Error(f"shapes: the values in the example of {x.name} must {rule}")
    return placed
