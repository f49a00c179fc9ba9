"""Writes tests/ops/reference_values/<family>.jsonl, the same on every run."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import numpy as np
from mpmath import mp

from . import (
    binary,
    casts,
    complex_elementwise,
    integer_elementwise,
    movement,
    normalization,
    ordering,
    products,
    reductions,
    unary,
    windows,
)
from .records import Record

Family = Callable[[Random], Iterator[Record]]

FAMILIES: dict[str, Family] = {
    "unary": unary.records,
    "binary": binary.records,
    "integer_elementwise": integer_elementwise.records,
    "complex_elementwise": complex_elementwise.records,
    "casts": casts.records,
    "reductions": reductions.records,
    "normalization": normalization.records,
    "products": products.records,
    "windows": windows.records,
    "ordering": ordering.records,
    "movement": movement.records,
}
FOLDER = Path(__file__).resolve().parents[2] / "tests/ops/reference_values"

# Enough to hold any sum of doubles exactly: they span 2,098 bits.
WORKING_BITS = 2400


def render(name: str, bits: int) -> str:
    with mp.workprec(bits), np.errstate(all="ignore"):
        return "".join(r.to_json() + "\n" for r in FAMILIES[name](Random(name)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="compare with the files, and write none"
    )
    check_only = parser.parse_args().check
    for name in FAMILIES:
        text = render(name, WORKING_BITS)
        if text != render(name, 2 * WORKING_BITS):
            sys.exit(f"{name}: {WORKING_BITS} bits do not settle every rounding")
        path = FOLDER / f"{name}.jsonl"
        if not check_only:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{path} is out of date")
    return 0


if __name__ == "__main__":
    sys.exit(main())
