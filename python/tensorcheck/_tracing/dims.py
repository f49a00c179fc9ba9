"""Works out which extents can vary, and which go together, by trying other shapes."""

import functools
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .._engine import Error
from .formula import Shape
from .trace import Trace, Tracer

Place = tuple[int, int]  # An input, and one of its axes.
Unit = tuple[Place, ...]  # Axes that are known to go together.
MOST_TRIES = 400
MOST_STEPS_TRIED = 12
# A dim that Python loops over grows only as far as these.
LONGEST_LOOP = 64
MOST_STEPS_IN_LOOPS = 400


@dataclass
class Dim:
    name: str
    factors: dict[Place, int]  # Each axis's extent is that times the dim's.
    example: int
    least: int
    most: int | None = None
    extras: dict[Place, int] = field(default_factory=dict)  # As in n+1.

    @property
    def is_fixed(self) -> bool:
        return self.least == self.most


def _divisors(number: int) -> list[int]:
    low = [n for n in range(1, math.isqrt(number) + 1) if number % n == 0]
    return sorted({*low, *(number // n for n in low)})


class Prober:
    def __init__(self, tracer: Tracer, first: Trace) -> None:
        self.tracer, self.first = tracer, first
        self.shapes = [x.shape for x in tracer.examples.inputs]
        self._trace = functools.cache(self._trace_anew)
        self._tries = 0

    def extent(self, place: Place) -> int:
        return self.shapes[place[0]][place[1]]

    def _trace_anew(self, shapes: tuple[Shape, ...]) -> Trace | None:
        self._tries += 1
        try:
            trace = self.tracer.trace(self.tracer.form_of(shapes))
        except Error:
            return None
        return trace if is_alike(trace, self.first) else None

    def with_extents(self, extents: Mapping[Place, int]) -> Trace | None:
        return self._trace(
            tuple(
                tuple(
                    extents.get((i, axis), extent) for axis, extent in enumerate(shape)
                )
                for i, shape in enumerate(self.shapes)
            )
        )

    def with_dim(self, dim: Dim, extent: int) -> Trace | None:
        return self.with_extents(
            {
                place: factor * extent + dim.extras.get(place, 0)
                for place, factor in dim.factors.items()
            }
        )

    def dim_of(self, places: Sequence[Place]) -> Dim | None:
        """Those axes as one dim, if the reference takes it both longer and shorter."""
        common = math.gcd(*map(self.extent, places))
        # Extents such as n and n + 1 may pass for a proportion, but are none.
        if common == 1 < max(map(self.extent, places)):
            return None
        name = f"{self.tracer.examples.inputs[min(places)[0]].name}_{min(places)[1]}"
        if not self.with_extents({place: 2 * self.extent(place) for place in places}):
            return None
        for step in _divisors(common)[:-1][:MOST_STEPS_TRIED] or [1]:
            count = common // step
            dim = Dim(
                name, {place: self.extent(place) // count for place in places}, count, 1
            )
            if self.with_dim(dim, max(count - 1, 1)) and self.with_dim(dim, count + 1):
                self.limit(dim)
                return dim
        return None

    def limit(self, dim: Dim) -> None:
        low, high = 1, dim.example
        while low < high:
            middle = low if low == 1 else (low + high) // 2
            low, high = (
                (low, middle) if self.with_dim(dim, middle) else (middle + 1, high)
            )
        dim.least = high
        doubled = self.with_dim(dim, 2 * dim.example)
        own = len(self.first.formula.steps)
        # A few steps come and go with the shapes, as a slice of everything does.
        if doubled is not None and len(doubled.formula.steps) >= own + max(
            dim.example, 2
        ):
            dim.most = max(
                dim.example, min(LONGEST_LOOP, dim.example * MOST_STEPS_IN_LOOPS // own)
            )

    def _groupings(self, units: Sequence[Unit]) -> Iterator[Sequence[Unit]]:
        for size in range(1, len(units) + 1):
            if size > 3 and size < len(units) - 1:
                continue
            for chosen in itertools.combinations(units, size):
                if self._tries < MOST_TRIES or size == len(units):
                    yield chosen

    def dims_among(self, units: Sequence[Unit]) -> tuple[list[Dim], list[Unit]]:
        """Returns the least groups of them that vary together, and those that are left."""
        dims, left = [], list(units)
        for chosen in self._groupings(units):
            if all(unit in left for unit in chosen) and (
                dim := self.dim_of(sum(chosen, ()))
            ):
                dims.append(dim)
                left = [unit for unit in left if unit not in chosen]
        if 1 < len(left) < len(units) and (dim := self.dim_of(sum(left, ()))):
            return [*dims, dim], []
        return dims, left


def is_alike(trace: Trace, first: Trace) -> bool:
    """Whether it has the outputs of the same op."""
    ranks = [y.rank for y in trace.outputs]
    return trace.updated == first.updated and ranks == [y.rank for y in first.outputs]


def _stated(prober: Prober, stated: Mapping[int, str]) -> tuple[list[Dim], set[Place]]:
    """Returns the dims that a user has named, and all the axes that were spoken of."""
    places: dict[str, dict[Place, int]] = defaultdict(dict)
    extras: dict[Place, int] = {}
    spoken = set()
    for i, text in stated.items():
        name, words = (
            prober.tracer.examples.inputs[i].name,
            text.replace(",", " ").split(),
        )
        if len(words) != len(prober.shapes[i]):
            raise Error(
                f"shapes: {name} has {len(prober.shapes[i])} axes, but {text!r} has {len(words)}"
            )
        for axis, word in enumerate(words):
            spoken.add((i, axis))
            if found := re.fullmatch(
                r"(?:([1-9]\d*)\*)?([A-Za-z_]\w*)(?:\+(\d+))?", word, re.ASCII
            ):
                places[found[2]][i, axis] = int(found[1] or 1)
                extras[i, axis] = int(found[3] or 0)
            elif word != str(prober.extent((i, axis))):
                raise Error(
                    f"shapes: {word!r} is no dim of {name}; write a name, a form such as 2*n or n+1, or its extent"
                )
    dims = []
    for name, factors in places.items():
        extents = {
            (prober.extent(place) - extras[place]) / factor
            for place, factor in factors.items()
        }
        if len(extents) > 1 or not min(extents).is_integer() or min(extents) < 0:
            raise Error(f"shapes: the examples do not agree on the dim {name!r}")
        dims.append(Dim(name, factors, int(min(extents)), 1, extras=extras))
        prober.limit(dims[-1])
    return dims, spoken


def _batch_of_one(prober: Prober, ones: Sequence[Unit]) -> list[Dim]:
    """An extent of 1 is there to broadcast, unless the first input's batch is 1."""
    rank = len(prober.shapes[0])
    firsts = [place for unit in ones for place in unit if place[1] == 0]
    if rank < 2 or (0, 0) not in firsts:
        return []
    alike = [place for place in firsts if len(prober.shapes[place[0]]) == rank]
    dim = prober.dim_of(alike) or prober.dim_of(firsts)
    return [dim] if dim else []


def find_dims(
    prober: Prober,
    pinned: Collection[Place],
    stated: Mapping[int, str],
    ties: Sequence[Unit],
) -> list[Dim]:
    """Every axis is in one of them. The fixed ones come last."""
    places = [
        (i, axis) for i, shape in enumerate(prober.shapes) for axis in range(len(shape))
    ]
    dims, spoken = _stated(prober, stated)
    dims = [dim for dim in dims if not any(place in pinned for place in dim.factors)]
    units = [
        *ties,
        *((place,) for place in places if not any(place in unit for unit in ties)),
    ]
    by_extent: dict[int, list[Unit]] = defaultdict(list)
    for unit in units:
        if not any(place in pinned or place in spoken for place in unit):
            by_extent[prober.extent(unit[0])].append(unit)
    dims += _batch_of_one(prober, by_extent.pop(1, []))
    by_extent.pop(0, None)
    stuck = []
    for alike in by_extent.values():
        found, left = prober.dims_among(alike)
        dims += found
        stuck += [sum(left, ())] if left else []
    # What is left may be in proportion, as n and 2n are.
    dims += prober.dims_among(stuck)[0]
    fixed: dict[int, list[Place]] = defaultdict(list)
    for place in places:
        if not any(place in dim.factors for dim in dims):
            fixed[prober.extent(place)].append(place)
    return dims + [
        Dim("", dict.fromkeys(own, 1), extent, extent, extent)
        for extent, own in fixed.items()
    ]
