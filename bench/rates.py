#!/usr/bin/env python3
"""Prints the cases and output elements that runs checked in a worker's second.

The time includes starting workers and shrinking.
"""

import argparse
import json
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="from run --json")
    reports = parser.parse_args().reports
    print(f"{'report':16}{'cases':>9}{'seconds':>9}{'cases/s':>9}{'M elements/s':>14}")
    for report in reports:
        try:
            kernels = json.loads(report.read_text())["kernels"]
        except (OSError, ValueError):
            print(f"{report.stem:16} cannot be read")
            continue
        cases, elements, seconds = (
            sum(kernel[key] for kernel in kernels)
            for key in ("cases", "elements", "seconds")
        )
        if cases == 0 or seconds == 0:
            print(f"{report.stem:16} checked nothing")
            continue
        print(
            f"{report.stem:16}{cases:9}{seconds:9.1f}"
            f"{cases / seconds:9.0f}{elements / seconds / 1e6:14.2f}"
        )


if __name__ == "__main__":
    main()
