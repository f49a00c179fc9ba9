"""How the work of a formula grows with its dims, so that cases are drawn to fit."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from .dims import Dim, Prober
from .formula import Value
from .trace import Trace
from .values import ATTENTIONS

# How many steps on one element, or terms of a product, take as long as one
# element of a case does in all.
STEPS_PER_ELEMENT = 8
TERMS_PER_STEP = 8
Powers = tuple[int, ...]


def _sizes(value: Value) -> tuple[int, int]:
    """Returns the elements that a kernel may hold for a step, and its products' terms."""
    step = value.formula.steps[value.number]
    op = step.get("op")
    args = [value.formula.values[arg] for arg in step.get("args", ())]
    if op in ATTENTIONS:
        scores = math.prod(value.shape[:-1]) * args[1].shape[-2]
        return scores, scores * (
            args[0].shape[-1] + value.shape[-1] + 8 * TERMS_PER_STEP
        )
    if op == "matmul":
        return value.size, value.size * args[0].shape[-1]
    if op in ("conv", "conv_transpose"):
        image = value if op == "conv" else args[0]
        taps = math.prod(args[1].shape[2:])
        patches = (
            value.size // max(value.shape[1], 1) * args[0].shape[1]
            if op == "conv"
            else image.size
        ) * taps
        spread = (
            0
            if op == "conv"
            else image.size // max(image.shape[1], 1) * value.shape[1] * taps
        )
        return value.size, image.size * math.prod(
            args[1].shape[1:]
        ) + TERMS_PER_STEP * max(patches, spread)
    if op in ("max_pool", "avg_pool"):
        return value.size, value.size * math.prod(
            step["attrs"]["window"]
        ) * TERMS_PER_STEP
    return 0 if op in ("view", "broadcast_to") else value.size, 0


def _amounts(trace: Trace) -> tuple[Counter[Any], Counter[Any]]:
    """The steps and the elements held, by line and op. A loop adds up on its lines."""
    steps: Counter[Any] = Counter()
    held: Counter[Any] = Counter()
    formula = trace.formula
    for number in formula.needed_for(trace.outputs):
        step, value = formula.steps[number], formula.values[number]
        key = step.get("at"), step.get("op"), value.inputs
        elements, terms = _sizes(value)
        steps[key] += elements
        steps[(*key, "terms")] += terms // TERMS_PER_STEP
        held[key] = max(held[key], elements)
    return steps, held


def steps_of(trace: Trace) -> float:
    """In elements that take as long."""
    return sum(_amounts(trace)[0].values()) / STEPS_PER_ELEMENT


def largest_of(trace: Trace) -> int:
    return max([*_amounts(trace)[1].values(), *(x.size for x in trace.formula.inputs)])


def _power(before: float, after: float) -> int:
    return min(max(round(math.log2(max(after, 1) / max(before, 1))), 0), 3)


class Growth:
    def __init__(self, prober: Prober, dims: Sequence[Dim]) -> None:
        self.first, self.dims = prober.first, dims
        self.doubled = [
            (None if dim.is_fixed else prober.with_dim(dim, 2 * dim.example))
            or prober.first
            for dim in dims
        ]

    def _term(self, powers: Powers, amount: float, per_element: int) -> dict[str, Any]:
        factor = amount / math.prod(
            dim.example**power for dim, power in zip(self.dims, powers)
        )
        axes = [{"dim": i} for i, power in enumerate(powers) for _ in range(power)]
        return {
            "axes": [*axes, {"dim": -1, "factor": max(round(factor), 1)}],
            "per_element": round(per_element / min(factor, 1)),
        }

    def work(self) -> list[dict[str, Any]]:
        own = _amounts(self.first)
        others = [_amounts(trace) for trace in self.doubled]
        totals: list[Counter[Powers]] = [Counter(), Counter()]
        for kind, total in enumerate(totals):
            for key, amount in (+own[kind]).items():
                powers = tuple(
                    _power(amount, other[kind].get(key, amount)) for other in others
                )
                total[powers] = (
                    max(total[powers], amount) if kind else total[powers] + amount
                )
        return [
            self._term(powers, amount, per_element)
            for total, per_element in zip(totals, (STEPS_PER_ELEMENT, 1))
            for powers, amount in total.items()
        ]

    def output_axes(self, output: int) -> list[dict[str, Any]]:
        axes = []
        for axis, extent in enumerate(self.first.outputs[output].shape):
            grows = [
                i
                for i, trace in enumerate(self.doubled)
                if trace.outputs[output].shape[axis] > extent
            ]
            same = [
                i
                for i, dim in enumerate(self.dims)
                if dim.is_fixed and dim.example == extent
            ]
            number = [*grows, *same, -1][0]
            factor = extent // self.dims[number].example if number >= 0 else extent
            axes.append({"dim": number, "factor": max(factor, 1), "estimated": True})
        return axes

    def least_work(self) -> float:
        """Of the least case, in elements."""
        inputs = max(
            math.prod(
                dim.factors[i, axis] * dim.least
                for axis in range(x.rank)
                for dim in self.dims
                if (i, axis) in dim.factors
            )
            for i, x in enumerate(self.first.formula.inputs)
        )
        terms = [
            math.prod(
                self.dims[axis["dim"]].least if axis["dim"] >= 0 else axis["factor"]
                for axis in term["axes"]
            )
            / term["per_element"]
            for term in self.work()
        ]
        return float(max([inputs, *terms]))
