"""tensorcheck compare PROBLEM.py CANDIDATE.py"""

import argparse
import dataclasses
import importlib
import json
import os
import pickle
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._arguments import leaves
from .._devices import gpu_name
from .._engine import Error, is_gpu_trouble
from .._frameworks import DTYPE_NAMES
from .._kernel import CONTRACT_KEYS
from .._progress import Progress
from .._report import Report
from .._server import start, submit
from .._shipping import import_file
from .._spellings import dtype_name
from .._tracing.examples import Call, Examples
from . import api, state

MOST_ELEMENTS = 2**22
SHRINK_TIME = 3.0
# It may have to compile its kernels.
SECONDS_TO_LOAD = 900
EXIT_STATUSES = {"passed": 0, "failed": 1}


class CannotLoad(Error):
    """The candidate's own fault."""


class GpuTrouble(Error):
    """The machine's fault."""


@dataclass(frozen=True)
class Candidate:
    """It is loaded only in processes of its own."""

    path: str
    init_inputs: bytes
    device: str
    dtype: Any
    call: Call | None = None
    framework = "torch"

    @property
    def home(self) -> tuple[object, ...]:
        return self.path, self.init_inputs, self.device, self.dtype

    def _model(self) -> Any:
        problems = importlib.import_module(f"{__package__}.problems")
        sys.path.insert(0, os.path.dirname(self.path))
        module = import_file("candidate", self.path)
        return problems.built(
            module.ModelNew, pickle.loads(self.init_inputs), self.device, self.dtype
        )

    def open(self) -> Any:
        assert self.call is not None
        return api.Adapted(self._model(), self.call)

    def answer(self, on_activity: Callable[[str], None]) -> list[state.Entry] | Error:
        """The server's child calls this, to learn its parameters."""
        signal.alarm(SECONDS_TO_LOAD)
        try:
            return state.entries_of(self._model())
        except BaseException as error:  # noqa: BLE001
            reason = f"{type(error).__name__}: {error}"
            if self.device != "cpu" and is_gpu_trouble(ascii(reason)):
                return GpuTrouble(f"the GPU cannot be used: {reason}")
            return CannotLoad(f"it does not load: {reason}")


def _shapes(instance: Any) -> list[list[int]]:
    return [list(x.shape) for x in leaves(instance.inputs, sys.modules["torch"].Tensor)]


def _failure(report: Report) -> dict[str, Any]:
    """Returns the verdict's keys that say how bad it is. They never change its status."""
    ordinary = [one for one in report.findings if one.input_class == "ordinary"]
    worst = [*ordinary, *report.findings][0]
    first, *others = (one.passes_under for one in report.kernels if one.findings)
    # No run has shown that keys for the function and keys for a gradient go together.
    is_confirmed = all(one == first for one in others)
    return {
        "reason": worst.message,
        "class": worst.input_class,
        **({"passes_under": first} if first and is_confirmed else {}),
    }


