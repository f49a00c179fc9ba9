"""Counts the wrong candidates that compare catches, and that KernelBench's own rule does."""

import argparse
import tempfile
import time
from collections import Counter

import tensorcheck
import torch

from .candidates.registry import PROBLEMS, Problem
from .candidates.witnesses import build, is_shown_wrong

# KernelBench's, for float32.
TRIALS = 5
TOLERANCE = 1e-4


@torch.no_grad()
def passes_allclose(problem: Problem, model: type[torch.nn.Module], seed: int) -> bool:
    reference, candidate = (build(problem, one, seed) for one in (problem.model, model))
    for _ in range(TRIALS):
        inputs = problem.get_inputs()
        wanted, got = reference(*inputs), candidate(*inputs)
        if wanted.shape != got.shape or not torch.allclose(
            wanted, got, TOLERANCE, TOLERANCE
        ):
            return False
    return True


def report_on(
    problem: Problem, model: type[torch.nn.Module], seed: int
) -> tensorcheck.Report:
    reference, candidate = (build(problem, one, seed) for one in (problem.model, model))
    with tempfile.TemporaryDirectory() as corpus:
        return tensorcheck.compare(
            candidate,
            reference,
            *problem.get_inputs(),
            seed=seed,
            corpus=corpus,
            shrink_time=0.01,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="PROBLEM[.CANDIDATE]")
    parser.add_argument("--seed", type=int, default=1)
    flags = parser.parse_args()
    counts: Counter[str] = Counter()
    for problem in PROBLEMS:
        for wrong in [None, *problem.wrong]:
            model = wrong.model if wrong else problem.right
            name = f"{problem.name}.{model.__name__}"
            if flags.only and not {name, problem.name} & {*flags.only}:
                continue
            if wrong and not is_shown_wrong(problem, wrong):
                raise SystemExit(f"{name}: its witness does not show it wrong")
            start = time.monotonic()
            report = report_on(problem, model, flags.seed)
            kind, status = "wrong" if wrong else "right", report.kernels[0].status
            counts[kind] += 1
            counts[f"{kind}, {status}"] += 1
            counts[f"{kind}, failed by allclose"] += not passes_allclose(
                problem, model, flags.seed
            )
            print(
                f"{kind}\t{status}\t{time.monotonic() - start:.1f} s\t{name}",
                flush=True,
            )
            if not wrong and not report.passed:
                print(*(f"    {line}" for line in report.text.splitlines()), sep="\n")
    for key, count in sorted(counts.items()):
        print(f"{key}: {count}")


if __name__ == "__main__":
    main()
