#!/usr/bin/env python3
"""Shows that the known faults of a bundled back end excuse only themselves.

Each kernel and dtype that has one must pass as it is, and must fail once its
outputs are zeroed, and once they are doubled. Exits 0 if all do.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FACTORS = {"zeroed": 0, "doubled": 2}
Pair = tuple[str, str]  # A kernel and a dtype.


def report(build: Path, words: list[str], **variables: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [build / "tensorcheck", *words, "--json=report.json"],
            cwd=folder,
            env={**os.environ, **variables},
            capture_output=True,
            check=False,
        )
        root = json.loads(Path(folder, "report.json").read_text())
    if root["errors"]:
        sys.exit("\n".join(root["errors"]))
    return list(root["kernels"])


def pairs_in(kernels: list[dict[str, Any]], key: str) -> set[Pair]:
    return {(one["name"], found["dtype"]) for one in kernels for found in one[key]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", help="its name, such as eigen")
    parser.add_argument("corpus", type=Path, help="its known faults")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--only", choices=["as it is", *FACTORS], nargs="+")
    parser.add_argument("--kernels", nargs="+", default=[], help="by default all")
    arguments, flags = parser.parse_known_args()
    build, corpus = arguments.build.resolve(), arguments.corpus.resolve()
    library = str(build / "backends" / f"{arguments.backend}.so")
    spoiler = str(build / "bench" / "spoiler.so")
    chosen = [f"--kernel={name}" for name in arguments.kernels]
    replayed = report(build, ["replay", "--backend", library, *chosen, str(corpus)])
    known = pairs_in(replayed, "known")
    flags += [f"--kernel={name}" for name in sorted({name for name, _ in known})]
    is_right = bool(known)
    for seed in arguments.seeds:
        run = ["run", f"--seed={seed}", f"--also-replay={corpus}", *flags]
        for how in arguments.only or ["as it is", *FACTORS]:
            if how in FACTORS:
                variables = {"SPOILED": library, "SPOIL_FACTOR": str(FACTORS[how])}
                kernels = report(build, [*run, "--backend", spoiler], **variables)
                wrong, word = known - pairs_in(kernels, "findings"), "fail"
            else:
                kernels = report(build, [*run, "--backend", library])
                wrong, word = pairs_in(kernels, "findings"), "pass"
            print(f"seed {seed}, {how}: {len(known - wrong)} of {len(known)} {word}")
            for name, dtype in sorted(wrong):
                print(f"  {name} in {dtype} does not")
            is_right &= not wrong
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
