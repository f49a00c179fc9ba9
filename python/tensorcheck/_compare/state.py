"""Matches the parameters and buffers of a kernel's module with its reference's."""

import hashlib
import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._tracing.examples import is_module, state_of


@dataclass(frozen=True)
class Entry:
    name: str
    kind: tuple[str, tuple[int, ...]]  # Its dtype and its shape.
    digest: bytes
    can_be_set: bool  # A plain attribute cannot.
    is_learned: bool


def entries_of(function: Any) -> list[Entry]:
    if not is_module(function):
        return []
    tracer = importlib.import_module("tensorcheck._tracing.torch_tracer")
    state = state_of(function)
    plain = {
        f"{prefix}.{name}": x
        for prefix, module in function.named_modules()
        for name, x in vars(module).items()
        if isinstance(x, tracer.torch.Tensor) and x.numel() > 1
    }
    return [
        Entry(
            name,
            (str(x.dtype), tuple(x.shape)),
            hashlib.sha256(tracer.to_numpy(x).tobytes()).digest(),
            name in state,
            x.requires_grad,
        )
        for name, x in {**state, **plain}.items()
    ]


@dataclass(frozen=True)
class Matching:
    names: dict[str, str]  # From the kernel's to the reference's.
    kept: list[str]  # Of the reference's, those that must not be drawn.
    strays: Sequence[str] = ()  # The kernel's that have no match.


def _bare(name: str) -> str:
    return name.replace("_orig_mod.", "")  # As torch.compile names them.


def match(own: Sequence[Entry], theirs: Sequence[Entry]) -> Matching:
    """By name, or else by equal values, in order."""
    names: dict[str, str] = {}
    left = [one for one in theirs if one.can_be_set]
    constants = {(one.kind, one.digest) for one in theirs if not one.can_be_set}
    own = [
        one for one in own if one.can_be_set or (one.kind, one.digest) not in constants
    ]
    for key in (lambda one: _bare(one.name), lambda one: one.digest):
        for one in own:
            alike = [
                other
                for other in left
                if other.kind == one.kind and key(other) == key(one)
            ]
            if one.can_be_set and one.name not in names and alike:
                names[one.name] = alike[0].name
                left.remove(alike[0])
    if len(names) < len(own):
        # The kernel's other tensors may be made from any of them.
        return Matching(
            names,
            [one.name for one in theirs if one.can_be_set],
            [one.name for one in own if one.name not in names],
        )
    # A kernel may work a buffer out for itself, but not what is learned.
    return Matching(names, [one.name for one in left if not one.is_learned])
