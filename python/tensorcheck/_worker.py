"""A user's function, as a worker calls it."""

import faulthandler
import functools
import math
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _engine
from ._engine import Buffer
from ._frameworks import (
    Array,
    BadResult,
    Framework,
    Function,
    framework_named,
)
from ._preloading import prepare_for_import
from ._shipping import PickledKernel
from ._triton import Watch

# The values of tc_status.
OK, UNSUPPORTED, INVALID_ARGUMENT, UNAVAILABLE = 0, 1, 2, 4
MOST_FRAMES = 4
MOST_CHARACTERS = 2000

Outcome = int | tuple[int, str] | str

operands = functools.cache(_engine.operands)


class Unsupported(Exception):
    """A kernel raises this to decline a valid case, which is then only counted."""

    __module__ = "tensorcheck"


class Unavailable(Exception):
    """A kernel raises this, with the reason, if it cannot run on this machine."""

    __module__ = "tensorcheck"


def as_outputs(result: Any, count: int, framework: Framework) -> Sequence[Array]:
    arrays = result if isinstance(result, (tuple, list)) else (result,)
    for array in arrays:
        if not isinstance(array, framework.array_types):
            raise BadResult(
                f"it returned {'None' if array is None else type(array)}, "
                f"not an array of {type(framework).__name__}"
            )
    if len(arrays) != count:
        raise BadResult(f"it returned {len(arrays)} arrays, but the op has {count}")
    return arrays


def differentiated(
    function: Callable[..., Any], op: str, framework: Framework
) -> Function:
    """Returns a kernel of OP.vjp, by the framework's own backward pass."""

    def gradient(*arrays: Array, **attrs: Any) -> Sequence[Array]:
        count = _engine.primal_inputs(f"{op}.vjp", len(arrays))
        inputs, outputs = operands(op, count, len(arrays) - count)
        places = [i for i, (_, has_gradient) in enumerate(inputs) if has_gradient]

        def forward(*varying: Array) -> Sequence[Array]:
            given = dict(zip(places, varying))
            result = function(*(given.get(i, arrays[i]) for i in range(count)), **attrs)
            ys = as_outputs(result, len(outputs), framework)
            return [y for y, (_, has_gradient) in zip(ys, outputs) if has_gradient]

        return framework.pull_back(forward, [arrays[i] for i in places], arrays[count:])

    return gradient


def with_updates(
    function: Callable[..., Any], op: str, framework: Framework
) -> Callable[..., Any]:
    """Returns a function that also returns the inputs that it is to update."""
    updated = _engine.updated_inputs(op)
    if all(number is None for number in updated):
        return function

    def update(*arrays: Array, **attrs: Any) -> Sequence[Array]:
        own = [
            framework.writable(x) if i in updated else x for i, x in enumerate(arrays)
        ]
        result = function(*own, **attrs)
        count = updated.count(None)
        # A function that works in place may return its input as well, or nothing.
        returned = iter(as_outputs(result, count, framework) if count else ())
        return [next(returned) if number is None else own[number] for number in updated]

    return update


def gradient_of(
    function: Callable[..., Any], op: str, order: int, framework: Framework
) -> Callable[..., Any]:
    for below in range(order):
        function = differentiated(function, op + ".vjp" * below, framework)
    return function


def _is_pytests_skip(error: BaseException) -> bool:
    pytest = sys.modules.get("pytest")
    return pytest is not None and isinstance(error, pytest.skip.Exception)


def describe(error: BaseException) -> str:
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if os.path.dirname(frame.filename) != os.path.dirname(__file__)
    ]
    # The kernel's own line, and the innermost.
    del frames[1 : 1 - MOST_FRAMES]
    lines = [f"it raised {type(error).__name__}: {error}"[:MOST_CHARACTERS]]
    lines += [f"  at {at.filename}:{at.lineno}: {at.line}" for at in frames]
    return "\n".join(lines).encode(errors="replace").decode()


