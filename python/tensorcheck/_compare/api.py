"""compare and assert_matches."""

import contextlib
import dataclasses
import functools
import json
import os
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _contracts, _engine
from .._arguments import mapped, results_in
from .._cases import lines_for_inputs
from .._check import check_settings, neighbours_of, note_kernel
from .._engine import Error
from .._kernel import CONTRACT_KEYS
from .._report import Report, findings_to_paste, parse_report
from .._server import Request, Settings, start, submit
from .._session import sessions
from .._shipping import PickledKernel, calling_module, stop_if_loading
from .._spellings import plain, require_known
from .._tracing.examples import Call, Examples, Slot, is_module
from .._tracing.signature import Statements, TracedOp
from .._worker import Job
from . import state
from .service import Definition, Service

CASES = 200
# The examples are the sizes that matter, so little time goes on others.
LARGE_TIME = 1.0
SHRINK_TIME = 10.0
# Where even the least case is large, there are fewer of them.
MOST_WORK = 4e6
LEAST_CASES = 12
REPLAY = "check it again, with this corpus"
SETTINGS = [
    field.name for field in dataclasses.fields(Settings) if field.name != "max_elements"
]
STATEMENTS = ("vary", "shapes", "keep", "destroys")


@dataclass(frozen=True)
class Adapted:
    """A kernel as a function of the op's inputs, which gives a list of its results."""

    kernel: Callable[..., Any]
    call: Call

    def __call__(self, *inputs: Any) -> list[Any]:
        return results_in(self.call(self.kernel, inputs))


@dataclass(frozen=True)
class Subject:
    """A kernel, which need not be loaded in this process."""

    name: str
    backend: str
    folder: Path | None
    is_module: bool
    entries: Sequence[state.Entry]
    pack: Callable[[Call], Any]  # Gives what a worker opens.


def _subject_of(kernel: Any, name: str | None) -> Subject:
    if not callable(kernel):
        raise Error(
            f"the kernel must be a function or a module, but is {type(kernel).__name__}"
        )
    inner = kernel.func if isinstance(kernel, functools.partial) else kernel
    module = getattr(inner, "__module__", None) or "builtins"
    # A library's function is packed as part of the file that asks for the check.
    caller = calling_module()
    if module.partition(".")[0] in ("torch", "numpy", "builtins"):
        module = caller
    file = getattr(sys.modules.get(module), "__file__", None)
    backend = Path(file).stem if file and not file.endswith("__init__.py") else module
    callee = getattr(inner, "__qualname__", type(inner).__name__).replace(
        "<locals>.", ""
    )
    return Subject(
        name or f"{backend}.{callee.replace('<lambda>', 'lambda')}",
        backend,
        Path(file).parent if file else None,
        is_module(kernel),
        state.entries_of(kernel),
        lambda call: PickledKernel.of(Adapted(kernel, call), module, caller),
    )


def _settings(options: Mapping[str, Any], least_work: float) -> Settings:
    usual = sessions[-1].settings
    given = {
        key: plain(options[key]) for key in SETTINGS if options.get(key) is not None
    }
    if isinstance(given.get("also_replay"), (str, os.PathLike)):
        raise Error("also_replay must be a list of paths")
    defaults = {
        "cases": min(max(int(MOST_WORK / max(least_work, 1)), LEAST_CASES), CASES),
        "large_time": None if os.environ.get("TENSORCHECK_LARGE_TIME") else LARGE_TIME,
        "shrink_time": SHRINK_TIME,
    }
    unset: dict[str, Any] = {
        key: value for key, value in defaults.items() if getattr(usual, key) is None
    }
    settings = dataclasses.replace(usual, **(unset | given))
    check_settings(settings)
    return dataclasses.replace(
        settings,
        corpus=os.fspath(settings.corpus),
        also_replay=list(map(os.fspath, settings.also_replay)),
    )


def _check_options(options: Mapping[str, Any]) -> None:
    known = [*CONTRACT_KEYS, *SETTINGS, *STATEMENTS, "grad", "name", "kwargs"]
    require_known("option", options, known)
    for key in ("keep", "destroys"):
        if isinstance(options.get(key), str):
            raise Error(f"{key} must be a list of names")


def _to_paste(job: Job, file: str, settings: Settings, call: Call) -> str:
    lines, names = lines_for_inputs(job, file, settings)

    class Name(str):
        def __repr__(self) -> str:
            return str(self)

    if job.order == 0 and not call.state:
        args, kwargs = mapped(
            (call.args, dict(call.kwargs)), Slot, lambda slot: Name(names[slot.number])
        )
        words = [
            *map(repr, args),
            *(f"{key}={value!r}" for key, value in kwargs.items()),
        ]
        lines.append(f"kernel({', '.join(words)})")
    return "".join(f"{line}\n" for line in [f"\n# {job.name}: to paste", *lines])


def _on_gpu_of_examples(settings: Settings, number: int) -> Settings:
    if settings.device_number is not None or _engine.named_device() is not None:
        return settings
    return dataclasses.replace(settings, device_number=number)


