"""Stands for a NumPy array in a trace."""

import contextlib
import functools
import inspect
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._arguments import leaves, mapped
from .._frameworks import NUMPY_DTYPES
from . import arithmetic, dtypes, indexing, moves, numpy_functions, reductions
from .cells import Cell, View
from .formula import Formula, Value
from .numpy_functions import FUNCTIONS, REDUCING, our_dtype

# NumPy itself works out the shapes of these, on an array that takes no memory.
RESHAPES = ("reshape", "ravel", "squeeze", "expand_dims", "atleast_1d", "atleast_2d")
TRANSPOSES = ("transpose", "swapaxes", "moveaxis", "permute_dims", "matrix_transpose")
METHODS = (
    "sum prod mean max min any all var std argmax argmin argsort cumsum cumprod clip round "
    "dot take repeat nonzero diagonal copy ravel squeeze swapaxes"
)


def _hollow(shape: Sequence[int]) -> Any:
    return np.broadcast_to(False, tuple(shape))


def as_operand(formula: Formula, x: Any) -> Any:
    """Python's numbers stay as they are, since they have no dtype of their own."""
    if isinstance(x, Traced):
        return x.cell.read()
    if isinstance(x, np.integer):
        return int(x)
    if isinstance(x, np.generic) and dtypes.is_float(our_dtype(x.dtype)):
        return formula.number(float(x), our_dtype(x.dtype))
    return formula.literal(x, our_dtype(x.dtype))


def wrapped(result: Any) -> Any:
    return mapped(result, Value, lambda y: Traced(Cell(y)))


