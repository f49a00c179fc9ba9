"""Ops of your own, composed of the catalogue's."""

import inspect
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _engine, _expressions
from ._engine import Expr
from ._shipping import copy_without_import
from ._structures import Structure

Reference = Callable[..., Expr | Sequence[Expr]]
_expressions.add_methods()


@dataclass(frozen=True)
class Frozen:
    """An input that gets no gradient. It may have a dtype of its own."""

    dims: str
    dtype: str = ""


@dataclass(frozen=True)
class Output:
    """An output with a dtype of its own."""

    dims: str
    dtype: str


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
    return _engine.apply(op, *inputs, **attrs)[0]


def apply_all(op: str, /, *inputs: Expr | float, **attrs: Any) -> list[Expr]:
    """Returns all the outputs of another op."""
    return _engine.apply(op, *inputs, **attrs)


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
    except ValueError:  # One that is written in C may have no signature.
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

    def __call__(self, *inputs: Expr | float, **attrs: Any) -> Expr:
        return apply(self.name, *inputs, **attrs)

    def _register(self) -> None:
        inherited = list(_engine.attributes(self._like)) if self._like else []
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


_defined: dict[str, Op] = {}


def op(
    *,
    inputs: Mapping[str, str | Frozen | Mask | Indices | Structure] | None = None,
    outputs: Mapping[str, str | Output] | None = None,
    updates: Sequence[str] = (),
    destroys: Sequence[str] = (),
    within: Mapping[str, tuple[float, float]] | None = None,
    hard_points: Mapping[str, Sequence[float]] | None = None,
    attrs: Mapping[str, Sequence[Any]] | None = None,
    like: str = "",
    name: str | None = None,
) -> Callable[[Reference], Op]:
    """Defines an op by the dims of its tensors, and by the decorated formula."""
    operands = []
    for own, form in (inputs or {}).items():
        if isinstance(form, str):
            operands.append((own, "data", form, ""))
        else:
            role = type(form).__name__.lower()
            operands.append(
                (
                    own,
                    role,
                    form.dims,
                    getattr(form, "into", getattr(form, "dtype", "")),
                )
            )
    for own, given in (outputs or {}).items():
        output = Output(given, "") if isinstance(given, str) else given
        operands.append((own, "output", output.dims, output.dtype))
    operands += [(own, "updates", "", "") for own in updates]
    operands += [(own, "destroys", "", "") for own in destroys]

    def define(reference: Reference) -> Op:
        own = Op(
            name or reference.__name__,
            like,
            operands,
            {**(attrs or {})},
            {**(within or {})},
            {**(hard_points or {})},
            reference,
        )
        own._register()
        return own

    return define


def pack_ops(needed: Sequence[str] | None = None) -> bytes:
    """Any of the user's ops may be a step of another, so it is all or none."""
    ops = list(_defined.values())
    if needed is not None and all(
        name.split(".")[0] not in _defined for name in needed
    ):
        ops = []
    return copy_without_import(ops, {one._reference.__module__ for one in ops})


def unpack_ops(packed: bytes | Sequence[Any]) -> None:
    ops: Any = pickle.loads(packed) if isinstance(packed, bytes) else packed
    for one in ops:
        one._register()
