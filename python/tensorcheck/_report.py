"""What a check found. The fields are the keys of the JSON report."""

import dataclasses
import json
import os
from dataclasses import dataclass
from typing import Any, TypeVar

Record = TypeVar("Record", "Finding", "KernelReport")


@dataclass(frozen=True, kw_only=True)
class Finding:
    property: str
    dtype: str
    message: str
    elements: int
    shrink_calls: int
    recurrences: int
    file: str | None = None
    invalid: str | None = None
    earlier_cases: int = 0
    intermittent: bool = False
    reason: str | None = None
    excused: int = 0
    beyond_mark: str | None = None
    input_class: str | None = None  # The JSON's `class`.
    # The place, among its kernel's findings, of the same fault in another dtype.
    same_as: int | None = None


@dataclass(frozen=True, kw_only=True)
class KernelReport:
    name: str
    op: str
    status: str
    cases: int
    unsupported: int
    outside_contract: int
    invalid_twins: int
    redrawn: int
    elements: int
    unjudged: int
    reach: list[dict[str, Any]]  # For each dtype.
    seconds: float
    findings: list[Finding]
    known: list[Finding]
    mended: list[str]
    warnings: list[str]
    reason: str | None = None
    passes_under: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Report:
    """It is true if the check passed, and prints as the command line's text."""

    seed: int
    kernels: list[KernelReport]  # The function's, and then its gradients'.
    text: str = dataclasses.field(repr=False)

    @property
    def findings(self) -> list[Finding]:
        return [finding for kernel in self.kernels for finding in kernel.findings]

    @property
    def passed(self) -> bool:
        statuses = {kernel.status for kernel in self.kernels}
        return statuses - {"skipped"} == {"passed"}

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.text


def findings_to_paste(kernel: KernelReport) -> list[tuple[Finding, str]]:
    """Returns one finding of each fault that a single call shows, with its file."""
    return [
        (finding, finding.file)
        for finding in kernel.findings
        if finding.same_as is None
        and not finding.earlier_cases
        and finding.file
        and os.path.exists(finding.file)
    ]


def _record(kind: type[Record], entry: dict[str, Any]) -> Record:
    names = {field.name for field in dataclasses.fields(kind)}
    return kind(**{key: value for key, value in entry.items() if key in names})


def parse_report(report: str, text: str) -> Report:
    root = json.loads(report)
    for entry in root["kernels"]:
        for key in ("findings", "known"):
            entry[key] = [
                _record(Finding, {**finding, "input_class": finding.get("class")})
                for finding in entry[key]
            ]
    kernels = [_record(KernelReport, entry) for entry in root["kernels"]]
    return Report(seed=root["seed"], kernels=kernels, text=text)