class Traced(NDArrayOperatorsMixin):
    def __init__(self, cell: Cell, is_dense: bool = True) -> None:
        self.cell, self._is_dense = cell, is_dense

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray  # For a reference that asks isinstance.

    shape = property(lambda self: self.cell.read().shape)
    ndim = property(lambda self: self.cell.read().rank)
    size = property(lambda self: self.cell.read().size)
    dtype = property(lambda self: NUMPY_DTYPES[self.cell.read().dtype])
    T = property(lambda self: np.transpose(self))
    mT = property(lambda self: np.swapaxes(self, -1, -2))

    @contextlib.contextmanager
    def _operation(self, name: str) -> Iterator[Formula]:
        formula = self.cell.read().formula
        formula.enter(sys._getframe())
        try:
            yield formula
        except NotImplementedError as reason:
            raise formula.refuse(name, str(reason)) from None

    def _operands(self, given: Any) -> Any:
        formula = self.cell.read().formula
        return mapped(given, (np.ndarray, np.generic), lambda x: as_operand(formula, x))

    def _concrete(self, operation: str) -> Any:
        with self._operation(operation) as formula:
            return formula.concrete(self.cell.read(), operation)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self._concrete("a conversion to a NumPy array").astype(
            dtype or self.dtype
        )

    def __bool__(self) -> bool:
        return bool(self._concrete("bool()"))

    def __int__(self) -> int:
        return int(self._concrete("int()"))

    def __float__(self) -> float:
        return float(self._concrete("float()"))

    def __index__(self) -> int:
        if self.shape != () or not dtypes.is_integer(self.cell.read().dtype):
            raise TypeError("only an integer can be an index")
        return int(self)

    def item(self) -> Any:
        return self._concrete("item()").item()

    def tolist(self) -> Any:
        return self._concrete("tolist()").tolist()

    def __len__(self) -> int:
        return len(_hollow(self.shape))

    def __iter__(self) -> Iterator["Traced"]:
        return (self[i] for i in range(len(self)))

    def __getattr__(self, name: str) -> Any:
        if name in METHODS.split():
            return functools.partial(getattr(np, name), self)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        with self._operation(f"ndarray.{name}"):
            raise NotImplementedError("no formula has it")

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        if not copy and np.dtype(dtype) == self.dtype:
            return self
        with self._operation("astype"):
            return wrapped(arithmetic.cast(self.cell.read(), our_dtype(dtype)))

    def reshape(self, *shape: Any) -> Any:
        return np.reshape(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Any:
        return np.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self) -> Any:
        return np.copy(np.ravel(self))

    def fill(self, value: Any) -> None:
        self[...] = value

    def __array_ufunc__(
        self, ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> Any:
        name = ufunc.__name__
        with self._operation(f"numpy.{name}" + f".{method}" * (method != "__call__")):
            if out is not None and type(out[0]) is not Traced:
                raise NotImplementedError(
                    "it writes to an array that was not made in the reference"
                )
            if method == "at" and name in ("add", "multiply", "maximum", "minimum"):
                return self._write(inputs[0], inputs[1], inputs[2], REDUCING[name])
            operands = self._operands(
                [np.asarray(x) if isinstance(x, (list, tuple)) else x for x in inputs]
            )
            if method == "__call__" and set(options) <= {"dtype"}:
                result = numpy_functions.call_ufunc(ufunc, operands, **options)
            elif method == "reduce" and name in REDUCING:
                result = _call(
                    FUNCTIONS[REDUCING[name]], operands, {"axis": 0, **options}
                )
            elif method == "accumulate" and name in ("add", "multiply"):
                result = _call(
                    FUNCTIONS[f"cum{REDUCING[name]}"], operands, {"axis": 0, **options}
                )
            else:
                raise NotImplementedError("no formula has it in that form")
            if out is None:
                return wrapped(result)
            out[0].cell.write(result)
            return out[0]

    def __array_function__(
        self, func: Any, _: Any, args: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        name = func.__name__
        with self._operation(f"numpy.{name}") as formula:
            if name in (
                *RESHAPES,
                *TRANSPOSES,
                "flip",
                "broadcast_to",
                "split",
                "array_split",
            ):
                return args[0]._viewed(func, args[1:], options)
            if name in ("shape", "ndim", "size"):
                return func(_hollow(self.shape), *args[1:])
            if name == "result_type":
                return func(*(x.dtype if type(x) is Traced else x for x in args))
            if name == "put_along_axis":
                return args[0].cell.write(
                    _call(
                        numpy_functions.put_along_axis,
                        self._operands(args),
                        self._operands(options),
                    )
                )
            if name in FUNCTIONS:
                return wrapped(
                    _call(
                        FUNCTIONS[name], self._operands(args), self._operands(options)
                    )
                )
            used = {
                i for x in leaves((args, options), Traced) for i in x.cell.read().inputs
            }
            if any(dtypes.is_float(formula.inputs[i].dtype) for i in used):
                raise NotImplementedError("no formula has it")
            # NumPy works out for itself what depends on no drawn value.
            real = mapped((args, options), Traced, lambda x: x._concrete(name))
            return mapped(
                func(*real[0], **real[1]),
                np.ndarray,
                lambda y: wrapped(as_operand(formula, y)),
            )

    def _viewed(self, func: Any, args: Sequence[Any], options: dict[str, Any]) -> Any:
        name = func.__name__
        args = mapped(args, Traced, lambda x: x.tolist())
        if name in TRANSPOSES:
            marked = func(_hollow(range(2, self.ndim + 2)), *args, **options)
            return Traced(
                self.cell.transposed([extent - 2 for extent in marked.shape]), False
            )
        if name == "flip":
            axes = reductions.axes_of(self.cell.read(), [*args, options.get("axis")][0])
            return Traced(View(self.cell, lambda x: moves.flip(x, axes)), False)
        if options.get("order", "C") != "C" or "F" in args:
            raise NotImplementedError("only the order C is traced")
        result = func(_hollow(self.shape), *args, **options)
        if name == "broadcast_to":
            return Traced(
                View(self.cell, lambda x: moves.broadcast(x, result.shape)), False
            )
        if name in RESHAPES:
            view = self.cell.reshaped(result.shape)
            only_adds_ones = [n for n in result.shape if n > 1] == [
                n for n in self.shape if n > 1
            ]
            return Traced(
                view if self._is_dense or only_adds_ones else _MaybeACopy(view),
                self._is_dense,
            )
        axis = moves.axis_of([*args[1:], options.get("axis", 0)][0], self.ndim)
        ends = np.cumsum([part.shape[axis] for part in result]).tolist()
        return [
            Traced(self.cell.sliced(axis, slice(begin, end)), False)
            for begin, end in zip([0, *ends], ends)
        ]

    def _basic(self, key: Any) -> tuple[Cell, list[Value | None]]:
        """Returns the view that slices make, and the arrays that index its axes."""
        formula = self.cell.read().formula
        keys = [
            np.asarray(k) if isinstance(k, (list, range)) else k
            for k in (key if isinstance(key, tuple) else [key])
        ]
        keys = self._operands(keys)
        arrays = any(isinstance(k, Value) for k in keys)
        used = sum(
            k.rank
            if isinstance(k, Value) and k.dtype == "bool"
            else k is not None and k is not ...
            for k in keys
        )
        if used > self.ndim:
            raise IndexError(f"there are too many indices for the shape {self.shape}")
        cell, axis = self.cell, 0
        indices: list[Value | None] = []
        for k in keys:
            if isinstance(k, Value):
                indices.append(k)
                axis += k.rank if k.dtype == "bool" else 1
            elif k is ... or k is None or isinstance(k, slice):
                shape = cell.read().shape
                if k is None:
                    cell = cell.reshaped((*shape[:axis], 1, *shape[axis:]))
                elif k is not ...:
                    ends = (
                        None if end is None else operator.index(end)
                        for end in (k.start, k.stop, k.step)
                    )
                    cell = cell.sliced(axis, slice(*ends))
                count = self.ndim - used if k is ... else 1
                indices += [None] * count
                axis += count
            elif arrays:
                indices.append(
                    formula.literal(range(cell.read().shape[axis])[k], "i64")
                )
                axis += 1
            else:
                cell = cell.selected(axis, k)
        return cell, indices if arrays else []

    def __getitem__(self, key: Any) -> Any:
        with self._operation("indexing"):
            cell, indices = self._basic(key)
            if indices:
                return wrapped(indexing.index(cell.read(), indices))
            # An element is a copy.
            if cell.read().rank == 0:
                return wrapped(cell.read())
            return Traced(
                cell,
                self._is_dense
                and isinstance(key, (int, slice))
                and getattr(key, "step", None) is None,
            )

    def __setitem__(self, key: Any, value: Any) -> None:
        with self._operation("indexing"):
            self._write(self, key, value, "set")

    def _write(self, target: Any, key: Any, value: Any, reduce: str) -> None:
        if type(target) is not Traced:
            raise NotImplementedError(
                "it writes to an array that was not made in the reference"
            )
        cell, indices = target._basic(key)
        old = cell.read()
        new = self._operands(
            np.asarray(value) if isinstance(value, (list, tuple)) else value
        )
        if not isinstance(new, Value):
            new = arithmetic.constant(old.formula, new, old.dtype)
        if not indices and reduce != "set":
            raise NotImplementedError("its indices must be arrays")
        cell.write(indexing.index_put(old, indices, new, reduce) if indices else new)


class _MaybeACopy(Cell):
    """Whether NumPy's reshape of such an array is a view depends on its strides."""

    def __init__(self, view: Cell) -> None:
        super().__init__(view.read())

    def _store(self, value: Value) -> None:
        raise NotImplementedError(
            "it writes to a reshape that may be a copy; copy it first"
        )


_signature = functools.cache(inspect.signature)


def _call(
    rule: Callable[..., Any], args: Sequence[Any], options: dict[str, Any]
) -> Any:
    options = {
        key: value for key, value in options.items() if (key, value) != ("out", None)
    }
    try:
        _signature(rule).bind(*args, **options)
    except TypeError as error:
        raise NotImplementedError(f"no formula has it in that form: {error}") from None
    return rule(*args, **options)
