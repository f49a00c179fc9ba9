"""The extents that must stay as the examples have them."""

from collections.abc import Collection
from typing import Any

from .._arguments import leaves
from . import dtypes
from .dims import Place
from .examples import Examples
from .formula import Formula


def _kept_integers(examples: Examples, kept: Collection[int]) -> set[int]:
    return {i for i in kept if dtypes.is_integer(examples.inputs[i].dtype)}


def kept_lengths(
    examples: Examples, formula: Formula, kept: Collection[int]
) -> list[Any]:
    """The values of the kept integers that Python reads."""
    read = _kept_integers(examples, kept) & formula.inputs_read
    return [x for i in read if (x := examples.inputs[i].values).size]


def _told_extents(
    examples: Examples, formula: Formula, kept: Collection[int]
) -> set[int]:
    """Those that are arguments, or that kept integers index or cut into parts."""
    call, integers = examples.call, _kept_integers(examples, kept)
    # A kernel may be told an extent that its reference has no use for.
    numbers = leaves((call.args, dict(call.kwargs)), int)
    for x in kept_lengths(examples, formula, kept):
        numbers += [int(x.max()), int(x.sum())]
    return {number for number in numbers if number > 2} | {
        use.extent
        for use in formula.index_uses
        if (inputs := formula.values[use.value].inputs) and inputs <= integers
    }


def pinned_places(
    examples: Examples,
    formula: Formula,
    kept: Collection[int],
    stated: Collection[int],
    vary: bool,
) -> set[Place]:
    told = _told_extents(examples, formula, kept)
    return {
        (i, axis)
        for i, x in enumerate(examples.inputs)
        for axis, extent in enumerate(x.shape)
        if not vary
        or i in kept
        or (i not in stated and (x.state_name or extent in told))
    }
