#!/usr/bin/env python3
"""Tests a plug-in's kernels as one of tensorcheck's peers would. See README.md."""

import os
import sys
import tempfile

# Before the imports that read them: one thread, and no files left behind.
sys.dont_write_bytecode = True
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
_STORAGE = tempfile.TemporaryDirectory()
os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = _STORAGE.name

import argparse
import fnmatch
import json
import math
import resource
import time
import traceback
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import compare
import hypothesis
import numpy as np
import plugin
from builder import Draw, Rejected
from cases import SIGNATURES, make_case
from contract import Contract
from draws import HypothesisDraw, RandnDraw, UniformDraw
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from tensors import NUMPY, Case

import ops

DEFAULT_CASES = {"uniform": 20, "randn": 100, "hypothesis": 1000}
OUTPUT_FILL = {"uniform": 0, "randn": None, "hypothesis": plugin.POISON}
HANG_SECONDS = 10.0
ATTEMPTS_PER_CASE = 1000


def processor_seconds() -> float:
    """Of this process, and of its workers that have ended."""
    workers = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + workers.ru_utime + workers.ru_stime


@dataclass
class Failure:
    property: str
    message: str
    case: Case


class KernelFailed(Exception):
    """The only exception that Hypothesis gets to shrink."""


class OutOfTime(BaseException):
    """Not an Exception, so that it passes through Hypothesis."""


