"""A kernel's contract."""

import sys
from dataclasses import dataclass, field
from typing import Any

from tensors import finfo, kind


@dataclass(frozen=True)
class Limit:
    """The sizes that one dimension may have."""

    min: int = 0
    max: int = sys.maxsize
    multiple: int = 1

    def allows(self, size: int) -> bool:
        return self.min <= size <= self.max and size % self.multiple == 0

    def fit(self, size: int) -> int:
        """Size itself if it is allowed; other sizes are spread over the allowed ones."""
        if self.allows(size):
            return size
        first = -(-max(self.min, 1) // self.multiple) * self.multiple
        options = range(first, self.max + 1, self.multiple)
        if not options:
            return 0
        index = (
            max(size - 1, 0) if size < first else -(-(size - first) // self.multiple)
        )
        return options[index % len(options)]


@dataclass
class Contract:
    dtypes: list[str]
    device: str = "cpu"
    rank: tuple[int, int] = (0, 8)
    attrs: dict[str, list[Any]] = field(default_factory=dict)
    dims: dict[str, dict[str, int]] = field(default_factory=dict)
    broadcast: bool = True
    empty: bool = True
    max_elements: int = 1 << 20
    layouts: list[str] = field(default_factory=list)
    values: str = "any"
    accumulate: str | None = None
    subnormals: str = "keep"
    # A test with fixed tolerances and valid cases has no use for the rest.
    ulps: Any = None
    multiply: str | None = None
    signed_zeros: bool = False
    deterministic: bool = True
    validates: bool = False

    def largest_intermediate(self, dtype: str) -> float:
        wide = "f64" if dtype in ("f64", "c128") else "f32"
        return float(finfo((self.accumulate or wide).replace("tf32", "f32")).max)

    def magnitudes(self, dtype: str) -> tuple[float, float]:
        """The least and greatest magnitude of a finite, nonzero input."""
        assert kind(dtype) in "fc"
        info = finfo(dtype)
        least = float(info.smallest_normal) if self.subnormals == "flush" else 0.0
        if self.values != "moderate":
            return least, float(info.max)
        exponent = info.maxexp // 4
        return max(float(info.smallest_normal), 2.0 ** -max(exponent, 8)), 2.0**exponent
