"""From the arguments of `kernel` to the engine's contracts."""

import json
import math
from collections.abc import Mapping
from typing import Any

from . import _engine
from ._engine import Error
from ._spellings import (
    catalogue_attrs,
    dtype_name,
    framework_of,
    listed,
    plain,
    require_known,
)

REAL_FLOATS = [name for name, _, is_real_float in _engine.dtypes() if is_real_float]
OUTPUT_LAYOUTS = ("strided_output", "in_place")
Contract = dict[str, Any]


def _mapping(value: Any, where: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise Error(f"{where}: expected a dict, but got {value!r:.80}")
    return dict(value)


def spelt_out(keys: Mapping[str, Any], is_own_op: bool = False) -> Contract:
    """Returns the keys that have a value, with the engine's names for dtypes."""
    own = {key: value for key, value in keys.items() if value is not None}
    if "dtypes" in own:
        names = [dtype_name(one, "dtypes") for one in listed(own["dtypes"])]
        is_set = isinstance(own["dtypes"], (set, frozenset))
        own["dtypes"] = sorted(set(names)) if is_set else list(dict.fromkeys(names))
    for key in own.keys() & {"accumulate", "multiply"}:
        own[key] = dtype_name(own[key], key)
    if "layouts" in own:
        own["layouts"] = listed(plain(own["layouts"]))
    if "attrs" in own and not is_own_op:
        own["attrs"] = catalogue_attrs(_mapping(own["attrs"], "attrs"))
    if "tensors" in own:
        own["tensors"] = {
            name: _mapping(limits, f"tensors: {name}")
            for name, limits in _mapping(own["tensors"], "tensors").items()
        }
        for name, limits in own["tensors"].items():
            if "dtype" in limits:
                limits["dtype"] = dtype_name(limits["dtype"], f"tensors: {name}: dtype")
    return dict(plain(own))


def framework_for(dtypes: Any) -> str:
    """Of a kernel that names none."""
    owners = sorted(set(filter(None, map(framework_of, listed(dtypes)))))
    if len(owners) > 1:
        raise Error(f"dtypes: they are of {' and '.join(owners)}, so give `framework`")
    return owners[0] if owners else "numpy"


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def as_json(contract: Contract) -> str:
    return json.dumps(_finite(contract), default=str)


def checked_json(op: str, contract: Contract) -> str:
    text = as_json(contract)
    _engine.check_contract(op, text)
    return text


def of_gradient(op: str, contract: Contract) -> Contract:
    """Returns the contract of OP.vjp, whose cotangents are like OP's outputs."""
    dtypes = [dtype for dtype in contract["dtypes"] if dtype in REAL_FLOATS]
    if not dtypes:
        raise Error("`grad` needs a real floating dtype")
    outputs = _engine.operands(op, _engine.least_inputs(op), 1)[1]
    cotangents = {f"out{i}": f"d{name}" for i, (name, has) in enumerate(outputs) if has}
    dropped = {f"out{i}" for i in range(len(outputs))} - set(cotangents)
    tensors = {
        cotangents.get(name, name): limits
        for name, limits in contract.get("tensors", {}).items()
        if name not in dropped
    }
    return {**contract, "dtypes": dtypes, "tensors": tensors, "validates": False}


def check_fits(contract: Contract, framework: str, takes_out: bool, grad: int) -> None:
    """Refuses what could only give a false alarm, or check nothing."""
    layouts = contract.get("layouts", ())
    is_mutable = framework in ("numpy", "torch")
    if grad not in (0, 1, 2):
        raise Error(f"`grad` must be 0, 1 or 2, not {grad!r}")
    if grad and framework not in ("torch", "jax"):
        raise Error(f"`grad` needs torch or jax; check OP.vjp itself with {framework}")
    if takes_out and (grad or not is_mutable):
        raise Error("`out` is only for numpy and torch, without `grad`")
    if layouts and not is_mutable:
        raise Error(f"{framework} has only dense arrays, so it takes no `layouts`")
    if "reversed" in layouts and framework == "torch":
        raise Error("torch has no negative strides, so it cannot take 'reversed'")
    require_known("device", [contract.get("device", "cpu")], ["cpu", "cuda"])
    if contract.get("device") == "cuda" and framework == "numpy":
        raise Error("numpy has no arrays on a GPU")
    for layout in OUTPUT_LAYOUTS:
        if layout in layouts and not takes_out:
            raise Error(f"the layout {layout!r} needs a keyword-only parameter `out`")
