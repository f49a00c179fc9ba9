"""Tensors that can be written to, and their views. A formula's values never change."""

from collections.abc import Callable, Sequence

from . import arithmetic, indexing, moves
from .formula import Value

Forward = Callable[[Value], Value]
Back = Callable[[Value, Value], Value]  # From the whole and a new part.


class Cell:
    def __init__(self, value: Value) -> None:
        self._value = value

    def read(self) -> Value:
        return self._value

    def write(self, value: Value) -> None:
        old = self.read()
        self._store(indexing.fitted(arithmetic.cast(value, old.dtype), old.shape))

    def _store(self, value: Value) -> None:
        self._value = value

    def reshaped(self, shape: Sequence[int]) -> "Cell":
        return View(
            self,
            lambda x: moves.reshape(x, shape),
            lambda x, part: moves.reshape(part, x.shape),
        )

    def transposed(self, order: Sequence[int]) -> "Cell":
        back = moves.inverse_order(order)
        return View(
            self,
            lambda x: moves.transpose(x, order),
            lambda _, part: moves.transpose(part, back),
        )

    def sliced(self, axis: int, where: slice) -> "Cell":
        kept = range(self.read().shape[axis])[where]

        def back(x: Value, part: Value) -> Value:
            before = moves.sliced(x, axis, slice(kept.start))
            after = moves.sliced(x, axis, slice(kept.start + len(kept), None))
            return moves.concat([before, part, after], axis)

        return View(
            self,
            lambda x: moves.sliced(x, axis, where),
            back if kept.step == 1 else None,
        )

    def selected(self, axis: int, place: int) -> "Cell":
        shape = self.read().shape
        first = range(shape[axis])[place]
        return self.sliced(axis, slice(first, first + 1)).reshaped(
            moves.with_extent(shape, axis)
        )


class View(Cell):
    def __init__(self, base: Cell, forward: Forward, back: Back | None = None) -> None:
        self._base, self._forward, self._back = base, forward, back or self._put_back
        self._seen = base.read()
        super().__init__(forward(self._seen))

    def read(self) -> Value:
        if (whole := self._base.read()) is not self._seen:
            self._seen, self._value = whole, self._forward(whole)
        return self._value

    def _store(self, value: Value) -> None:
        self._base._store(self._back(self._base.read(), value))

    def _put_back(self, x: Value, part: Value) -> Value:
        places = self._forward(
            moves.reshape(arithmetic.positions(x.formula, x.size), x.shape)
        )
        args = map(moves.flatten, (x, places, part))
        return moves.reshape(
            x.formula.step("put", list(args), x.dtype, axis=0, reduce="set"), x.shape
        )
