"""The decorator."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol, cast

from ._check import Check
from ._engine import Error
from ._frameworks import framework_named
from ._ops import Op
from ._report import Report
from ._server import Settings
from ._worker import gradient_of

Path = str | os.PathLike[str]
# pytest fills in this parameter, and fails if it has no such fixture. So a test
# cannot pass for lack of our plug-in.
FIXTURE = "_tensorcheck_runner"
DEFAULT_CORPUS = "tensorcheck-corpus"


class Kernel(Protocol):
    """What `kernel` makes of a function: a pytest test, which can be called too."""

    function: Callable[..., Any]

    def __call__(
        self,
        *,
        seed: int | None = None,
        cases: int | None = None,
        max_elements: int | None = None,
        large_time: float | None = None,
        corpus: Path = DEFAULT_CORPUS,
        also_replay: Sequence[Path] = (),
        jobs: int = 1,
        timeout: float | None = None,
        keep_going: bool = False,
        **parameters: Any,
    ) -> Report:
        """Checks it. A finding is in the report, and bad input raises Error."""

    def gradient(self, order: int) -> Callable[..., Any]:
        """Returns the function that `grad` checks against OP.vjp or OP.vjp.vjp."""


def _call_directly(
    check: Check, defaults: Settings, bound: Sequence[Any], given: dict[str, Any]
) -> Report:
    names = [field.name for field in dataclasses.fields(Settings)]
    options = {name: given.pop(name) for name in names if name in given}
    wanted = {one.name for one in check.parameters} - {"self"}
    if len(bound) > len(check.parameters) - len(wanted):
        raise TypeError(
            f"this checks the kernel; to run it, call {check.callee}.function"
        )
    if set(given) != wanted:
        raise TypeError(f"missing or unknown arguments: {sorted(set(given) ^ wanted)}")
    options = {name: value for name, value in options.items() if value is not None}
    settings = dataclasses.replace(defaults, **options)
    if isinstance(settings.also_replay, (str, os.PathLike)):
        raise Error("also_replay must be a list of paths")
    settings = dataclasses.replace(
        settings,
        corpus=os.fspath(settings.corpus),
        also_replay=[os.fspath(path) for path in settings.also_replay],
    )
    label = f"[{'-'.join(map(str, given.values()))}]" if given else ""
    return check.run(settings, bound, given, label, "check it again, with this corpus")


def _as_test(check: Check, defaults: Settings) -> Kernel:
    def test(*bound: Any, **given: Any) -> Report | None:
        if FIXTURE not in given:
            return _call_directly(check, defaults, bound, given)
        given.pop(FIXTURE)(check, defaults, bound, given)
        return None

    def gradient(order: int) -> Callable[..., Any]:
        framework = framework_named(check.framework)
        return gradient_of(check.function, check.op, order, framework)

    if inspect.isfunction(check.function):
        functools.update_wrapper(test, check.function)
    runner = inspect.Parameter(FIXTURE, inspect.Parameter.KEYWORD_ONLY)
    vars(test).update(
        __signature__=inspect.Signature([*check.parameters, runner]),
        function=check.function,
        gradient=gradient,
        _tensorcheck=check,
    )
    return cast(Kernel, test)


def kernel(
    op: str | Op,
    *,
    dtypes: Sequence[str],
    framework: Literal["numpy", "torch", "jax", "tensorflow"] = "numpy",
    grad: int = 0,
    name: str | None = None,
    cases: int | None = None,
    timeout: float | None = None,
    large_time: float | None = None,
    tensors: Mapping[str, Mapping[str, Any]] | None = None,
    device: Literal["cpu", "cuda"] | None = None,
    rank: Sequence[int] | None = None,
    attrs: Mapping[str, Sequence[Any]] | None = None,
    dims: Mapping[Any, Mapping[str, Any]] | None = None,
    broadcast: bool | None = None,
    empty: bool | None = None,
    max_elements: int | None = None,
    layouts: Sequence[str] | None = None,
    values: Literal["any", "finite", "moderate", "ordinary"] | None = None,
    ulps: float | None = None,
    accumulate: str | None = None,
    multiply: str | None = None,
    subnormals: Literal["keep", "flush"] | None = None,
    signed_zeros: bool | None = None,
    deterministic: bool | None = None,
    validates: bool | None = None,
    algorithm: Literal["direct", "winograd2", "winograd", "fft", "mixed_rows"]
    | None = None,
    overread: int | None = None,
    offset_bits: Literal[32, 64] | None = None,
    max_error: Mapping[str, float] | None = None,
    needless_overflow: bool | None = None,
) -> Callable[[Callable[..., Any]], Kernel]:
    """Checks the decorated function against an op.

    The function gets the op's inputs as arrays, and its attributes by name, and
    returns its outputs. `dtypes`, and all from `tensors` on, are the contract.
    """
    contract = {key: value for key, value in locals().items() if value is not None}
    for key in ("op", "framework", "grad", "name", "cases", "timeout", "large_time"):
        contract.pop(key, None)
    op_name = op.name if isinstance(op, Op) else op

    def decorate(function: Callable[..., Any]) -> Kernel:
        check = Check(function, op_name, contract, framework, grad, name)
        return _as_test(
            check,
            Settings(
                DEFAULT_CORPUS, cases=cases, timeout=timeout, large_time=large_time
            ),
        )

    return decorate
