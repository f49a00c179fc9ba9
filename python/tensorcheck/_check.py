"""One kernel's check, from its description to its report."""

import dataclasses
import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _contracts, _engine
from ._cases import lines_to_paste
from ._engine import Error
from ._frameworks import check_name
from ._ops import attributes_taken, is_own, pack_ops, parameters_of
from ._report import Report, findings_to_paste, parse_report
from ._server import Request, Settings, submit
from ._session import sessions
from ._shipping import PickledKernel, calling_module, stop_if_loading
from ._spellings import listed
from ._worker import Job

LIMITS = {
    "seed": (0, 2**64 - 1),
    "cases": (1, 2**48),
    "max_elements": (1, 2**63 - 1),
    "jobs": (1, 1024),
    "device_number": (0, 1023),
}


_kernel_names: set[str] = set()


def check_settings(settings: Settings) -> None:
    for name, (least, most) in LIMITS.items():
        value = getattr(settings, name)
        if value is not None and not (
            isinstance(value, int) and least <= value <= most
        ):
            raise Error(f"{name} must be a whole number from {least} to {most}")
    for name in ("timeout", "large_time", "shrink_time"):
        if not isinstance(getattr(settings, name), (int, float, type(None))):
            raise Error(f"{name} must be a number of seconds")
    if settings.timeout is not None and not settings.timeout > 0:
        raise Error("timeout must be more than 0")
    for name in ("large_time", "shrink_time"):
        if not 0 <= (getattr(settings, name) or 0) <= 1e9:
            raise Error(f"{name} must be a number of seconds, from 0 on")


def note_kernel(name: str) -> None:
    _kernel_names.add(name)


def neighbours_of(folder: Path | None, backend: str) -> list[str]:
    """A saved finding of any other kernel may be this one's, by an old name."""
    files = folder.glob("*.py") if folder else ()
    return [*_kernel_names, *({file.stem for file in files} - {backend})]


class Origin:
    """Where a kernel's function comes from, and its names."""

    def __init__(self, function: Callable[..., Any], name: str | None) -> None:
        inner = function.func if isinstance(function, functools.partial) else function
        self.module = getattr(inner, "__module__", None) or "builtins"
        self.caller = calling_module()
        self.callee = getattr(inner, "__qualname__", type(inner).__name__)
        file = getattr(sys.modules.get(self.module), "__file__", None)
        is_own_file = file and not file.endswith("__init__.py")
        self.backend = Path(file).stem if file and is_own_file else self.module
        self.name = name or f"{self.backend}.{self.callee.replace('<locals>.', '')}"
        self.folder = Path(file).parent if file else None
        note_kernel(self.name)


@dataclasses.dataclass(frozen=True)
class Mistake:
    """It takes the place of a Check whose decorator is wrong."""

    origin: Origin
    message: str
    arguments: Mapping[str, Any]  # The decorator's.


class Check:
    def __init__(
        self,
        function: Callable[..., Any],
        origin: Origin,
        op: str,
        keys: Mapping[str, Any],
        framework: str,
        grad: int,
    ) -> None:
        if not callable(function):
            raise Error(f"the kernel must be a function, but is {function!r:.80}")
        self.function, self.origin = function, origin
        self.op, self.framework, self.grad = op, framework, grad
        kinds = _engine.attributes(op)
        contract = self.keys = _contracts.spelt_out(keys, is_own(op))
        self.contracts = [_contracts.checked_json(op, contract)]

        fixed = {key: listed(own) for key, own in contract.get("attrs", {}).items()}
        names = [name for name in kinds if kinds[name] != "opt-in" or name in fixed]
        self.attrs = attributes_taken(function, names)
        # Those that the function must be given, other than by the case.
        self.parameters = [
            one
            for one in parameters_of(function)
            if one.name == "self"
            or (one.kind is one.KEYWORD_ONLY and one.name not in names)
            and one.default is one.empty
        ]
        self.takes_out = any(one.name == "out" for one in self.parameters)
        self.parameters = [one for one in self.parameters if one.name != "out"]

        check_name(framework)
        _contracts.check_fits(contract, framework, self.takes_out, grad)
        self._require_attributes([n for n in names if kinds[n] != "derived"], fixed)
        for order in range(grad):
            contract = _contracts.of_gradient(op + ".vjp" * order, contract)
            gradient = op + ".vjp" * (order + 1)
            self.contracts.append(_contracts.checked_json(gradient, contract))

    def with_keys(self, keys: Mapping[str, Any]) -> "Check":
        """Returns the check with those keys in place of its contract's own."""
        keys = {**self.keys, **keys}
        return Check(
            self.function, self.origin, self.op, keys, self.framework, self.grad
        )

    def _require_attributes(
        self, names: Sequence[str], fixed: Mapping[str, Sequence[Any]]
    ) -> None:
        """A kernel that ignores an attribute which varies would be accused."""
        missing = {
            n for n in names if n not in self.attrs and len(fixed.get(n, ())) != 1
        }
        # Each of these follows from the other.
        if "padding" not in missing and "padding" in names:
            if "explicit" not in fixed.get("padding", ["explicit"]):
                missing -= {"pads_begin", "pads_end"}
        elif missing.isdisjoint({"pads_begin", "pads_end"}):
            missing.discard("padding")
        for name in (name for name in names if name in missing):
            raise Error(
                f"{self.origin.callee} does not take {name!r}, an attribute of {self.op}: "
                f"add that parameter, or give it one value, as attrs={{{name!r}: [...]}}"
            )

    def jobs(
        self, bound: Sequence[Any], given: Mapping[str, Any], label: str
    ) -> list[Job]:
        function = functools.partial(self.function, *bound, **given)
        pickled = PickledKernel.of(function, self.origin.module, self.origin.caller)
        return [
            Job(
                self.origin.name + label + ".vjp" * order,
                self.op,
                order,
                contract,
                self.framework,
                self.attrs,
                self.takes_out,
                pickled,
            )
            for order, contract in enumerate(self.contracts)
        ]

    def run(
        self,
        settings: Settings,
        bound: Sequence[Any],
        given: Mapping[str, Any],
        label: str,
        replay_command: str,
    ) -> Report:
        stop_if_loading()
        check_settings(settings)
        jobs = self.jobs(bound, given, label)
        request = Request(
            self.origin.backend,
            jobs,
            pack_ops([self.op]),
            settings,
            replay_command,
            neighbours_of(self.origin.folder, self.origin.backend),
            sessions[-1].run,
        )
        root, text, has_errors = submit(request, sessions[-1].progress)
        if has_errors:
            raise Error(text.strip())
        report = parse_report(root, text)
        keywords = [f"{name}={value!r}" for name, value in given.items()]
        callee = self.origin.callee.rpartition("<locals>.")[2]
        before = [f"{type(instance).__name__}()" for instance in bound]
        for job, kernel in zip(jobs, report.kernels):
            for finding, file in findings_to_paste(kernel):
                lines = lines_to_paste(job, file, settings, callee, before, keywords)
                text += f"\n# {job.own_op}, {finding.dtype}: to paste\n"
                text += "".join(f"{line}\n" for line in lines)
        return dataclasses.replace(report, text=f"{text}\nseed: {report.seed}")
