"""Measures tensorcheck beside its peers, and prints docs/benchmarks.md's tables."""

import argparse
import sys
import time
from pathlib import Path

from bench.versus import tables
from bench.versus.runs import Runs
from bench.versus.sizes import pytorch, sizes

PARTS = {
    part.__name__: part
    for part in (
        tables.verdicts,
        tables.zoo,
        tables.speed,
        tables.floor,
        tables.jobs,
        tables.growth,
        sizes,
        pytorch,
        tables.exhaustive,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "--part", action="append", choices=PARTS, help="may be repeated; by default all"
    )
    parser.add_argument("--seed", type=int, default=1, help="of the runs on the zoo")
    parser.add_argument(
        "--reuse-peers",
        action="store_true",
        help="take the peers' results from the last run with this seed",
    )
    arguments = parser.parse_args()
    if arguments.seed < 0:
        parser.error("--seed must not be negative")
    runs = Runs(Path("build").resolve(), arguments.seed, arguments.reuse_peers)
    for name in arguments.part or PARTS:
        start = time.monotonic()
        heading, *rows = PARTS[name](runs)
        for cells in (heading, ["---"] * len(heading), *rows):
            print("|", " | ".join(cells), "|")
        print(flush=True)
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