def _check_once(
    subject: Subject,
    reference: Any,
    examples: Examples,
    options: Mapping[str, Any],
    ties: Any,
    matching: state.Matching,
) -> tuple[Report, str]:
    session = sessions[-1]
    grad = plain(options.get("grad", 0))
    contract = _contracts.spelt_out(
        {**{key: options.get(key) for key in CONTRACT_KEYS}, **session.contract_keys}
    )
    if not isinstance(contract.get("max_elements", 0), int):
        raise Error("max_elements must be a whole number")
    _contracts.check_fits(contract, examples.framework, False, grad)
    theirs = examples.call.state
    call = dataclasses.replace(
        examples.call, state={own: theirs[name] for own, name in matching.names.items()}
    )
    said = {key: options[key] for key in STATEMENTS if options.get(key) is not None}
    said["keep"] = [*said.get("keep", ()), *matching.kept]
    op = TracedOp(reference, examples, contract, Statements(**said, ties=ties), grad)
    for i in op.first.updated:
        if (name := op.inputs[i].state_name) and i not in call.state.values():
            raise Error(
                f"the reference changes its {name}, and the kernel has nothing that matches it"
            )
    settings = _settings(options, op.least_work)
    if examples.device is not None and examples.device.type == "cuda":
        settings = _on_gpu_of_examples(settings, examples.device.index or 0)
    packed = subject.pack(call)
    jobs = [
        Job(
            subject.name + ".vjp" * order,
            op.name,
            order,
            _contracts.as_json(op.contract(order)),
            examples.framework,
            (),
            False,
            packed,
            [x.shape for x in op.inputs],
        )
        for order in range(grad + 1)
    ]
    note_kernel(subject.name)
    with contextlib.closing(Service(op.answer)) as service:
        definition = Definition(
            json.dumps(op.description), op.packed_examples(), service.address
        )
        request = Request(
            subject.backend,
            jobs,
            [definition],
            settings,
            " and ".join(filter(None, [REPLAY, session.contract_flag])),
            neighbours_of(subject.folder, subject.backend),
            session.run,
        )
        root, text, has_errors = submit(request, session.progress, service.serve_until)
    if has_errors:
        raise Error(text.strip())
    report = parse_report(root, text)
    for job, kernel in zip(jobs, report.kernels):
        for _, file in findings_to_paste(kernel):
            with contextlib.suppress(Error):
                text += _to_paste(job, file, settings, call)
    return dataclasses.replace(
        report, text=f"{text}\n{op.summary()}\nseed: {report.seed}"
    ), root


def _inconclusive(report: Report, root: str, reason: str) -> tuple[Report, str]:
    entries = json.loads(root)
    for kernel in entries["kernels"]:
        kernel |= {"status": "inconclusive", "reason": reason}
    root = json.dumps(entries)
    return parse_report(root, f"INCONCLUSIVE: {reason}\nseed: {report.seed}"), root


def check(
    subject: Subject,
    reference: Any,
    examples: Examples,
    options: Mapping[str, Any],
    ties: Any = (),
) -> tuple[Report, str]:
    """Returns the report, and the same as JSON."""
    theirs = examples.call.state
    matching = state.match(
        subject.entries, state.entries_of(reference) if theirs else []
    )
    if not subject.is_module:
        # A function may have the reference's own tensors in its closure.
        matching = dataclasses.replace(matching, kept=list(theirs))
    report, root = _check_once(subject, reference, examples, options, ties, matching)
    # A kernel that ignores a weight of ones has passed too.
    uniform = [
        name
        for name in matching.kept
        if (x := examples.inputs[theirs[name]]).requires_grad
        and x.values.size > 0
        and (x.values == x.values.flat[0]).all()
        and name not in options.get("keep", ())
    ]
    if not (report.passed and matching.strays and uniform):
        return report, root
    if set(uniform) <= set(matching.names.values()):
        kept = [name for name in matching.kept if name not in uniform]
        with tempfile.TemporaryDirectory(prefix="tensorcheck-") as corpus:
            drawn = _check_once(
                subject,
                reference,
                examples,
                {**options, "corpus": corpus},
                ties,
                dataclasses.replace(matching, kept=kept),
            )
        if drawn[0].passed:
            return drawn
    return _inconclusive(
        report,
        root,
        f"it passes only while {', '.join(uniform)} keep the one value that each starts with. "
        f"It may ignore them, or have made {', '.join(matching.strays)} from them. "
        "Give them other values in both modules first, or name them in `keep`",
    )


def compare(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    /,
    *examples: Any,
    **options: Any,
) -> Report:
    """Checks a kernel against a PyTorch or NumPy reference, which is traced.

    Both are called with the examples, and then with other shapes and values.
    docs/compare.md has the options. A finding is in the report. Bad input, and a
    reference that cannot be traced, raise Error.
    """
    stop_if_loading()
    _check_options(options)
    own = Examples(reference, examples, options.get("kwargs") or {})
    start(own.framework)
    return check(_subject_of(kernel, options.get("name")), reference, own, options)[0]


def assert_matches(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    /,
    *examples: Any,
    **options: Any,
) -> Report:
    """The same as compare, but it raises AssertionError unless the kernel passes."""
    __tracebackhide__ = True
    report = compare(kernel, reference, *examples, **options)
    if not report.passed:
        raise AssertionError(f"\n{report.text}")
    return report
