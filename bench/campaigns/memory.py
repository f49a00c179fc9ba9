#!/usr/bin/env python3
"""Runs a command, and prints its resident memory in each tenth of its time.

Pages that its processes share count once for each.
"""

import argparse
import statistics
import subprocess
import time

from processes import family, resident_megabytes

PARTS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    samples = []
    with subprocess.Popen(parser.parse_args().command, start_new_session=True) as top:
        try:
            while top.poll() is None:
                sizes = {pid: resident_megabytes(pid) for pid in family(top.pid)}
                samples.append((sizes.get(top.pid, 0), sum(sizes.values())))
                time.sleep(0.25)
        finally:
            top.terminate()
    print("tenth  first process, MB   all, median   all, most")
    for part in range(PARTS):
        own = samples[len(samples) * part // PARTS : len(samples) * (part + 1) // PARTS]
        if own:
            first, whole = zip(*own)
            print(
                f"{part + 1:5}{statistics.median(first):19.1f}"
                f"{statistics.median(whole):14.0f}{max(whole):12.0f}"
            )


if __name__ == "__main__":
    main()
