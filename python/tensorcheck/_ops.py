"""Ops of your own, composed of the catalogue's."""

import inspect
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _engine, _expressions
from ._engine import Error, Expr
from ._mistakes import deferred
from ._shipping import copy_without_import
from ._spellings import DType, catalogue_attrs, dtype_name, listed, plain
from ._structures import Structure

Reference = Callable[..., Expr | Sequence[Expr]]
_expressions.add_methods()


@dataclass(frozen=True)
class Frozen:
    """An input that gets no gradient. It may have a dtype of its own."""

    dims: str
    dtype: DType = ""


@dataclass(frozen=True)
class Output:
    """An output with a dtype of its own."""

    dims: str
    dtype: DType


@dataclass(frozen=True)
class Mask:
    """An input of booleans."""

    dims: str


@dataclass(frozen=True)
class Indices:
    """An input of integers, from 0 to below the extent of the dim `into`."""

    dims: str
    into: str


def apply(op: str, /, *inputs: Expr | float, **attrs: Any) -> Expr:
    """Returns the first output of another op, as a step of yours."""
    return apply_all(op, *inputs, **attrs)[0]


def apply_all(op: str, /, *inputs: Expr | float, **attrs: Any) -> list[Expr]:
    """Returns all the outputs of another op."""
    own = plain(attrs) if is_own(op) else catalogue_attrs(attrs)
    return _engine.apply(name_of(op), *inputs, **own)


def where(condition: Expr, a: Expr | float, b: Expr | float) -> Expr:
    return apply("where", condition, a, b)


def positions(count: int) -> Expr:
    """Returns 0, 1, ..., count - 1."""
    return _engine.positions(count)


def attributes_taken(function: Callable[..., Any], names: Sequence[str]) -> list[str]:
    parameters = parameters_of(function)
    if any(one.kind is one.VAR_KEYWORD for one in parameters):
        return list(names)
    return [one.name for one in parameters if one.name in names]


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # One that is written in C may have no signature.
        return []


@dataclass(frozen=True)
class Op:
    """What `op` gives. Calling it makes it a step of another op."""

    name: str
    _like: str
    _operands: list[tuple[str, str, str, str]]
    _attrs: dict[str, Sequence[Any]]
    _ranges: dict[str, tuple[float, float]]
    _hard_points: dict[str, Sequence[float]]
    _reference: Reference
    _mistake: str = ""  # If it could not be defined.

    def __call__(self, *inputs: Expr | float, **attrs: Any) -> Expr:
        return apply(name_of(self), *inputs, **attrs)

    def _register(self) -> None:
        inherited = list(_engine.attributes(name_of(self._like))) if self._like else []
        taken = attributes_taken(self._reference, [*inherited, *self._attrs])

        def reference(inputs: list[Expr], attrs: dict[str, Any]) -> Sequence[Expr]:
            # What its model has gained since a release is not inherited.
            given = {name: attrs[name] for name in taken if name in attrs}
            result = self._reference(*inputs, **given)
            return result if isinstance(result, (tuple, list)) else [result]  # type: ignore[list-item]

        _engine.define(
            self.name,
            self._like,
            self._operands,
            self._attrs,
            self._ranges,
            self._hard_points,
            reference,
        )
        _defined.pop(self.name, None)
        _defined[self.name] = self
        _mistaken.pop(self.name, None)


_defined: dict[str, Op] = {}
_mistaken: dict[str, Op] = {}


def is_own(name: str) -> bool:
    return name.partition(".")[0] in _defined


def mistakes() -> list[str]:
    """Returns what is wrong with each op that could not be defined."""
    return [one._mistake for one in _mistaken.values()]


def name_of(op: str | Op) -> str:
    """Raises Error for an op that could not be defined."""
    if not isinstance(op, (str, Op)):
        raise Error(f"the op must be a name or a @tensorcheck.op, but is {op!r:.80}")
    own = op if isinstance(op, Op) else _mistaken.get(op.partition(".")[0])
    if own is not None and own._mistake:
        raise Error(own._mistake)
    return op.name if isinstance(op, Op) else op


def _stand_in(reference: Reference, mistake: str, given: dict[str, Any]) -> Op:
    name = str(given.get("name") or getattr(reference, "__name__", reference))
    message = f"the op {name} is not defined: {mistake}"
    if name in _defined:
        # Kernels that are already declared keep the earlier op of that name.
        _defined[name]._register()
    _mistaken[name] = Op(name, "", [], {}, {}, {}, reference, message)
    return _mistaken[name]


def _operand(name: str, form: Any, role: str) -> tuple[str, str, str, str]:
    """The role is that of a form which has only dims."""
    if isinstance(form, str):
        return name, role, form, ""
    kinds = Output if role == "output" else Frozen | Mask | Indices | Structure
    if not isinstance(form, kinds):
        raise Error(f"{name}: expected its dims, such as 'm n', but got {form!r:.80}")
    detail = (
        dtype_name(form.dtype, name)
        if isinstance(form, (Frozen, Output))
        else getattr(form, "into", "")
    )
    return name, type(form).__name__.lower(), form.dims, detail


@deferred(_stand_in)
def op(
    *,
    inputs: Mapping[str, str | Frozen | Mask | Indices | Structure] | None = None,
    outputs: Mapping[str, str | Output] | None = None,
    updates: Sequence[str] = (),
    destroys: Sequence[str] = (),
    within: Mapping[str, tuple[float, float]] | None = None,
    hard_points: Mapping[str, Sequence[float]] | None = None,
    attrs: Mapping[str, Any] | None = None,
    like: str = "",
    name: str | None = None,
) -> Callable[[Reference], Op]:
    """Defines an op by the dims of its tensors, and by the decorated formula."""
    for key, forms in (("inputs", inputs), ("outputs", outputs)):
        if not isinstance(forms or {}, Mapping):
            raise Error(f"{key}: expected a dict, such as {{'x': 'm n'}}")
    operands = [
        *(_operand(own, form, "data") for own, form in (inputs or {}).items()),
        *(_operand(own, form, "output") for own, form in (outputs or {}).items()),
        *((own, "updates", "", "") for own in listed(updates)),
        *((own, "destroys", "", "") for own in listed(destroys)),
    ]

    def define(reference: Reference) -> Op:
        own = Op(
            name or reference.__name__,
            like,
            operands,
            {key: listed(values) for key, values in plain(attrs or {}).items()},
            plain(within or {}),
            plain(hard_points or {}),
            reference,
        )
        own._register()
        return own

    return define


def pack_ops(needed: Sequence[str] | None = None) -> bytes:
    """Any of the user's ops may be a step of another, so it is all or none."""
    ops = list(_defined.values())
    if needed is not None and not any(map(is_own, needed)):
        ops = []
    return copy_without_import(ops, {one._reference.__module__ for one in ops})


def unpack_ops(packed: bytes | Sequence[Any]) -> None:
    ops: Any = pickle.loads(packed) if isinstance(packed, bytes) else packed
    for one in ops:
        one._register()
