"""Runs tensorcheck and its peers on the zoo, each process on a core of its own.

Times are processor times unless they say otherwise, so that other work on the
machine changes them little.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.zoo.score import Kernels, Labels, read_labels

BENCH = Path(__file__).resolve().parent.parent
PEERS = ("hypothesis", "randn", "uniform")
# The most that a peer gets for one kernel. Hypothesis would take over half an
# hour for all of its 1000 cases.
SECONDS_FOR_A_BUG = 15
SECONDS_FOR_A_RIGHT_KERNEL = 2


def execute(command: list[str]) -> float:
    """Returns the processor seconds of the command and of its workers."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = code = os.waitstatus_to_exitcode(status)
        log.seek(0)
        said = log.read()
    # Status 1 means findings, which is what a zoo is for. A run of one kernel
    # has status 2 if that kernel is skipped.
    is_skipped = code == 2 and "1 kernel: 0 passed, 0 failed, 1 skipped" in said
    if not (code in (0, 1) or is_skipped) or "Traceback" in said:
        sys.exit(f"{' '.join(command[:8])} ... ended with {code}:\n{said[-2000:]}")
    return usage.ru_utime + usage.ru_stime


def read_kernels(report: Path) -> Kernels:
    return {k["name"]: k for k in json.loads(report.read_text())["kernels"]}


def run_together(command: list[str], names: list[str], report: Path) -> Kernels:
    report.unlink(missing_ok=True)
    execute([*command, *(f"--kernel={name}" for name in names), f"--json={report}"])
    return read_kernels(report)


def run_apart(command: list[str], names: list[str], report: Path) -> Kernels:
    """Each kernel's seconds become those of a whole process, from start to exit."""
    kernels = {}
    for name in names:
        report.unlink(missing_ok=True)
        seconds = execute([*command, f"--kernel={name}", f"--json={report}"])
        kernels[name] = read_kernels(report)[name] | {"seconds": seconds}
    return kernels


@dataclass
class Runs:
    """Each run is made when a table first needs it."""

    build: Path
    seed: int
    reuses_peers: bool

    @cached_property
    def labels(self) -> Labels:
        return read_labels(BENCH / "zoo")

    @cached_property
    def folder(self) -> Path:
        folder = self.build / "bench" / f"versus-{self.seed}"
        shutil.rmtree(folder / "corpus", ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def our_bugs(self) -> Kernels:
        return self._ours("bugs", list(self.labels.witness_sizes))

    @cached_property
    def our_right(self) -> Kernels:
        return self._ours("right", self.labels.right)

    @cached_property
    def our_small(self) -> Kernels:
        return self._ours("small", self.labels.right, "--max-elements", "256")

    def peers_bugs(self, peer: str) -> Kernels:
        names = list(self.labels.witness_sizes)
        return self._peers(peer, "bugs", names, SECONDS_FOR_A_BUG)

    def peers_right(self, peer: str) -> Kernels:
        return self._peers(peer, "right", self.labels.right, SECONDS_FOR_A_RIGHT_KERNEL)

    def wall_seconds(self, *flags: str) -> float:
        """Of one run of tensorcheck, which may use every core."""
        command = [*self._tensorcheck("timed"), *flags]
        start = time.monotonic()
        execute(command)
        return time.monotonic() - start

    def sweep(self, plugin: str) -> tuple[Kernels, float]:
        """Gives a plug-in every input, on every core. The time is that of them all."""
        report = self.folder / f"{plugin}.json"
        command = [str(self.build / "tensorcheck"), "run", "--exhaustive"]
        command += ["--backend", str(self.build / f"bench/{plugin}.so")]
        command += ["--corpus", str(self.folder / "corpus" / plugin)]
        seconds = execute([*command, "--json", str(report)])
        return read_kernels(report), seconds

    def _zoo(self) -> list[str]:
        return ["--backend", str(self.build / "bench/zoo.so"), "--seed", str(self.seed)]

    def _tensorcheck(self, title: str) -> list[str]:
        corpus = str(self.folder / "corpus" / title)
        return [
            str(self.build / "tensorcheck"),
            "run",
            *self._zoo(),
            "--large-time=0",  # The part `sizes` measures large cases.
            "--corpus",
            corpus,
        ]

    def _ours(self, title: str, names: list[str], *flags: str) -> Kernels:
        command = [*self._tensorcheck(title), "--jobs", "1", *flags]
        return self._spread(f"tensorcheck-{title}", run_apart, command, names)

    @cached_property
    def _made(self) -> set[Path]:
        return set(self.folder.glob("*.json")) if self.reuses_peers else set()

    def _peers(self, peer: str, title: str, names: list[str], seconds: int) -> Kernels:
        saved = self.folder / f"{peer}-{title}.json"
        if saved not in self._made:
            command = [sys.executable, str(BENCH / "peers/run.py"), "--peer", peer]
            command += [*self._zoo(), "--time", str(seconds)]
            results = self._spread(saved.stem, run_together, command, names)
            saved.write_text(json.dumps(results))
            self._made.add(saved)
        kernels: Kernels = json.loads(saved.read_text())
        return kernels

    def _spread(
        self,
        title: str,
        run: Callable[[list[str], list[str], Path], Kernels],
        command: list[str],
        names: list[str],
    ) -> Kernels:
        """Deals the kernels out to the cores, and joins the reports."""
        print(f"Running {title}", file=sys.stderr, flush=True)
        cores = sorted(os.sched_getaffinity(0))[: len(names) // 8]

        def run_share(share: int) -> Kernels:
            report = self.folder / f"{title}-{share}.json"
            pinned = ["taskset", "--cpu-list", str(cores[share]), *command]
            return run(pinned, names[share :: len(cores)], report)

        with ThreadPoolExecutor(len(cores)) as pool:
            shares = list(pool.map(run_share, range(len(cores))))
        return {name: kernel for share in shares for name, kernel in share.items()}
