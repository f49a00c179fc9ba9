"""Compares a kernel's outputs with the reference, by the rule of assert_close."""

from dataclasses import dataclass

import gradients
import numpy as np
import reference
from contract import Contract
from reference import Expected
from tensors import Case, finfo, kind, narrow, widen

import ops

# torch.testing.assert_close's (rtol, atol); other dtypes must be equal.
_DEFAULT = {
    "f16": (1e-3, 1e-5),
    "bf16": (1.6e-2, 1e-5),
    "f32": (1.3e-6, 1e-5),
    "f64": (1e-7, 1e-7),
    "c64": (1.3e-6, 1e-5),
    "c128": (1e-7, 1e-7),
}


@dataclass
class Verdict:
    elements: int = 0
    unjudged: int = 0
    mismatch: str = ""


def expect(case: Case, contract: Contract) -> list[Expected]:
    inputs = [widen(t.values, t.dtype) for t in case.inputs]
    data = next((t.dtype for t in case.inputs if kind(t.dtype) in "fc"), None)
    largest = contract.largest_intermediate(data) if data else np.inf
    module = gradients if ops.split(case.op)[1] else reference
    results = module.evaluate(case.op, case.attrs, inputs, largest)
    for result, output in zip(results, case.outputs, strict=True):
        exact = np.asarray(result.values)
        if exact.shape != output.shape:
            raise ValueError(
                f"the reference has shape {exact.shape}, not {output.shape}"
            )
        result.values = widen(narrow(exact, output.dtype), output.dtype)
        if output.dtype == "f8e4m3fn":  # It has no infinity to overflow to.
            result.unjudged = result.unjudged | (
                np.isnan(result.values) & ~np.isnan(exact)
            )
        result.unjudged = np.broadcast_to(result.unjudged, exact.shape)
    return results


def _close(got: np.ndarray, want: np.ndarray, dtype: str, loose: bool) -> np.ndarray:
    if kind(dtype) not in "fc":
        return got == want
    rtol, atol = (1e-2, 1e-2) if loose else _DEFAULT.get(dtype, (0, 0))
    return np.isclose(got, want, rtol, atol, equal_nan=True)


def _right_indices(case: Case, got: np.ndarray, values: np.ndarray) -> np.ndarray:
    """top_k may name any of equal elements, but none twice."""
    x = widen(case.inputs[0].values, case.inputs[0].dtype)
    inside = (got >= 0) & (got < x.shape[-1])
    named = np.take_along_axis(x, np.where(inside, got, 0), -1)
    order = got.argsort(-1, kind="stable")
    distinct = np.diff(np.take_along_axis(got, order, -1), prepend=-1) != 0
    distinct = np.take_along_axis(distinct, order.argsort(-1), -1)
    return (
        inside & distinct & ((named == values) | (np.isnan(named) & np.isnan(values)))
    )


def judge(
    case: Case,
    contract: Contract,
    expected: list[Expected],
    outputs: list[np.ndarray],
    loose: bool,
) -> Verdict:
    verdict = Verdict()
    for i, (output, want, raw) in enumerate(
        zip(case.outputs, expected, outputs, strict=True)
    ):
        dtype = output.dtype
        got = raw.view(np.uint8) if dtype == "bool" else widen(raw, dtype)
        if (case.op, i) == ("top_k", 1):
            right = _right_indices(case, got, expected[0].values)
        else:
            right = _close(got, want.values, dtype, loose)
        if contract.subnormals == "flush" and kind(dtype) == "f":
            right = right | (
                (got == 0) & (np.abs(want.values) < float(finfo(dtype).smallest_normal))
            )
        wrong = np.flatnonzero(~(right | want.unjudged))
        verdict.elements += got.size
        verdict.unjudged += int(np.count_nonzero(want.unjudged))
        if wrong.size and not verdict.mismatch:
            at = wrong[0]
            verdict.mismatch = (
                f"output {i}, element {at}: {got.flat[at]}, not {want.values.flat[at]}"
            )
    return verdict
