"""One trace of a reference."""

import importlib
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arguments import results_in
from .._engine import Error
from .._frameworks import NUMPY_DTYPES
from . import dtypes
from .cells import Cell
from .examples import Examples
from .formula import Formula, Shape, Untraceable, Value
from .structures import Placed

# An input's dtype and shape, and its values if they were drawn and are to be read.
Form = tuple[tuple[str, Shape, bytes | None], ...]
REORDERS = ("sum", "mean", "max", "min", "prod", "order", "put", "put_along", "matmul")


class Refusal(Error):
    """The reference does not take these inputs."""


@dataclass(frozen=True)
class Trace:
    formula: Formula
    outputs: list[Value]  # What it returns, and then the inputs that it changes.
    updated: list[int]


class Tracer:
    def __init__(
        self,
        reference: Callable[..., Any],
        examples: Examples,
        with_gradient: bool,
        kept: Collection[int],
        structures: Mapping[int, Placed] | None = None,
    ) -> None:
        self.reference, self.examples, self.with_gradient = (
            reference,
            examples,
            with_gradient,
        )
        self.kept, self.structures = kept, structures or {}
        self._framework = importlib.import_module(
            f"{__package__}.{examples.framework}_tracer"
        )

    def form_of(self, shapes: Sequence[Shape] | None = None) -> Form:
        inputs = self.examples.inputs
        return tuple(
            (x.dtype, shape, None)
            for x, shape in zip(inputs, shapes or [x.shape for x in inputs])
        )

    def _values(self, form: Form, number: int) -> Any:
        dtype, shape, data = form[number]
        if data is not None:
            return np.resize(np.frombuffer(data, NUMPY_DTYPES[dtype]), shape)
        if dtypes.is_float(dtype) and number not in self.kept:
            return None
        if number in self.structures:
            simplest = self.structures[number].simplest([own for _, own, _ in form])
            return simplest.astype(NUMPY_DTYPES[dtype])
        return np.resize(self.examples.inputs[number].values, shape)

    def trace(self, form: Form) -> Trace:
        inputs = [
            (x.name, dtype, shape)
            for x, (dtype, shape, _) in zip(self.examples.inputs, form)
        ]
        formula = Formula(
            inputs, lambda number: self._values(form, number), self.with_gradient
        )
        cells = [Cell(x) for x in formula.inputs]
        with self._framework.tracing(formula, cells, self.examples.device) as (
            stand_ins,
            value_of,
            context,
        ):
            try:
                with context:
                    returned = results_in(self.examples.call(self.reference, stand_ins))
            except Exception as error:  # noqa: BLE001
                raise formula.failure or Refusal(_describe(error)) from None
            if formula.failure is not None:
                raise formula.failure
            outputs = []
            for result in returned:
                if (value := value_of(result)) is None:
                    raise Refusal(
                        f"the reference returned {type(result).__name__}, and not a tensor"
                    )
                outputs.append(value)
        updated = [
            i for i, cell in enumerate(cells) if cell.read() is not formula.inputs[i]
        ]
        outputs += [cells[i].read() for i in updated]
        if not outputs:
            raise Refusal("the reference returns no tensor, and changes none")
        _refuse_open_order(formula, outputs)
        formula.enter(None)
        # As a result that is computed, its zeros may have either sign.
        return Trace(
            formula, [formula.step("computed", [y], y.dtype) for y in outputs], updated
        )


def _describe(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        at
        for at in frames
        if not any(
            f"/{name}/" in at.filename for name in ("tensorcheck", "torch", "numpy")
        )
    ]
    place = "".join(f"\n  at {at.filename}:{at.lineno}: {at.line}" for at in own[-1:])
    return f"the reference raised {type(error).__name__}: {error}{place}"


def _refuse_open_order(formula: Formula, outputs: Sequence[Value]) -> None:
    """A kernel would be held to one order, where the reference allows any."""
    open_order = {x.number: x.size for x in formula.unordered}
    for number, step in formula.steps.items() if open_order else ():
        sizes = [open_order[arg] for arg in step.get("args", ()) if arg in open_order]
        if sizes and step["op"] not in REORDERS:
            open_order[number] = sizes[0]
    if any(y.number in open_order for y in outputs):
        raise Untraceable(
            "cannot trace topk with sorted=False: a result depends on its order, which is open. "
            "Say sorted=True, and sort the kernel's results too"
        )
