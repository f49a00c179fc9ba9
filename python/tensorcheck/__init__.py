"""Finds wrong tensor kernels, and the smallest input that shows each fault."""

from ._cases import Case, load
from ._compare.api import assert_matches, compare
from ._engine import Error, Expr, NoDevice
from ._kernel import Kernel, kernel
from ._ops import (
    Frozen,
    Indices,
    Mask,
    Op,
    Output,
    apply,
    apply_all,
    op,
    positions,
    where,
)
from ._report import Finding, KernelReport, Report
from ._structures import DistinctIndices, Experts, Lengths, Offsets, PageTable
from ._worker import Unavailable, Unsupported

__all__ = [
    "Case",
    "DistinctIndices",
    "Error",
    "Experts",
    "Expr",
    "Finding",
    "Frozen",
    "Indices",
    "Kernel",
    "KernelReport",
    "Lengths",
    "Mask",
    "NoDevice",
    "Offsets",
    "Op",
    "Output",
    "PageTable",
    "Report",
    "Unavailable",
    "Unsupported",
    "apply",
    "apply_all",
    "assert_matches",
    "compare",
    "kernel",
    "load",
    "op",
    "positions",
    "where",
]
