"""Runs the field trial, and sorts each kernel by what a newcomer would learn of it."""

import argparse
import collections
import enum
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
LIBRARIES = sorted(
    path.name.removesuffix("_kernels.py") for path in HERE.glob("kernels/*_kernels.py")
)
CASES, LARGE_TIME = 200, 0.5
# Triton's interpreter is slow.
FEWER_CASES = {"liger": 30}
LEAST_SHARE = 0.95
WITHOUT_TENSORCHECK = (
    "import runpy, sys; sys.modules['tensorcheck'] = None; runpy.run_path(sys.argv[1])"
)

# A kernel's row in a JSON report. Each finding gets the keys `confirmed` and `seen`.
Row = dict[str, Any]


class Outcome(str, enum.Enum):
    PASSED = "passed"
    ORDINARY = "fault on ordinary inputs"
    SECOND_RUN = "passed on a second run"
    EDGES = "fault at the edges only"
    UNRESOLVED = "unresolved"


@dataclass
class Result:
    first: Row
    second: Row | None = None
    # The programs that have shown a fault of this kernel on ordinary inputs.
    programs: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[Row]:
        return [*self.first["findings"], *(self.second or {}).get("findings", [])]

    def sort(self) -> tuple[Outcome, str]:
        """Returns the outcome, and the reason for it."""
        if self.first["status"] == "passed":
            return Outcome.PASSED, ""
        if self.first["status"] != "failed":
            return Outcome.UNRESOLVED, describe(self.first)
        if not all(finding["confirmed"] for finding in self.findings):
            return Outcome.UNRESOLVED, "a finding is not confirmed"
        is_ordinary = any(one["class"] == "ordinary" for one in self.first["findings"])
        if is_ordinary and self.programs:
            return Outcome.ORDINARY, ", ".join(self.programs)
        if self.second:
            keys = json.dumps(self.first["passes_under"])
            if self.second["status"] == "passed":
                return Outcome.SECOND_RUN, keys
            return Outcome.UNRESOLVED, f"under {keys}, it {describe(self.second)}"
        if is_ordinary:
            reason = "no contract is printed, and no program shows a fault"
            return Outcome.UNRESOLVED, f"{reason}; it {describe(self.first)}"
        return Outcome.EDGES, describe(self.first)


def describe(row: Row) -> str:
    if row["status"] != "failed":
        return f"was {row['status']}: {row.get('reason')}"
    return "failed: " + "; ".join(
        f"({one['class']}) {one['message'].splitlines()[0]:.120}"
        for one in row["findings"]
    )