@dataclass(frozen=True)
class Job:
    """One of the engine's kernels: a function, or one of its gradients."""

    name: str
    op: str  # Of the function.
    order: int
    contract: str
    framework: str
    attrs: Sequence[str]  # Those that the function takes.
    takes_out: bool
    function: PickledKernel
    # Of a traced op. A kernel that raises at other shapes has declined them.
    example_shapes: Sequence[tuple[int, ...]] = ()

    @property
    def own_op(self) -> str:
        return self.op + ".vjp" * self.order

    def entry(self) -> "_engine._Entry":
        framework_named(self.framework)
        watch = Watch()
        return self.name, self.own_op, self.contract, lambda: Caller(self, watch).call


class Caller:
    def __init__(self, job: Job, watch: Watch) -> None:
        faulthandler.enable()
        prepare_for_import()
        self.job, self.watch = job, watch
        self.framework = framework_named(job.framework)
        self.function = gradient_of(
            job.function.open()
            if job.takes_out
            else with_updates(job.function.open(), job.op, self.framework),
            job.op,
            job.order,
            self.framework,
        )

    def call(
        self, inputs: list[Buffer], outputs: list[Buffer], attrs: dict[str, Any]
    ) -> Outcome:
        """Returns a status, perhaps with its reason, or else how it failed.

        An invalid case has no outputs. What this raises is our own trouble,
        and so no finding.
        """
        outcome = self._call(inputs, outputs, attrs) if self.watch.begin() else OK
        has_result = outcome == OK and any(math.prod(y.shape) for y in outputs)
        refusal = self.watch.end(inputs, has_result)
        return (UNAVAILABLE, refusal) if refusal else outcome

    def _call(
        self, inputs: list[Buffer], outputs: list[Buffer], attrs: dict[str, Any]
    ) -> Outcome:
        framework = self.framework
        with framework.scope(inputs + outputs):
            arrays = list(map(framework.wrap, inputs))
            keywords = {name: attrs[name] for name in self.job.attrs}
            if self.job.takes_out:
                out = tuple(map(framework.wrap, outputs))
                keywords["out"] = out if len(out) > 1 else out[0] if out else None
            try:
                result = self.function(*arrays, **keywords)
                if outputs and not self.job.takes_out:
                    self.store(result, len(inputs), outputs)
                for i, buffer in enumerate(outputs if self.job.takes_out else ()):
                    if buffer.is_packed:  # It may have been given a copy.
                        framework.store(out[i], buffer)
            except (Unsupported, Unavailable) as reason:
                if not outputs:
                    return f"it raised {type(reason).__name__}, not an error"
                status = UNAVAILABLE if isinstance(reason, Unavailable) else UNSUPPORTED
                return status, str(reason).encode(errors="replace").decode()
            except BadResult as error:
                return str(error)
            except Exception as error:  # noqa: BLE001
                if any(
                    x.shape != shape
                    for x, shape in zip(inputs, self.job.example_shapes)
                ):
                    return UNSUPPORTED, describe(error).partition("\n")[0]
                return describe(error) if outputs else INVALID_ARGUMENT
            except BaseException as error:  # noqa: BLE001
                if outputs and _is_pytests_skip(error):
                    return UNAVAILABLE, str(error).encode(errors="replace").decode()
                return describe(error)
        return OK if outputs else "it must raise an exception, but it returned"

    def store(self, result: Any, input_count: int, outputs: list[Buffer]) -> None:
        framework = self.framework
        for i, array in enumerate(as_outputs(result, len(outputs), framework)):
            buffer = outputs[i]
            got = framework.dtype_name(array), tuple(array.shape)
            wanted = framework.form_of(buffer)
            if got != wanted:
                name, _ = operands(self.job.own_op, input_count, len(outputs))[1][i]
                raise BadResult(
                    f"it returned {name} as {got[0]}{list(got[1])}, "
                    f"but it must be {wanted[0]}{list(wanted[1])}"
                )
            framework.store(array, buffer)
