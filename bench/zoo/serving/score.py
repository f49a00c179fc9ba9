#!/usr/bin/env python3
"""Checks the re-enacted reports about serving kernels, and counts what is caught."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
BACKENDS = ("attention", "experts", "layers", "quantized")


def statuses_of(backend: str, flags: list[str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, "-m", "tensorcheck", "run"]
        command += ["--backend", str(HERE / f"{backend}.py"), "--json", str(report)]
        subprocess.run([*command, "--corpus", folder, *flags], check=False)
        kernels = json.loads(report.read_text())["kernels"]
    return {kernel["name"]: kernel["status"] for kernel in kernels}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Flags go to `run`.")
    flags = parser.parse_known_args()[1]
    statuses: dict[str, str] = {}
    for backend in BACKENDS:
        statuses |= statuses_of(backend, flags)
    with open(HERE / "bugs.tsv", newline="") as table:
        names = [row["name"] for row in csv.DictReader(table, delimiter="\t")]
    for kind, right, words in (
        ("bug", "failed", "caught"),
        ("fixed", "passed", "pass"),
    ):
        others = [name for name in names if statuses[f"{kind}.{name}"] != right]
        print(f"{kind}.*: {len(names) - len(others)} of {len(names)} {words}", *others)


if __name__ == "__main__":
    main()
