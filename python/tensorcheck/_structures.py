"""Inputs of integers whose values hang together. They are of int32.

`into` and `most` name a dim, or several whose extents multiply.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ._engine import Error


@dataclass(frozen=True)
class Offsets:
    """Where each segment of the dim `into` starts, and where the last ends."""

    dims: str
    into: str


@dataclass(frozen=True)
class Lengths:
    """Counts from 0 to the extent of `most`."""

    dims: str
    most: str

    @property
    def into(self) -> str:
        return self.most


@dataclass(frozen=True)
class DistinctIndices:
    """Indices of which none comes twice."""

    dims: str
    into: str


@dataclass(frozen=True)
class Experts:
    """Indices that differ along their last axis, as a token's experts do."""

    dims: str
    into: str


@dataclass(frozen=True)
class PageTable:
    """[sequences, pages]: the pages that hold each sequence.

    The pools are inputs [page, slot, ...], and get poison in the slots that the
    input `lengths` leaves unused.
    """

    dims: str
    lengths: str
    pools: Sequence[str]

    @property
    def into(self) -> str:
        if isinstance(self.pools, str):
            raise Error("pools must be a list of names")
        return " ".join([self.lengths, *self.pools])


Structure = Offsets | Lengths | DistinctIndices | Experts | PageTable
