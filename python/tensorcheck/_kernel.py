"""The decorator."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol, cast

from ._check import Check, Mistake, Origin, check_settings
from ._contracts import framework_for
from ._engine import Error
from ._frameworks import framework_named
from ._mistakes import deferred
from ._ops import Op, name_of, parameters_of
from ._report import Report
from ._server import Settings
from ._session import DEFAULT_CORPUS
from ._spellings import DType, Integer, plain
from ._worker import gradient_of

Path = str | os.PathLike[str]
# pytest fills in this parameter, and fails if it has no such fixture. So a test
# cannot pass for lack of our plug-in.
FIXTURE = "_tensorcheck_runner"


class Kernel(Protocol):
    """What `kernel` makes of a function: a pytest test, which can be called too."""

    function: Callable[..., Any]

    def __call__(
        self,
        *,
        seed: Integer | None = None,
        cases: Integer | None = None,
        max_elements: Integer | None = None,
        large_time: float | None = None,
        corpus: Path = DEFAULT_CORPUS,
        also_replay: Sequence[Path] = (),
        jobs: Integer = 1,
        timeout: float | None = None,
        keep_going: bool = False,
        device_number: Integer | None = None,
        **parameters: Any,
    ) -> Report:
        """Checks it. A finding is in the report, and bad input raises Error."""

    def gradient(self, order: int) -> Callable[..., Any]:
        """Returns the function that `grad` checks against OP.vjp or OP.vjp.vjp."""


def _call_directly(
    check: Check, defaults: Settings, bound: Sequence[Any], given: dict[str, Any]
) -> Report:
    names = [field.name for field in dataclasses.fields(Settings)]
    options = {name: plain(given.pop(name)) for name in names if name in given}
    wanted = {one.name for one in check.parameters} - {"self"}
    if len(bound) > len(check.parameters) - len(wanted):
        raise TypeError(
            f"this checks the kernel; to run it, call {check.origin.callee}.function"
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

    return _dressed(test, check.function, check.parameters, gradient, check)


def _failing_test(
    function: Callable[..., Any], message: str, arguments: dict[str, Any]
) -> Kernel:
    name = arguments.get("name")
    origin = Origin(function, name if isinstance(name, str) else None)
    mistake = Mistake(origin, message, arguments)

    def test(*bound: Any, **given: Any) -> Any:
        if FIXTURE not in given:
            raise Error(message)
        given.pop(FIXTURE)(mistake, Settings(DEFAULT_CORPUS), bound, given)

    # Without the op, a fixture cannot be told from an attribute. So it takes none.
    own = [one for one in parameters_of(function) if one.name == "self"]
    return _dressed(test, function, own, lambda order: test(), mistake)


def _dressed(
    test: Callable[..., Any],
    function: Callable[..., Any],
    parameters: Sequence[inspect.Parameter],
    gradient: Callable[[int], Any],
    check: Check | Mistake,
) -> Kernel:
    if inspect.isfunction(function):
        functools.update_wrapper(test, function)
    runner = inspect.Parameter(FIXTURE, inspect.Parameter.KEYWORD_ONLY)
    vars(test).update(
        __signature__=inspect.Signature([*parameters, runner]),
        function=function,
        gradient=gradient,
        _tensorcheck=check,
    )
    return cast(Kernel, test)


@deferred(_failing_test)
def kernel(
    op: str | Op,
    *,
    dtypes: DType | Sequence[DType],
    framework: Literal["numpy", "torch", "jax", "tensorflow"] | None = None,
    grad: Integer = 0,
    name: str | None = None,
    cases: Integer | None = None,
    timeout: float | None = None,
    large_time: float | None = None,
    tensors: Mapping[str, Mapping[str, Any]] | None = None,
    preset: Literal["model"] | None = None,
    device: Literal["cpu", "cuda"] | None = None,
    rank: Integer | Sequence[Integer] | None = None,
    attrs: Mapping[str, Any] | None = None,
    dims: Mapping[Any, Integer | Sequence[Integer] | Mapping[str, Any]] | None = None,
    broadcast: bool | None = None,
    empty: bool | None = None,
    max_elements: Integer | None = None,
    layouts: str | Sequence[str] | None = None,
    values: Literal["any", "finite", "moderate", "ordinary"] | None = None,
    ulps: float | None = None,
    accumulate: DType | None = None,
    multiply: DType | None = None,
    subnormals: Literal["keep", "flush"] | None = None,
    signed_zeros: bool | None = None,
    deterministic: bool | None = None,
    validates: bool | None = None,
    algorithm: Literal["direct", "winograd2", "winograd", "fft", "mixed_rows"]
    | None = None,
    overread: Integer | None = None,
    offset_bits: Literal[32, 64] | None = None,
    max_error: Mapping[str, float] | None = None,
    needless_overflow: bool | None = None,
) -> Callable[[Callable[..., Any]], Kernel]:
    """Checks the decorated function against an op.

    The function gets the op's inputs as arrays, and its attributes by name, and
    returns its outputs. `dtypes`, and all from `tensors` on, are the contract.
    """
    given = dict(locals())
    keys = {key: given[key] for key in CONTRACT_KEYS}
    defaults = Settings(
        DEFAULT_CORPUS,
        cases=plain(cases),
        timeout=plain(timeout),
        large_time=plain(large_time),
    )
    check_settings(defaults)
    if not isinstance(name, (str, type(None))):
        raise Error(f"name must be a string, but is {name!r:.80}")
    own = framework or framework_for(dtypes)

    def decorate(function: Callable[..., Any]) -> Kernel:
        origin = Origin(function, name)
        check = Check(function, origin, name_of(op), keys, own, plain(grad))
        return _as_test(check, defaults)

    return decorate


_KEYWORDS = list(inspect.signature(kernel).parameters)
CONTRACT_KEYS: list[str] = ["dtypes", *_KEYWORDS[_KEYWORDS.index("tensors") :]]
