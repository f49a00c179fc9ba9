#!/usr/bin/env python3
"""Kills campaigns on the zoo's bugs at random moments, and checks their corpus.

Each kill is of the campaign, a supervisor, a worker, or all of them at once.
Every finding that was printed or saved must then be there, unchanged, and in
the end must replay as a failure. No process may be left.
"""

import argparse
import contextlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from processes import family

# A full corpus has nothing left to save, and saving is what is to be hit.
KILLS_FOR_A_CORPUS = 5


def kill_one(command: list[str], dice: random.Random) -> tuple[str, str]:
    """Returns whom it killed, and what the campaign had printed."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            command, stdout=log, stderr=subprocess.DEVNULL, start_new_session=True
        )
        top = process.pid
        time.sleep(dice.uniform(0.05, 2))
        victim = dice.choice(["campaign", "all", "supervisor", "worker"])
        while True:
            parents = family(top)
            targets = {
                "campaign": [top],
                "all": [-top],
                "supervisor": [pid for pid in parents if parents[pid] == top],
                "worker": [pid for pid in parents if top not in (pid, parents[pid])],
            }[victim]
            with contextlib.suppress(IndexError, ProcessLookupError):
                os.kill(dice.choice(targets), signal.SIGKILL)
                break
        if victim in ("supervisor", "worker"):
            time.sleep(0.5)
            process.terminate()
        if process.wait() not in (0, 1, -signal.SIGKILL):
            sys.exit(f"killing a {victim} gave the exit status {process.returncode}")
        deadline = time.monotonic() + 5
        while family(top):
            if time.monotonic() > deadline:
                sys.exit(f"killing ({victim}) left {list(family(top))}")
            time.sleep(0.01)
        log.seek(0)
        return victim, log.read()


def check_files(corpus: Path, printed: str, saved: dict[Path, bytes]) -> None:
    """Adds the new findings to saved."""
    for name in re.findall(r"^  saved as (.*)$", printed, re.MULTILINE):
        if not Path(name).exists():
            sys.exit(f"{name} was reported, and is lost")
    for path, content in saved.items():
        if not path.exists() or path.read_bytes() != content:
            sys.exit(f"{path} is lost or changed")
    for path in corpus.rglob("[!.]*.json"):
        if "found" in json.loads(path.read_bytes()):
            saved[path] = path.read_bytes()
    for path in corpus.rglob("[!.]*.inputs"):
        if not re.fullmatch(r"tensorcheck inputs 1\n([\w+/=]+\n)*", path.read_text()):
            sys.exit(f"{path} is not whole")


def check_replay(start: list[str], corpus: Path, count: int) -> None:
    report = corpus.with_name("report.json")
    words = [start[0], "replay", *start[1:], f"--json={report}", str(corpus)]
    subprocess.run(words, capture_output=True, check=False)
    kernels = json.loads(report.read_text())["kernels"]
    if sum(len(kernel["findings"]) for kernel in kernels) != count:
        sys.exit(f"not all of {count} findings fail again")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--kills", type=int, default=100)
    flags = parser.parse_args()
    start = [f"{flags.build}/tensorcheck", f"--backend={flags.build}/bench/zoo.so"]
    dice = random.Random(1)
    victims: Counter[str] = Counter()
    findings = 0
    for first in range(0, flags.kills, KILLS_FOR_A_CORPUS):
        with tempfile.TemporaryDirectory() as folder:
            corpus = Path(folder, "corpus")
            saved: dict[Path, bytes] = {}
            for seed in range(first, min(first + KILLS_FOR_A_CORPUS, flags.kills)):
                command = [start[0], "fuzz", start[1], "--kernel=bug.*", "--time=6"]
                command += ["--jobs=2", f"--seed={seed}", f"--corpus={corpus}"]
                victim, printed = kill_one(command, dice)
                victims[victim] += 1
                check_files(corpus, printed, saved)
            check_replay(start, corpus, len(saved))
            findings += len(saved)
    print(f"{dict(victims)}: all {findings} findings are whole, and fail again")


if __name__ == "__main__":
    main()