class Tester:
    """Runs one kernel's cases, up to its first failure."""

    def __init__(self, kernel: plugin.Kernel, args: argparse.Namespace) -> None:
        self.kernel, self.args = kernel, args
        self.worker = plugin.Worker(kernel, OUTPUT_FILL[args.peer])
        self.start = processor_seconds()
        self.end = self.deadline = self.start + args.time
        self.failure: Failure | None = None
        self.found_after = 0.0
        self.cases = self.elements = self.unjudged = self.shrink_calls = (
            self.harness_errors
        ) = 0

    def run(self) -> dict[str, Any]:
        try:
            self.contract = Contract(**self.kernel.contract)
        except TypeError as error:
            return self.report(f"unreadable contract: {error}")
        if (
            self.contract.device != "cpu"
            or ops.split(self.kernel.op)[0] not in SIGNATURES
        ):
            return self.report("not a core op on the CPU")
        dtypes = [
            d
            for d in self.contract.dtypes
            if d in NUMPY and ops.is_defined(self.kernel.op, d)
        ]
        search = (
            self.search_with_hypothesis
            if self.args.peer == "hypothesis"
            else self.search_at_random
        )
        for i, dtype in enumerate(dtypes):
            now = processor_seconds()
            self.deadline = now + (self.end - now) / (len(dtypes) - i)
            try:
                search(
                    dtype,
                    self.args.seed << 32
                    | zlib.crc32(f"{self.kernel.op} {dtype}".encode()),
                )
            except OutOfTime:
                pass
            except Exception:  # noqa: BLE001 - It is counted, and is no finding.
                self.harness_error()
            if self.failure:
                break
        self.worker.close()
        return self.report("no case was checked")

    def search_at_random(self, dtype: str, seed: int) -> None:
        draw = (UniformDraw if self.args.peer == "uniform" else RandnDraw)(
            np.random.default_rng(seed)
        )
        goal, misses = self.cases + self.args.cases, 0
        while self.cases < goal and misses < ATTEMPTS_PER_CASE:
            try:
                if self.attempt(draw, dtype):
                    return
                misses = 0
            except Rejected:
                misses += 1

    def search_with_hypothesis(self, dtype: str, seed: int) -> None:
        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=self.args.cases,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate, Phase.shrink],
            report_multiple_bugs=False,
            verbosity=Verbosity.quiet,
        )
        @hypothesis.given(st.data())
        def test(data: st.DataObject) -> None:
            try:
                failed = self.attempt(HypothesisDraw(data), dtype)
            except Rejected:
                hypothesis.reject()
            if failed:
                raise KernelFailed

        try:
            test()
        except (KernelFailed, hypothesis.errors.Flaky, hypothesis.errors.Unsatisfiable):
            pass  # Any failure is in self.failure, whether or not it came again.

    def attempt(self, draw: Draw, dtype: str) -> bool:
        """Draws and checks a case, and says whether the kernel failed it."""
        if processor_seconds() >= self.deadline:
            raise OutOfTime
        try:
            failure = self.check(make_case(draw, self.kernel.op, self.contract, dtype))
        except (Rejected, hypothesis.errors.UnsatisfiedAssumption):
            raise
        except Exception:  # noqa: BLE001 - It is counted, and is no finding.
            self.harness_error()
            raise Rejected from None
        if failure and not self.failure:
            self.found_after, self.deadline = processor_seconds() - self.start, self.end
        if failure and (
            not self.failure or failure.case.elements <= self.failure.case.elements
        ):
            self.failure = failure
        return failure is not None

    def check(self, case: Case) -> Failure | None:
        expected = compare.expect(case, self.contract)
        self.shrink_calls += bool(self.failure)
        # --time cuts a call short only while shrinking, so a hang is always seen once.
        timeout = (
            min(HANG_SECONDS, self.end - processor_seconds())
            if self.failure
            else HANG_SECONDS
        )
        verdict, failure = compare.Verdict(), None
        try:
            reply = self.worker.call(case, max(timeout, 0))
        except plugin.Crashed as crash:
            failure = Failure("crash", str(crash), case)
        except TimeoutError:
            if timeout < HANG_SECONDS:
                raise OutOfTime from None
            self.end -= timeout  # A kernel may hang without using the processor.
            failure = Failure("hang", f"no answer in {HANG_SECONDS} s", case)
        else:
            if reply.status == plugin.UNSUPPORTED:
                raise Rejected
            if reply.status != plugin.OK:
                failure = Failure(
                    "status", f"status {reply.status}: {reply.message}", case
                )
            else:
                loose = self.args.tolerance == "loose"
                verdict = compare.judge(
                    case, self.contract, expected, reply.outputs, loose
                )
                failure = (
                    Failure("accuracy", verdict.mismatch, case)
                    if verdict.mismatch
                    else None
                )
        if not self.failure:
            self.cases += 1
            self.elements += verdict.elements
            self.unjudged += verdict.unjudged
        return failure

    def harness_error(self) -> None:
        if not self.harness_errors:
            print(
                f"{self.kernel.name}: harness error\n{traceback.format_exc()}",
                file=sys.stderr,
            )
        self.harness_errors += 1

    def report(self, why_skipped: str) -> dict[str, Any]:
        findings = []
        if failure := self.failure:
            finding = {
                "property": failure.property,
                "message": failure.message,
                "elements": failure.case.elements,
                "shrink_calls": self.shrink_calls,
                "found_after_seconds": round(self.found_after, 4),
            }
            if failure.case.elements < 100:
                finding["case"] = failure.case.to_json()
            findings.append(finding)
        return {
            "name": self.kernel.name,
            "op": self.kernel.op,
            "status": "failed" if findings else "passed" if self.cases else "skipped",
            **({} if self.cases else {"reason": why_skipped}),
            "cases": self.cases,
            "elements": self.elements,
            "unjudged": self.unjudged,
            "seconds": round(processor_seconds() - self.start, 4),
            "harness_errors": self.harness_errors,
            "findings": findings,
        }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, choices=list(DEFAULT_CASES))
    parser.add_argument("--backend", required=True, metavar="PLUGIN.so")
    parser.add_argument("--kernel", action="append", metavar="GLOB")
    parser.add_argument("--cases", type=int, help="for each kernel and dtype")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--time", type=float, default=math.inf, help="processor seconds for each kernel"
    )
    parser.add_argument(
        "--tolerance", choices=["default", "loose"], help="loose: atol=rtol=1e-2"
    )
    parser.add_argument("--json", required=True, type=Path, metavar="FILE")
    args = parser.parse_args()
    if args.cases is None:
        args.cases = DEFAULT_CASES[args.peer]
    if args.cases < 1 or args.seed < 0 or not args.time > 0:
        parser.error(
            "--cases and --time must be positive, and --seed must not be negative"
        )
    args.tolerance = args.tolerance or (
        "loose" if args.peer == "uniform" else "default"
    )
    return args


def main() -> int:
    args = parse_arguments()
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    try:
        kernels = [
            k
            for k in plugin.load(args.backend)
            if any(fnmatch.fnmatchcase(k.name, glob) for glob in args.kernel or ["*"])
        ]
        args.json.touch()
    except (OSError, AttributeError, ValueError) as error:
        print(error, file=sys.stderr)
        return 2
    reports = []
    for kernel in kernels:
        reports.append(Tester(kernel, args).run())
        print(
            "{status:8}{name}: {cases} cases, {seconds:.2f} s".format(**reports[-1]),
            flush=True,
        )
    with args.json.open("w") as file:
        header = {"peer": args.peer, "seed": args.seed, "tolerance": args.tolerance}
        json.dump({**header, "kernels": reports}, file, indent=1, allow_nan=False)
    if any(report["findings"] for report in reports):
        return 1
    return 0 if any(report["cases"] for report in reports) else 2


if __name__ == "__main__":
    sys.exit(main())
