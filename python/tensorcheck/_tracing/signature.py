"""From a reference and its examples to the description of an op, and its contract."""

import hashlib
import itertools
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._arguments import leaves
from .._engine import Error
from .._structures import Structure
from . import dtypes, pins, structures, values, work
from .dims import Dim, Place, Prober, Unit, find_dims, is_alike
from .examples import Example, Examples
from .trace import Form, Refusal, Tracer


@dataclass(frozen=True)
class Statements:
    """What a user may say, where it cannot be worked out. Each names inputs."""

    vary: bool = True
    shapes: Mapping[str, str | Structure] = field(default_factory=dict)
    keep: Sequence[str] = ()
    destroys: Sequence[str] = ()
    ties: Sequence[Unit] = ()


def _layout_of(x: Example) -> tuple[list[int] | None, str | None]:
    """Returns the order of a dense example's axes, or else the layout that it needs."""
    order = sorted(range(len(x.shape)), key=lambda axis: -abs(x.strides[axis]))
    long = [axis for axis in order if x.shape[axis] > 1]
    span, is_dense = 1, True
    for axis in reversed(long):
        if x.strides[axis] <= 0:
            return None, "reversed" if x.strides[axis] else "expanded"
        is_dense &= x.strides[axis] == span
        span *= x.shape[axis]
    if not is_dense:
        is_padded = long == sorted(long) and x.strides[long[-1]] == 1
        return None, "padded" if is_padded else "strided"
    return None if long == sorted(long) else order, None


