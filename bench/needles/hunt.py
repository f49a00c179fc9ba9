#!/usr/bin/env python3
"""Hunts each needle with random cases, and then with campaigns from nothing.

It fails if the random cases find one, or if a campaign does not.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NEEDLES = (
    "row_width",
    "matmul_depth",
    "float_sentinel",
    "integer_marker",
    "pool_setting",
)
MOST_SECONDS = 60


def command(verb: str, build: Path, needle: str, seed: int, folder: str) -> list[str]:
    return [
        *(f"{build}/tensorcheck", verb, f"--backend={build}/bench/needles.so"),
        *(f"--kernel=bug.{needle}", f"--seed={seed}", "--jobs=1"),
        *(f"--corpus={folder}/corpus", f"--json={folder}/report.json"),
    ]


def findings(folder: str) -> list[int]:
    """Returns the size of each."""
    report = json.loads(Path(folder, "report.json").read_text())
    if report["errors"]:
        sys.exit(report["errors"][0])
    return [finding["elements"] for finding in report["kernels"][0]["findings"]]


def is_found_at_random(build: Path, needle: str, cases: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        words = [
            *command("run", build, needle, 1, folder),
            f"--cases={cases}",
            "--large-time=0",
        ]
        subprocess.run(words, stdout=subprocess.DEVNULL, check=False)
        return bool(findings(folder))


def campaign(build: Path, needle: str, seed: int) -> tuple[float, list[int]]:
    """Returns the seconds until a finding was shrunk and saved, and its size."""
    with tempfile.TemporaryDirectory() as folder:
        words = [
            *command("fuzz", build, needle, seed, folder),
            f"--time={MOST_SECONDS}",
        ]
        start = time.monotonic()
        with subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            any(line.startswith("FAILED") for line in process.stdout or ())
            seconds = time.monotonic() - start
            process.terminate()
            process.communicate()
        return seconds, findings(folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--cases", type=int, default=100_000, help="0 for none")
    parser.add_argument("--seeds", type=int, default=5, help="campaigns for each")
    flags = parser.parse_args()
    holds = True
    for needle in NEEDLES:
        row = f"{needle:16}"
        if flags.cases > 0:
            found = is_found_at_random(flags.build, needle, flags.cases)
            holds &= not found
            row += f"{'FOUND' if found else 'missed'} at random; "
        for seed in range(1, flags.seeds + 1):
            seconds, sizes = campaign(flags.build, needle, seed)
            holds &= bool(sizes) and seconds <= MOST_SECONDS
            row += f" {seconds:.1f} s ({sizes[0] if sizes else 'MISSED'})"
        print(row, flush=True)
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
