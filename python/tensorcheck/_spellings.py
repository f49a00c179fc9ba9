"""From what people type to the engine's names and plain values."""

import difflib
from collections.abc import Collection, Iterable, KeysView, Mapping, ValuesView
from typing import Any, TypeAlias

import numpy as np

from ._engine import Error, dtypes

# A name, or a dtype of any framework. No type covers those without importing them.
DType: TypeAlias = Any
Integer: TypeAlias = int | np.integer[Any]

NAMES = {
    **{ours: ours for ours, _, _ in dtypes()},
    **{theirs: ours for ours, theirs, _ in dtypes()},
    "half": "f16",
    "fp16": "f16",
    "single": "f32",
    "fp32": "f32",
    "double": "f64",
    "fp64": "f64",
    "short": "i16",
    "long": "i64",
    "bool_": "bool",
    "torch.float": "f32",
    "torch.int": "i32",
    "torch.cfloat": "c64",
    "cdouble": "c128",
    "float4_e2m1fn_x2": "f4e2m1",
    # Triton's.
    "int1": "bool",
    "fp8e4nv": "f8e4m3fn",
    "float8e4nv": "f8e4m3fn",
    "fp8e5": "f8e5m2",
    "float8e5": "f8e5m2",
    "fp8e4b8": "f8e4m3fnuz",
    "float8e4b8": "f8e4m3fnuz",
    "fp8e5b16": "f8e5m2fnuz",
    "float8e5b16": "f8e5m2fnuz",
}
AMBIGUOUS = {
    "float": "'f32' or 'f64'",
    "int": "'i32' or 'i64'",
    "complex": "'c64' or 'c128'",
    "fp8": "'f8e4m3fn' or 'f8e5m2'",
    "float8": "'f8e4m3fn' or 'f8e5m2'",
}
MODULES = ("torch", "np", "numpy", "jnp", "jax.numpy", "ml_dtypes", "tf", "tl")
# By the package that a dtype's own type is from. Triton's kernels take PyTorch's tensors.
OWNERS = {"torch": "torch", "triton": "torch", "jax": "jax", "tensorflow": "tensorflow"}
# The catalogue's attributes whose values are dtypes.
DTYPE_ATTRIBUTES = ("to", "scale_dtype")


def framework_of(dtype: DType) -> str | None:
    return OWNERS.get(type(dtype).__module__.partition(".")[0])


def _text_of(dtype: DType) -> str | None:
    """Returns None for what is no dtype."""
    if isinstance(dtype, str):
        return dtype
    if any(dtype is kind for kind in (bool, int, float, complex)):
        return str(dtype.__name__)
    if framework_of(dtype) and type(dtype).__name__.lower() == "dtype":
        return str(getattr(dtype, "name", dtype))
    if isinstance(dtype, type) and issubclass(dtype, np.generic):
        # Such as np.floating, which an older NumPy would take for float64.
        if dtype.__subclasses__() and dtype.__name__ in vars(np).keys() - NAMES:
            return dtype.__name__
        return np.dtype(dtype).name
    if isinstance(dtype, np.dtype) or (
        isinstance(dtype, type) and framework_of(dtype) == "jax"
    ):
        return np.dtype(dtype).name
    return None


def dtype_name(dtype: DType, where: str) -> str:
    """A name that it does not know may be a format, and is for the engine to judge."""
    text = _text_of(dtype)
    if text is None:
        raise Error(
            f"{where}: expected a dtype, such as 'f32' or torch.float32, "
            f"but got {dtype!r:.80}"
        )
    module, _, bare = text.lower().rpartition(".")
    if module and module not in MODULES:
        return text
    if name := NAMES.get(text.lower()) or NAMES.get(bare):
        return name
    if bare in AMBIGUOUS:
        raise Error(f"{where}: {text!r} has several meanings; say {AMBIGUOUS[bare]}")
    return bare


def plain(value: Any) -> Any:
    """Returns it with only Python's own numbers, lists and dicts, and our dtypes."""
    if isinstance(value, (np.generic, np.ndarray)):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, (set, frozenset)):
        # A seed must give the same cases in each process.
        return sorted(map(plain, value), key=repr)
    if isinstance(value, (list, tuple, range)):
        return [plain(item) for item in value]
    if not isinstance(value, str) and _text_of(value) is not None:
        return dtype_name(value, repr(value))
    return value


def listed(value: Any) -> list[Any]:
    """One value stands for a list of it."""
    several = (list, tuple, range, set, frozenset, KeysView, ValuesView)
    return list(value) if isinstance(value, several) else [value]


def catalogue_attrs(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """Of an op of the catalogue. Each is a value, or a list of them."""
    own: dict[str, Any] = plain(attrs)
    for key in own.keys() & DTYPE_ATTRIBUTES:
        names = [dtype_name(one, key) for one in listed(own[key])]
        own[key] = names if isinstance(own[key], list) else names[0]
    return own


def require_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            nearest = difflib.get_close_matches(name, known, 1)
            advice = (
                f"did you mean {nearest[0]!r}?"
                if nearest
                else f"there are {', '.join(sorted(known))}"
            )
            raise Error(f"unknown {what} {name!r}; {advice}")
