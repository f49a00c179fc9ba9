"""Loads single files of vLLM's wheel, for Triton's interpreter.

All else that they import from vLLM is a stand-in. The platform is no GPU that vLLM
knows, so each kernel gets its default tiles.
"""

import enum
import importlib.abc
import importlib.util
import sys
from pathlib import Path
from unittest import mock

import ml_dtypes
import numpy as np
import test_liger  # noqa: F401 - It sets up the interpreter.
import torch
import triton
import triton.language as tl
from triton.runtime import interpreter

ROOT = Path(__file__).parents[2] / "build/conformance-vllm"
FLOATS = {
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
}


def convert_float(data, source, target, rounding):
    values = np.asarray(data).view(FLOATS[source.name]).astype(np.float32)
    if target.is_fp8():
        values = np.clip(values, -448, 448)
    return np.asarray(values).astype(FLOATS[target.name])


# Its own rounds ties away, drops a carry, and has no NaN. A GPU's saturates.
interpreter._convert_float = convert_float


class Platform:
    simple_compile_backend = "eager"

    def fp8_dtype(self):
        return torch.float8_e4m3fn

    def has_device_capability(self, _):
        return True

    def __getattr__(self, name):
        if not name.startswith("is_"):
            raise AttributeError(name)
        return lambda *_: False


def dispatcher(*, kernel=None, warmup_inputs):
    def decorate(plan):
        def launch(*args, **kwargs):
            grid, arguments = plan(*args, **kwargs)
            kernel[grid](**arguments)

        return launch

    return decorate


def nothing(*args, **kwargs):
    return None


NAMES = {
    "tl": tl,
    "triton": triton,
    "current_platform": Platform(),
    "KVQuantMode": enum.IntEnum(
        "KVQuantMode",
        "NONE FP8_PER_TENSOR INT8_PER_TOKEN_HEAD FP8_PER_TOKEN_HEAD INT4_PER_TOKEN_HEAD",
        start=0,
    ),
    "RCP_LN2": 1 / np.log(2).item(),
    "FP8_DTYPE": torch.float8_e4m3fn,
    "get_fp8_min_max": lambda: (-448.0, 448.0),
    "is_quantized_kv_cache": lambda name: name == "fp8",
    "triton_kernel_dispatcher_with_warmup": dispatcher,
    "resolve_moe_use_td": nothing,
    "use_tensor_descriptor": nothing,
}


class StandIns(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] == "vllm":
            return importlib.util.spec_from_loader(name, self, is_package=True)
        return None

    def exec_module(self, module):
        def attribute(name):
            if name.startswith("__"):
                raise AttributeError(name)
            if name == "envs":
                return importlib.import_module("vllm.envs")
            if name.startswith("VLLM_"):
                return False
            return NAMES[name] if name in NAMES else mock.MagicMock()

        module.__getattr__ = attribute


sys.meta_path.insert(0, StandIns())


def load(name):
    name = f"vllm.{name}"
    path = ROOT / f"{name.replace('.', '/')}.py"
    spec = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    with mock.patch("torch.compile", lambda **_: lambda function: function):
        spec.loader.exec_module(module)
    return module