def python(*arguments: object, log: Path) -> int:
    path = [str(HERE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    settings = {"PYTHONPATH": os.pathsep.join(path)}
    settings |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with log.open("a") as output:
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | settings,
            stdout=output,
            stderr=output,
            check=False,
        ).returncode


def run(library: str, seed: int, report: Path, flags: Iterable[str] = ()) -> list[Row]:
    """Runs the command line, as a user would, and then confirms its findings."""
    log, verdicts = report.with_suffix(".txt"), report.with_suffix(".verdicts.json")
    status = python(
        *("-m", "tensorcheck", "run", "--jobs", 1, "--seed", seed, *flags),
        *("--backend", HERE / "kernels" / f"{library}_kernels.py"),
        *("--cases", FEWER_CASES.get(library, CASES), "--large-time", LARGE_TIME),
        *("--corpus", report.parent / "corpus", "--json", report),
        log=log,
    )
    has_report = status in (0, 1, 2) and report.exists()
    rows: list[Row] = json.loads(report.read_text())["kernels"] if has_report else []
    if not rows:
        raise SystemExit(f"{library} could not be run: see {log}")
    if findings := [finding for row in rows for finding in row["findings"]]:
        if python("-m", "field_trial.confirm", library, report, verdicts, log=log):
            raise SystemExit(f"{library}'s findings could not be tried: see {log}")
        seen = json.loads(verdicts.read_text())
        for finding in findings:
            finding["confirmed"], finding["seen"] = seen[finding["file"]]
    return rows


def kernels_of(program: Path) -> list[str]:
    """A program's docstring ends with the kernels whose fault it shows."""
    named = re.search(r'^Kernels:([^"]*)"""', program.read_text(), re.MULTILINE)
    return named[1].split() if named else []


def try_library(
    library: str, seed: int, folder: Path
) -> tuple[list[Result], list[str]]:
    """Returns its kernels' results, and the programs that show no fault."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    rows = run(library, seed, folder / "first.json")
    results = {row["name"]: Result(row) for row in rows}

    by_contract = collections.defaultdict(list)
    for row in rows:
        if "passes_under" in row:
            keys = json.dumps(row["passes_under"], sort_keys=True)
            by_contract[keys].append(f"--kernel={row['name']}")
    for i, (keys, kernels) in enumerate(by_contract.items()):
        flags = ["--contract", keys, *kernels]
        for row in run(library, seed + 1, folder / f"second-{i}.json", flags):
            results[row["name"]].second = row

    silent = []
    for program in sorted(HERE.glob(f"faults/{library}_*.py")):
        log = folder / f"{program.stem}.txt"
        if python("-c", WITHOUT_TENSORCHECK, program, log=log):
            silent.append(f"{program.name} does not show its fault: see {log}")
            continue
        for name in kernels_of(program):
            results[name].programs.append(program.name)
    return list(results.values()), silent


def table(results: Mapping[str, Sequence[Result]]) -> str:
    everything = [result for some in results.values() for result in some]
    lines: list[list[object]] = [
        ["library", "kernels", *(one.value for one in Outcome)]
    ]
    lines.append(["---"] * len(lines[0]))
    for name, some in {**results, "all": everything}.items():
        counts = collections.Counter(result.sort()[0] for result in some)
        lines.append([name, len(some), *(counts[outcome] for outcome in Outcome)])
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def conclude(results: Sequence[Result], problems: list[str]) -> int:
    """Prints the totals, and returns the exit status."""
    resolved = sum(result.sort()[0] is not Outcome.UNRESOLVED for result in results)
    share = resolved / len(results)
    findings = [finding for result in results for finding in result.findings]
    classes = collections.Counter(finding["class"] for finding in findings)
    unconfirmed = [finding for finding in findings if not finding["confirmed"]]
    second = [result.second["status"] for result in results if result.second]
    print(f"Resolved: {resolved} of {len(results)} kernels, or {share:.1%}.")
    print(f"Confirmed: {len(findings) - len(unconfirmed)} of {len(findings)} findings.")
    print("By class:", ", ".join(f"{n} {name}" for name, n in classes.most_common()))
    print(f"Printed contracts that held: {second.count('passed')} of {len(second)}.")

    problems = problems + [
        f"{finding['file']} is not confirmed: {finding['seen']}"
        for finding in unconfirmed
    ]
    if share < LEAST_SHARE:
        problems.append(f"fewer than {LEAST_SHARE:.0%} of the kernels are resolved")
    for problem in problems:
        print(f"FAILED: {problem}")
    return 1 if problems else 0


def main() -> int:
    parser = argparse.ArgumentParser("python -m field_trial", description=__doc__)
    parser.add_argument(
        "--only",
        action="append",
        choices=LIBRARIES,
        help="a library to run; repeatable",
    )
    parser.add_argument(
        "--seed", type=int, default=1, help="of the first run; the second gets the next"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=HERE.parents[2] / "build" / "field-trial",
        help="gets a folder of reports and cases for each library, which is replaced",
    )
    options = parser.parse_args()

    results: dict[str, list[Result]] = {}
    problems: list[str] = []
    for library in dict.fromkeys(options.only or LIBRARIES):
        start, folder = time.monotonic(), options.output / library
        results[library], silent = try_library(library, options.seed, folder)
        problems += silent
        records = [asdict(result) for result in results[library]]
        (folder / "results.json").write_text(json.dumps(records, indent=1))
        print(f"{library}, in {time.monotonic() - start:.0f} s", flush=True)
        for result in results[library]:
            outcome, reason = result.sort()
            if outcome is not Outcome.PASSED:
                print(
                    f"  {result.first['name']}: {outcome.value}: {reason}", flush=True
                )
    print(f"\n{table(results)}\n")
    return conclude([one for some in results.values() for one in some], problems)


if __name__ == "__main__":
    sys.exit(main())
