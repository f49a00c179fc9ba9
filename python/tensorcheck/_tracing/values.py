"""Works out, from how a formula uses each input, which values it may be given."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import arithmetic, dtypes
from .examples import Example
from .formula import Formula, Step
from .trace import Trace

MOVES = (
    *(
        "view",
        "transpose",
        "slice_axis",
        "broadcast_to",
        "concat",
        "flip",
        "tile",
        "pad",
        "diagonal",
    ),
    *("cast", "rounded_to", "operand_in", "detached", "computed", "take", "take_along"),
)
CHOICES = ("where", "maximum", "minimum")
PRODUCTS = ("matmul", "conv", "conv_transpose")
ATTENTIONS = ("attention", "masked_attention", "biased_attention")
SUMS = (*PRODUCTS, "sum", "mean", "cumsum", "norm")
EXPONENTIALS = (
    "exp",
    "sigmoid",
    "silu",
    "tanh",
    "softplus",
    "softmax",
    "log_softmax",
    "logsumexp",
    "scaled_elu",
)
EXP_POINTS = (12.0, -12.0, 20.0, 45.0, 89.0, -89.0, -104.0)
ROUNDING_POINTS = (0.5, -0.5, 1.5, 2.5, -2.5)
# The argument of each that must not be below 0.
NOT_NEGATIVE = {
    "log": 0,
    "log2": 0,
    "log10": 0,
    "sqrt": 0,
    "rsqrt": 0,
    "pow": 0,
    "xlogy": 1,
    "batch_norm_inference": 4,
}


def _moved_args(step: Step) -> Sequence[int]:
    op = step.get("op")
    args: Sequence[int] = step.get("args", ())
    if op in ("take", "take_along"):
        return args[:1]
    if op == "where":
        return args[1:]
    return args if op in MOVES or op in CHOICES else ()


def origins_of(formula: Formula) -> list[frozenset[int]]:
    """For each value, the inputs whose own elements it may hold."""
    origins = [frozenset([i]) for i in range(len(formula.inputs))]
    for step in formula.steps.values():
        origins.append(frozenset().union(*(origins[arg] for arg in _moved_args(step))))
    return origins


def index_limits(formula: Formula) -> list[int]:
    limits = [0] * len(formula.inputs)
    origins = origins_of(formula) if formula.index_uses else []
    for use in formula.index_uses:
        for i in origins[use.value]:
            if dtypes.is_integer(formula.inputs[i].dtype):
                limits[i] = min(limits[i] or use.extent, use.extent)
    return limits


def has_computed_factors(formula: Formula) -> bool:
    """Whether a matrix product takes a value that a kernel has to round for it."""
    is_moved = [True] * len(formula.inputs)
    for step in formula.steps.values():
        op, args = step.get("op"), step.get("args", ())
        if op in ATTENTIONS or (
            op in PRODUCTS and not all(is_moved[arg] for arg in args)
        ):
            return True
        is_moved.append(
            op is None
            or (op in MOVES and all(is_moved[arg] for arg in _moved_args(step)))
        )
    return False


def _repeats(indices: Any, limit: int) -> bool:
    """Whether a valid one comes twice along the last axis."""
    lines = np.sort(np.atleast_1d(indices))
    later = lines[..., 1:]
    return bool(((later == lines[..., :-1]) & (later >= 0) & (later < limit)).any())


@dataclass(frozen=True)
class Use:
    step: Step
    place: int  # Among its arguments.


class Uses:
    def __init__(self, trace: Trace) -> None:
        self.formula = formula = trace.formula
        origins = origins_of(formula)
        self.limits = index_limits(formula)
        self.by_input: dict[int, list[Use]] = defaultdict(list)
        # For each value, the inputs that reach it through arithmetic.
        computed: list[frozenset[int]] = [frozenset()] * len(formula.inputs)
        for number, step in formula.steps.items():
            args = step.get("args", ())
            moved = _moved_args(step)
            own = frozenset().union(*(computed[arg] for arg in moved))
            if not moved and step.get("op") not in arithmetic.PREDICATES:
                own = own.union(*(computed[arg] | origins[arg] for arg in args))
            computed.append(own)
            # An epsilon that is added changes no sign that matters.
            if step.get("op") == "add" and not all(
                formula.values[arg].inputs for arg in args
            ):
                origins[number] = frozenset(
                    i
                    for arg in args
                    for i in origins[arg]
                    if dtypes.is_float(formula.inputs[i].dtype)
                )
            for place, arg in enumerate(args):
                for i in origins[arg]:
                    self.by_input[i].append(Use(step, place))
        self.compared = {
            i
            for step in formula.steps.values()
            if step.get("op") in arithmetic.COMPARISONS
            for arg in step["args"]
            for i in origins[arg] | computed[arg]
        }
        self.steering = {i for use in formula.index_uses for i in computed[use.value]}
        self.overwriting = {
            i
            for use in formula.index_uses
            if use.overwrites
            for i in origins[use.value]
        }

    def _number(self, value: int) -> float | None:
        step = self.formula.steps.get(value, {})
        if step.get("op") == "rounded_to":
            return self._number(step["args"][0])
        return float(step["number"]) if "number" in step else None

    def _of_floats(self, i: int, example: Example) -> dict[str, Any]:
        uses = self.by_input[i]
        ops = {use.step["op"] for use in uses}
        points = {
            number
            for use in uses
            if use.step["op"] in (*arithmetic.COMPARISONS, *CHOICES)
            for number in map(self._number, use.step["args"])
            if number is not None and math.isfinite(number)
        }
        points |= {*EXP_POINTS} if ops.intersection(EXPONENTIALS) else set()
        points |= {*ROUNDING_POINTS} if "round" in ops else set()
        rules = {
            "hard_points": sorted(points),
            "in_long_sums": bool(ops.intersection(SUMS)),
            "in_exponents": bool(ops & {"softmax", "log_softmax", "logsumexp"}),
            "near_one": bool(ops & {"prod", "cumprod"}),
        }
        is_root = any(
            NOT_NEGATIVE.get(use.step["op"]) == use.place
            and not (
                use.step["op"] == "pow"
                and (self._number(use.step["args"][1]) or 0.5).is_integer()
            )
            for use in uses
        )
        if is_root and not (example.values < 0).any():
            return {**rules, "range": [0, "inf"]}
        return rules

    def _named_outside(self, i: int, example: Example) -> list[int]:
        """The values that are no indices, and that the reference looks for."""
        ends = np.iinfo(example.values.dtype)
        return [
            int(number)
            for use in self.by_input[i]
            if use.step["op"] in ("equal", "not_equal")
            for arg in use.step["args"]
            if arg not in self.formula.defaults
            and (number := self._number(arg)) is not None
            and (ends.min <= number < 0 or self.limits[i] <= number <= ends.max)
        ]

    def _of_integers(self, i: int, example: Example) -> dict[str, Any]:
        values, limit = example.values, self.limits[i]
        if i in self.formula.inputs_read or i in self.steering or values.size == 0:
            return {"kept": True}
        if limit == 0:
            if i in self.compared or not self.by_input[i] or np.ptp(values) == 0:
                return {"kept": True}
            return {"range": [int(values.min()), int(values.max())]}
        outside = np.unique(values[(values < 0) | (values >= limit)]).tolist()
        if len(outside) > 1 or (i in self.overwriting and _repeats(values, limit)):
            return {"kept": True}
        outside = outside or self._named_outside(i, example)
        rules = {"role": "indices", "distinct": i in self.overwriting}
        return {**rules, "sentinel": outside[0]} if outside else rules

    def rules_for(
        self,
        i: int,
        example: Example,
        kept: Collection[int],
        ranges: Mapping[int, Sequence[float]],
    ) -> dict[str, Any]:
        """Returns keys of the input's description, which ops/formula/traced_op.cc reads."""
        if i in kept:
            return {"kept": True}
        is_read = i in self.formula.inputs_read
        if dtypes.is_float(example.dtype):
            # Such a tensor is a mask.
            if i not in ranges and not np.isfinite(example.values).all():
                return {"kept": True}
            return self._of_floats(i, example)
        if i in ranges:
            return {"read": is_read, "role": "indices" if self.limits[i] else "frozen"}
        if example.dtype == "bool":
            return {"kept": True} if is_read else {"role": "mask"}
        return self._of_integers(i, example)
