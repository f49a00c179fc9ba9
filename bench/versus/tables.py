"""The benchmark's parts. Each gives a table's rows, the heading first."""

import json
import statistics
import subprocess
from collections.abc import Iterator

from bench.versus.runs import PEERS, Runs
from bench.zoo.score import Kernels

Rows = Iterator[list[str]]
SCORES = [
    "bugs caught",
    "right kernels accused",
    "shrunk to within twice the least known case",
    "median elements reported",
]
FLOOR_OPS = {
    "exp": 1000,
    "sum": 1000,
    "softmax": 1000,
    "matmul": 200,
    "conv": 200,
    "attention": 100,
}
DEFAULT_MAX_ELEMENTS = 1 << 20


def figure(value: float) -> str:
    """To three digits."""
    return f"{float(f'{value:.3g}'):,.10g}"


def with_status(kernels: Kernels, *statuses: str) -> list[str]:
    return [name for name, kernel in kernels.items() if kernel["status"] in statuses]


def judged_by_all(results: list[Kernels]) -> list[Kernels]:
    """The results, without the kernels that any of them skipped."""
    skipped = {name for one in results for name in with_status(one, "skipped")}
    return [{name: one[name] for name in one.keys() - skipped} for one in results]


def score(runs: Runs, bugs: Kernels, right: Kernels) -> list[str]:
    sizes = {
        name: min(finding["elements"] for finding in bugs[name]["findings"])
        for name in with_status(bugs, "failed")
    }
    least = runs.labels.witness_sizes
    small = sum(size <= max(2 * least[name], 4) for name, size in sizes.items())
    return [
        f"{len(sizes)} of {len(bugs)}",
        f"{len(with_status(right, 'failed'))} of {len(right)}",
        f"{small} of {len(sizes)}",
        figure(statistics.median(sizes.values())) if sizes else "-",
    ]


def verdicts(runs: Runs) -> Rows:
    yield ["on the same kernels", *SCORES]
    bugs = judged_by_all([runs.our_bugs, *map(runs.peers_bugs, PEERS)])
    right = judged_by_all([runs.our_right, *map(runs.peers_right, PEERS)])
    for checker, *results in zip(("tensorcheck", *PEERS), bugs, right, strict=True):
        yield [checker, *score(runs, *results)]


def zoo(runs: Runs) -> Rows:
    yield ["on the whole zoo", *SCORES]
    yield ["tensorcheck", *score(runs, runs.our_bugs, runs.our_right)]


def speed(runs: Runs) -> Rows:
    yield ["on one core", "tensorcheck", "Hypothesis", "ratio", "median ratio"]

    def row(title: str, ours: float, theirs: float, *rest: float) -> list[str]:
        return [title, *map(figure, (ours, theirs, *rest))]

    def rate(kernels: Kernels, key: str, names: list[str]) -> float:
        seconds = sum(kernels[name]["seconds"] for name in names)
        return float(sum(kernels[name][key] for name in names) / seconds)

    peers = runs.peers_right("hypothesis")
    for title, kernels, key in (
        ("cases a second, ours with `--max-elements 256`", runs.our_small, "cases"),
        ("output elements a second, by default", runs.our_right, "elements"),
    ):
        both = sorted(
            {*with_status(kernels, "passed")} & {*with_status(peers, "passed")}
        )
        ours, theirs = rate(kernels, key, both), rate(peers, key, both)
        each = [rate(kernels, key, [name]) / rate(peers, key, [name]) for name in both]
        title += f" ({len(both)} kernels)"
        yield row(title, ours, theirs, ours / theirs, statistics.median(each))

    kernels, peers = runs.our_bugs, runs.peers_bugs("hypothesis")
    both = sorted({*with_status(kernels, "failed")} & {*with_status(peers, "failed")})
    ours = statistics.median(kernels[name]["seconds"] for name in both)
    theirs = statistics.median(peers[name]["seconds"] for name in both)
    each = [peers[name]["seconds"] / kernels[name]["seconds"] for name in both]
    title = f"median seconds to report a shrunk case ({len(both)} bugs)"
    yield row(title, ours, theirs, theirs / ours, statistics.median(each))


def check_cost(runs: Runs, *arguments: object) -> dict[str, float]:
    command = [str(runs.build / "bench/check_cost"), *map(str, arguments)]
    cost: dict[str, float] = json.loads(subprocess.check_output(command))
    return cost


def floor(runs: Runs) -> Rows:
    yield ["f32, 65,536 elements", "whole check, ms", "floor, ms", "ratio"]
    for op, cases in FLOOR_OPS.items():
        cost = check_cost(runs, op, 65536, 256, cases)
        check, least = 1000 * cost["check"], 1000 * cost["floor"]
        yield [f"`{op}`", *map(figure, (check, least, check / least))]


def jobs(runs: Runs) -> Rows:
    yield ["", "one job, s", "two jobs, s", "ratio"]
    one, two = (runs.wall_seconds("--kernel=honest.*", f"--jobs={n}") for n in (1, 2))
    yield ["`honest.*`", *map(figure, (one, two, one / two))]


def growth(runs: Runs) -> Rows:
    yield [
        "f32",
        "ms at 2^20 elements",
        "at ten times that",
        "ratio",
        "peak MB at 2^20",
        "at ten times that",
        "ratio",
    ]
    for op in FLOOR_OPS:
        costs = [
            check_cost(runs, op, times * DEFAULT_MAX_ELEMENTS, 64, 12, "--no-floor")
            for times in (1, 10)
        ]
        cells = []
        for key, unit in (("check", 1e-3), ("peak_bytes", 1e6)):
            usual, large = (cost[key] / unit for cost in costs)
            cells += [usual, large, large / usual]
        yield [f"`{op}`", *map(figure, cells)]


def exhaustive(runs: Runs) -> Rows:
    yield ["`--exhaustive`", "values", "verdict", "processor seconds"]
    kernels, seconds = runs.sweep("libm_exp")
    [kernel] = kernels.values()
    values = f"{kernel['elements']:,}"
    yield ["the C library's `expf`", values, kernel["status"], figure(seconds)]
