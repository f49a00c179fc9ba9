"""Finds wrong tensor kernels, and the smallest input that shows each fault."""

from ._cases import Case, load
from ._engine import Error, Expr, NoDevice
from ._kernel import Kernel, kernel
from ._ops import Frozen, Indices, Mask, Op, apply, op, positions
from ._report import Finding, KernelReport, Report
from ._worker import Unavailable, Unsupported

__all__ = [
    "Case",
    "Error",
    "Expr",
    "Finding",
    "Frozen",
    "Indices",
    "Kernel",
    "KernelReport",
    "Mask",
    "NoDevice",
    "Op",
    "Report",
    "Unavailable",
    "Unsupported",
    "apply",
    "kernel",
    "load",
    "op",
    "positions",
]
