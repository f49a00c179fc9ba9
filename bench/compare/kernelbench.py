"""Runs `tensorcheck compare` on the problems of a checkout of KernelBench.

A problem works if eager PyTorch passes as its candidate, and the same result
times 1.01 fails. With --compiled, the candidate is torch.compile's.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tensorcheck
from tensorcheck._compare.command import verdict_on

EAGER = "ModelNew = Model"
SCALED = """
class ModelNew(Model):
    def forward(self, *inputs):
        y = super().forward(*inputs)
        return (y * 1.01).to(y.dtype)
"""
COMPILED = """
import torch

class ModelNew(Model):
    forward = torch.compile(Model.forward)
"""
# Each new shape would be compiled again.
COMPILED_FLAGS = {"vary": False, "most_elements": 2**18, "timeout": 300}


def verdict(problem: Path, candidate: str, flags: Mapping[str, Any]) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "candidate.py")
        file.write_text(f"{problem.read_text()}\n{candidate}\n")
        try:
            found = verdict_on(str(problem), str(file), {**flags, "corpus": folder})
        except tensorcheck.Error as error:
            return "error", str(error)
    return found["status"], found["text"]


def obstacle(problem: Path, is_compiled: bool, seed: int) -> str | None:
    flags = {"seed": seed, **(COMPILED_FLAGS if is_compiled else {})}
    status, text = verdict(problem, COMPILED if is_compiled else EAGER, flags)
    if status != "passed":
        return text
    if is_compiled:
        return None
    status, text = verdict(problem, SCALED, {**flags, "shrink_time": 0.01})
    return None if status == "failed" else f"times 1.01 does not fail:\n{text}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--compiled", type=int, metavar="COUNT", help="of a sample")
    parser.add_argument("--only", nargs="+", metavar="LEVEL/NUMBER")
    parser.add_argument("--seed", type=int, default=1)
    flags = parser.parse_args()
    problems = {
        f"{level}/{file.name.partition('_')[0]}": file
        for level in (1, 2)
        for file in sorted((flags.checkout / f"KernelBench/level{level}").glob("*.py"))
    }
    if not problems:
        parser.error(f"{flags.checkout} has no KernelBench/level1")
    names = flags.only or list(problems)
    if flags.compiled and not flags.only:
        names = random.Random(flags.seed).sample(names, flags.compiled)
    working = 0
    for name in names:
        start = time.monotonic()
        why = obstacle(problems[name], bool(flags.compiled), flags.seed)
        working += why is None
        seconds = time.monotonic() - start
        word = "works" if why is None else "DOES NOT WORK"
        print(f"{word}\t{name}\t{seconds:.1f} s\t{problems[name].stem}", flush=True)
        for line in (why or "").splitlines():
            print(f"    {line}")
    print(f"{working} of {len(names)} work")


if __name__ == "__main__":
    main()