def verdict_on(
    problem_path: str, candidate_path: str, flags: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns the JSON report, with the keys that only this command has."""
    start("torch")
    try:
        problems = importlib.import_module(f"{__package__}.problems")
    except ImportError as error:
        raise Error(f"cannot import torch: {error}") from None
    options = {
        "shrink_time": SHRINK_TIME,
        **{key: value for key, value in flags.items() if value is not None},
    }
    if not os.path.isfile(candidate_path):
        raise Error(f"{candidate_path}: there is no such file")
    device = gpu_name(None) if options.pop("device", "cpu") == "cuda" else "cpu"
    dtype = (
        getattr(problems.torch, DTYPE_NAMES[options.pop("dtype")])
        if "dtype" in options
        else None
    )
    sys.path.insert(0, os.path.dirname(os.path.abspath(problem_path)))
    problem = problems.Problem(problem_path, dtype)
    sizes = problem.sizes_within(options.pop("most_elements", MOST_ELEMENTS))
    instance = problem.instance(sizes, device)
    candidate = Candidate(
        os.path.abspath(candidate_path),
        pickle.dumps(instance.init_inputs),
        device,
        dtype,
    )
    try:
        entries = submit(candidate, Progress())
    except GpuTrouble:
        raise
    except Error as error:
        reason = (
            str(error)
            if isinstance(error, CannotLoad)
            else "it does not load: its process died"
        )
        return {
            "status": "failed",
            "reason": reason,
            "text": f"FAILED {candidate_path}: {reason}",
        }
    name = options.pop("name", f"{Path(problem_path).stem}.{Path(candidate_path).stem}")
    subject = api.Subject(
        name,
        Path(candidate_path).stem,
        None,
        True,
        entries,
        lambda call: dataclasses.replace(candidate, call=call),
    )
    examples = Examples(instance.model, instance.inputs, {})
    report, root = api.check(
        subject, instance.model, examples, options, problem.ties(sizes)
    )
    statuses = [kernel.status for kernel in report.kernels]
    status = next(
        (one for one in ("failed", "inconclusive", "skipped") if one in statuses),
        "passed",
    )
    reasons = [kernel.reason for kernel in report.kernels]
    verdict: dict[str, Any] = {
        "status": status,
        "reason": next(filter(None, reasons), None),
        **(_failure(report) if report.findings else {}),
        "reduced": bool(sizes),
    }
    verdict |= {
        "shapes": _shapes(instance),
        "init_inputs": instance.init_inputs,
        "text": report.text,
    }
    if sizes:
        stated = problem.instance({}, "meta")
        verdict |= {
            "stated_shapes": _shapes(stated),
            "stated_init_inputs": stated.init_inputs,
        }
        note = (
            f"the problem is too large, so it was checked at smaller sizes: inputs {_shapes(instance)} "
            f"and Model{tuple(instance.init_inputs)}, in place of {_shapes(stated)} and Model{tuple(stated.init_inputs)}"
        )
        verdict |= {"note": note, "text": f"{report.text}\nnote: {note}"}
    return {**verdict, **json.loads(root), "status": status}


def _contract(text: str) -> dict[str, Any]:
    keys = json.loads(text)
    if not isinstance(keys, dict) or not keys.keys() <= set(CONTRACT_KEYS):
        raise argparse.ArgumentTypeError(
            f"it must be a JSON object, with keys among {', '.join(CONTRACT_KEYS)}"
        )
    return keys


def _dtype(text: str) -> str:
    try:
        return dtype_name(text, "the dtype")
    except Error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "tensorcheck compare",
        description="Checks a candidate against a problem in KernelBench's format.",
    )
    add = parser.add_argument
    add(
        "problem",
        metavar="PROBLEM.py",
        help="has Model, get_inputs and get_init_inputs",
    )
    add("candidate", metavar="CANDIDATE.py", help="has ModelNew")
    add("--json", metavar="FILE", help="write the verdict there")
    add(
        "--device",
        choices=["cpu", "cuda"],
        help="where the candidate runs (default: cpu)",
    )
    add(
        "--dtype",
        type=_dtype,
        choices=["f32", "f16", "bf16", "f64"],
        help="of the floats (default: the problem's own)",
    )
    add(
        "--contract",
        type=_contract,
        default={},
        metavar="JSON",
        help="keys of the candidate's contract",
    )
    add(
        "--no-vary", dest="vary", action="store_false", help="keep the problem's shapes"
    )
    add("--keep", action="append", metavar="INPUT", help="keep that input's values")
    add(
        "--grad",
        type=int,
        choices=[0, 1, 2],
        help="check its gradients too, to that order",
    )
    add(
        "--max-elements",
        dest="most_elements",
        type=int,
        metavar="N",
        help=f"a larger problem is checked at smaller sizes (default: {MOST_ELEMENTS})",
    )
    add(
        "--seed",
        type=int,
        metavar="N",
        help="one seed gives one result (default: a new one)",
    )
    add(
        "--cases",
        type=int,
        metavar="N",
        help=f"(default: {api.CASES}, or fewer for a large model)",
    )
    add(
        "--large-time",
        type=float,
        metavar="SECONDS",
        help=f"for larger shapes (default: {api.LARGE_TIME})",
    )
    add(
        "--shrink-time",
        type=float,
        metavar="SECONDS",
        help=f"for each finding (default: {SHRINK_TIME})",
    )
    add("--timeout", type=float, metavar="SECONDS", help="for one call (default: 10)")
    add(
        "--corpus",
        metavar="DIR",
        help="where findings are saved and replayed (default: tensorcheck-corpus)",
    )
    return parser


def main(words: Sequence[str]) -> int:
    parser = _parser()
    flags = vars(parser.parse_args(words))
    problem, candidate, file = (
        flags.pop("problem"),
        flags.pop("candidate"),
        flags.pop("json"),
    )
    flags |= flags.pop("contract")
    if (
        file
        and os.path.exists(file)
        and any(
            os.path.exists(one) and os.path.samefile(file, one)
            for one in (problem, candidate)
        )
    ):
        parser.error("--json names an input")
    if flags["most_elements"] is not None and flags["most_elements"] < 1:
        parser.error("--max-elements must be 1 or more")

    def write(verdict: Mapping[str, Any]) -> None:
        if file:
            Path(file).write_text(json.dumps(verdict, indent=1, default=str) + "\n")

    try:
        # Or a verdict of an earlier run would outlive a crash of this one.
        write({"status": "error", "reason": "the run did not finish"})
        try:
            verdict = verdict_on(problem, candidate, flags)
            print(verdict.pop("text"))
        except Error as error:
            verdict = {"status": "error", "reason": str(error)}
            print(f"error: {error}", file=sys.stderr)
        write(verdict)
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return EXIT_STATUSES.get(verdict["status"], 2)
