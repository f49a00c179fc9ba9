#!/usr/bin/env python3
"""Scores the reports of runs on a zoo.

Exits 0 if, in every report, each bug was caught and shrunk to within twice its
witness (or to 4 elements), every right kernel passed with at most a tenth of
its elements unjudged, and each fault was found under its own property. No bug
may have a `passes_under` unless it is listed as excusable. Give each run an
empty corpus.
"""

import argparse
import csv
import json
import math
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MOST_UNJUDGED = 0.10
WRONG_RESULT = ("accuracy", "memory", "determinism")

Kernels = dict[str, dict[str, Any]]


@dataclass
class Labels:
    """What a run must say of each kernel, by the kernel's name."""

    witness_sizes: dict[str, int]
    bug_properties: dict[str, str]  # For those that are not just a wrong result.
    right: list[str]
    fault_properties: dict[str, str]
    excusable: set[str]  # Bugs that are right on ordinary inputs, but for rounding.


@dataclass
class Score:
    summary: str
    complaints: list[str]


def read_table(path: Path) -> list[dict[str, str]]:
    with open(path, newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_labels(zoo: Path) -> Labels:
    labels = Labels({}, {}, [], {}, set())
    for row in read_table(zoo / "bugs.tsv"):
        labels.witness_sizes["bug." + row["name"]] = int(row["witness_elements"])
        if row.get("property", "-") != "-":
            labels.bug_properties["bug." + row["name"]] = row["property"]
        labels.right.append("fixed." + row["name"])
    if (zoo / "honest.txt").exists():
        labels.right += (zoo / "honest.txt").read_text().split()
    if (zoo / "faults.tsv").exists():
        for row in read_table(zoo / "faults.tsv"):
            labels.fault_properties["fault." + row["name"]] = row["property"]
    if (zoo / "excusable.tsv").exists():
        rows = read_table(zoo / "excusable.tsv")
        labels.excusable = {"bug." + row["name"] for row in rows}
    return labels


def input_elements(finding: dict[str, Any]) -> int:
    """Counts them in the saved case, or takes the report's word if it saved none."""
    if "file" not in finding:
        return int(finding["elements"])
    inputs = json.loads(Path(finding["file"]).read_text())["inputs"]
    return sum(math.prod(tensor["shape"]) for tensor in inputs)


def score_bugs(kernels: Kernels, labels: Labels) -> Score:
    complaints: list[str] = []
    ratios: list[float] = []
    small = 0
    for name, least in labels.witness_sizes.items():
        own = labels.bug_properties.get(name)
        expected = own.split(",") if own else WRONG_RESULT
        found = kernels.get(name, {}).get("findings", [])
        findings = [f for f in found if f["property"] in expected]
        if not findings:
            complaints.append(
                f"misfiled     {name}: {found[0]['property']}"
                if found
                else f"missed       {name}"
            )
            continue
        size = min(map(input_elements, findings))
        ratios.append(max(size, 1) / max(least, 1))
        if size <= max(2 * least, 4):
            small += 1
        else:
            complaints.append(
                f"not shrunk   {name}: {size} elements, the witness has {least}"
            )
    median = f"{statistics.median(ratios):.1f}" if ratios else "-"
    total = len(labels.witness_sizes)
    return Score(
        f"caught {len(ratios)}/{total}, shrunk {small}/{total} "
        f"(median {median}x the witness)",
        complaints,
    )


def score_contracts(kernels: Kernels, labels: Labels) -> Score:
    named = {
        name: keys
        for name in labels.witness_sizes
        if (keys := kernels.get(name, {}).get("passes_under"))
    }
    complaints = [
        f"excused      {name}: {json.dumps(keys)}"
        for name, keys in named.items()
        if name not in labels.excusable
    ]
    return Score(
        f"given a contract {len(named)} ({len(complaints)} wrongly)", complaints
    )


def score_right_kernels(kernels: Kernels, names: list[str]) -> Score:
    complaints: list[str] = []
    alarms = 0
    for name in names:
        kernel = kernels.get(name, {})
        elements, unjudged = kernel.get("elements", 0), kernel.get("unjudged", 0)
        if kernel.get("status") == "failed":
            alarms += 1
            complaints.append(f"false alarm  {name}")
        elif kernel.get("status") != "passed" or elements == 0:
            complaints.append(f"not checked  {name}")
        elif unjudged > MOST_UNJUDGED * elements:
            complaints.append(f"unjudged     {name}: {unjudged} of {elements}")
    return Score(f"false alarms {alarms}/{len(names)}", complaints)


def score_faults(kernels: Kernels, properties: dict[str, str]) -> Score:
    complaints: list[str] = []
    for name, expected in properties.items():
        found = {f["property"] for f in kernels.get(name, {}).get("findings", [])}
        if not found:
            complaints.append(f"missed       {name}")
        elif expected not in found:
            complaints.append(
                f"misfiled     {name}: {', '.join(sorted(found))}, not {expected}"
            )
    total = len(properties)
    return Score(f"faults {total - len(complaints)}/{total}", complaints)


def print_score(report: Path, labels: Labels) -> bool:
    """Returns whether the report is beyond complaint."""
    kernels = {k["name"]: k for k in json.loads(report.read_text())["kernels"]}
    scores = [
        score_bugs(kernels, labels),
        score_contracts(kernels, labels),
        score_right_kernels(kernels, labels.right),
    ]
    if labels.fault_properties:
        scores.append(score_faults(kernels, labels.fault_properties))
    complaints = [complaint for score in scores for complaint in score.complaints]
    print(*complaints, ", ".join(score.summary for score in scores), sep="\n")
    return not complaints


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="from run --json")
    parser.add_argument(
        "--zoo",
        type=Path,
        default=Path(__file__).parent,
        help="the folder with bugs.tsv, and perhaps honest.txt and faults.tsv",
    )
    arguments = parser.parse_args()
    try:
        labels = read_labels(arguments.zoo)
        passed = [print_score(report, labels) for report in arguments.reports]
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