class TracedOp:
    def __init__(
        self,
        reference: Any,
        examples: Examples,
        contract: Mapping[str, Any],
        said: Statements,
        grad: int,
    ) -> None:
        self.examples, self.inputs, self.given = examples, examples.inputs, contract
        self.kept = {examples.number_of(name, "keep") for name in said.keep}
        names = {x.name: i for i, x in enumerate(self.inputs)}
        limits = contract.get("tensors", {})
        ranges = {
            names[name]: own["range"]
            for name, own in limits.items()
            if name in names and "range" in own
        }
        placed = structures.placed_among(examples, said.shapes)
        self.tracer = Tracer(reference, examples, grad > 0, self.kept, placed)
        self.first = self.tracer.trace(self.tracer.form_of())
        uses = values.Uses(self.first)
        self.rules: list[dict[str, Any]] = [
            {
                "role": "indices",
                "structured": True,
                "read": i in self.first.formula.inputs_read,
            }
            if i in placed
            else uses.rules_for(i, x, self.kept, ranges)
            for i, x in enumerate(self.inputs)
        ]
        self.kept |= {i for i, rules in enumerate(self.rules) if rules.get("kept")}
        floats = [
            x.dtype
            for i, x in enumerate(self.inputs)
            if dtypes.is_float(x.dtype) and i not in self.kept
        ]
        self.dtype = [*floats, "f32"][0]
        if grad > 0 and not any(
            map(self._has_gradient, itertools.count(), self.inputs)
        ):
            raise Error(
                "grad: no input has a gradient, since each is kept, or is no float"
            )

        prober = Prober(self.tracer, self.first)
        stated = {
            examples.number_of(name, "shapes"): structures.dims_of(text)
            for name, text in said.shapes.items()
        }
        formula = self.first.formula
        pinned = pins.pinned_places(examples, formula, self.kept, stated, said.vary)
        self.dims = find_dims(prober, pinned, stated, said.ties)
        # Python's slices stop at an axis's end, and a kernel's loops do not.
        longest = max(
            (int(x.max()) for x in pins.kept_lengths(examples, formula, self.kept)),
            default=0,
        )
        for dim in self.dims:
            least = -(-longest // min(dim.factors.values()))
            dim.least = max(dim.least, least) if least <= dim.example else dim.least
        growth = work.Growth(prober, self.dims)
        self.least_work = growth.least_work()
        self.output_names = self._output_names()
        cotangents = {f"d{name}" for name in self.output_names}
        self.destroyed = {
            name
            if name in cotangents
            else self.inputs[examples.number_of(name, "destroys")].name
            for name in said.destroys
        }
        size = max(work.steps_of(self.first), work.largest_of(self.first))
        self.description: dict[str, Any] = {
            "inputs": [self._input(i, x) for i, x in enumerate(self.inputs)],
            "outputs": [
                {**self._output(i), "axes": growth.output_axes(i)}
                for i in range(len(self.first.outputs))
            ],
            "work": growth.work(),
            "structures": [one.description() for one in placed.values()],
            # Other values in the examples' shapes, as far as that is cheap.
            "chance_of_examples": 0
            if size > 2**18
            else 0.2 * min(2**14 / size, 1)
            if size
            else 0,
        }
        self.name = self._name(reference)
        self.description["name"] = self.name

    def _output_names(self) -> list[str]:
        count = len(self.first.outputs) - len(self.first.updated)
        wanted = ["y"] if count == 1 else [f"y{i}" for i in range(count)]
        names: list[str] = []
        for name in [
            *wanted,
            *(f"{self.inputs[i].name}_after" for i in self.first.updated),
        ]:
            taken = [
                *names,
                *(x.name[1:] for x in self.inputs if x.name.startswith("d")),
            ]
            names.append(self.examples.unused(name, taken))
        return names

    def _has_gradient(self, i: int, x: Example) -> bool:
        if not dtypes.is_float(x.dtype) or i in self.kept:
            return False
        some_ask = any(
            one.requires_grad for one in self.inputs if one.state_name is None
        )
        return x.requires_grad or (x.state_name is None and not some_ask)

    def _axis(self, place: Place) -> dict[str, Any]:
        number, dim = next(
            (i, dim) for i, dim in enumerate(self.dims) if place in dim.factors
        )
        factor = dim.factors[place]
        axis: dict[str, Any] = {
            "dim": number,
            "factor": factor,
            "least": dim.least * factor,
        }
        if extra := dim.extras.get(place):
            axis["extra"] = extra
        if dim.name:
            axis["name"] = dim.name if factor == 1 else f"{factor}*{dim.name}"
        return axis if dim.most is None else {**axis, "most": dim.most * factor}

    def _input(self, i: int, x: Example) -> dict[str, Any]:
        entry = {
            "name": x.name,
            "role": "data" if self._has_gradient(i, x) else "frozen",
            "axes": [self._axis((i, axis)) for axis in range(len(x.shape))],
            "destroyed": x.name in self.destroyed,
            "plain": "layouts" not in self.given and _layout_of(x)[1] is None,
            **self.rules[i],
        }
        # An op has an input of data at least.
        if i == 0 and all(
            rules.get("role") in ("indices", "mask") for rules in self.rules
        ):
            entry["role"] = "frozen"
        return (
            entry
            if x.dtype == self.dtype and i not in self.kept
            else {**entry, "dtype": x.dtype}
        )

    def _output(self, i: int) -> dict[str, Any]:
        y, name = self.first.outputs[i], self.output_names[i]
        returned = len(self.first.outputs) - len(self.first.updated)
        varies = any(self._has_gradient(j, self.inputs[j]) for j in y.inputs)
        entry: dict[str, Any] = {
            "name": name,
            "role": "data"
            if dtypes.is_float(y.dtype) and varies and (i < returned or returned == 0)
            else "frozen",
            "destroyed": f"d{name}" in self.destroyed,
            "plain": "layouts" not in self.given,
        }
        if i >= returned:
            entry["updates"] = self.first.updated[i - returned]
        return entry if y.dtype == self.dtype else {**entry, "dtype": y.dtype}

    def _name(self, reference: Any) -> str:
        """A saved finding is replayed for as long as it is a valid case of the same call."""
        own = getattr(reference, "__name__", type(reference).__name__)
        call = self.examples.call
        numbers = leaves((call.args, dict(call.kwargs)), (int, float, str))
        tensors = [self.description[key] for key in ("inputs", "outputs")]
        stable = [
            [
                {
                    key: value
                    for key, value in one.items()
                    if key
                    in ("name", "role", "dtype", "axes", "updates", "range", "sentinel")
                }
                for one in each
            ]
            for each in tensors
        ]
        digest = hashlib.sha256(json.dumps([stable, numbers]).encode())
        for i in sorted(self.kept):
            digest.update(self.inputs[i].values.tobytes())
        return (
            re.sub(r"\W|^(?=\d)", "_", own.strip("<>"), flags=re.ASCII)
            + "_"
            + digest.hexdigest()[:6]
        )

    def contract(self, order: int) -> dict[str, Any]:
        """Of the function, or of its gradient of that order."""
        own: dict[str, Any] = {
            "dtypes": [self.dtype],
            "values": "ordinary",
            "empty": False,
        }
        layouts = {x.name: _layout_of(x) for x in self.inputs}
        tensors = {
            name: dict(limits) for name, limits in self.given.get("tensors", {}).items()
        }
        if order == 0:
            for name in self.output_names:
                tensors.pop(f"d{name}", None)
        for name, (axes, _) in layouts.items():
            if axes is not None:
                tensors.setdefault(name, {}).setdefault("order", axes)
        own["layouts"] = sorted({kind for _, kind in layouts.values() if kind})
        if self.examples.device is not None and self.examples.device.type == "cuda":
            own["device"] = "cuda"
        formula = self.first.formula
        floats = {
            y.dtype for y in formula.values if dtypes.is_float(y.dtype) and y.inputs
        }
        if "f64" in floats and len(floats) > 1:
            own["accumulate"] = "f32"
        # The reference says where a kernel may round. Only a matrix product's
        # factors and a gradient's saved values are narrowed wherever they come from.
        is_all_narrow = all(map(dtypes.is_narrow, self.given.get("dtypes", ())))
        if (
            order == 0
            and "f64" not in floats
            and is_all_narrow
            and not values.has_computed_factors(formula)
        ):
            own["multiply"] = "f32" if any(map(dtypes.is_narrow, floats)) else ""
        own = {key: value for key, value in own.items() if value != ""} | dict(
            self.given
        )
        if "max_elements" in own:
            sizes = (x.size for x in (*formula.inputs, *self.first.outputs))
            own["max_elements"] = max(own["max_elements"], *sizes)
        if order > 0:
            own.pop("max_error", None)
        return {**own, "tensors": tensors}

    def packed_examples(self) -> list[tuple[str, tuple[int, ...], bytes, list[int]]]:
        return [
            (
                x.dtype,
                x.shape,
                x.values.tobytes(),
                list(x.strides) if _layout_of(x)[1] else [],
            )
            for x in self.inputs
        ]

    def answer(self, form: Form) -> tuple[str, list[int]] | str:
        """Returns the formula for a form and the limits of its indices, or why there is none."""
        try:
            trace = self.tracer.trace(form)
            if not is_alike(trace, self.first):
                raise Refusal("the reference gives other outputs for these shapes")
            if (
                not trace.formula.inputs_read
                <= self.first.formula.inputs_read | self.kept
            ):
                raise Refusal("the reference reads other inputs for these shapes")
        except Error as refusal:
            return str(refusal)
        return trace.formula.text(trace.outputs), values.index_limits(trace.formula)

    def summary(self) -> str:
        """Says what was drawn."""

        def text(place: Place, dim: Dim) -> str:
            axis = self._axis(place)
            extra = f"+{axis['extra']}" if "extra" in axis else ""
            return f"{axis.get('name', dim.example)}{extra}"

        shapes = [
            f"{x.name}[{', '.join(text((i, axis), dim) for axis in range(len(x.shape)) for dim in self.dims if (i, axis) in dim.factors)}]"
            for i, x in enumerate(self.inputs)
            if x.state_name is None
        ]
        kept = [self.inputs[i].name for i in sorted(self.kept)]
        lines = [f"shapes: {', '.join(shapes)}"] if shapes else []
        lines += [
            f"{x.name} is drawn from {ends[0]} to {ends[1]}, as in its example"
            for x, rules in zip(self.inputs, self.rules)
            if dtypes.is_integer(x.dtype) and (ends := rules.get("range"))
        ]
        return "\n".join(
            lines + [f"kept as in the examples: {', '.join(kept)}"] * bool(kept)
        )
