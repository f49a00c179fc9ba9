"""ggml's CPU kernels, from conda-forge's llama.cpp, through ctypes.

scripts/conformance installs and runs this. docs/findings.md has what it found.
"""

import contextlib
import ctypes
from ctypes import c_bool, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import ml_dtypes
import numpy as np
import tensorcheck

LIBRARY = Path(__file__).parents[2] / "build/conformance-ggml/lib/libggml-cpu.so"
ggml = ctypes.CDLL(str(LIBRARY))

TYPES = {"float32": 0, "float16": 1, "int32": 26}
Q4_0, Q4_1, Q8_0 = 2, 3, 8


class Parameters(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("buffer", c_void_p), ("no_alloc", c_bool)]


def call(name, *arguments):
    function = getattr(ggml, f"ggml_{name}")
    function.restype = c_void_p
    return c_void_p(function(*arguments))


class Context(contextlib.AbstractContextManager):
    def __init__(self):
        # Only what is touched is backed by memory.
        self.handle = call("init", Parameters(2**31, None, False))

    def __exit__(self, *_):
        call("free", self.handle)

    def op(self, name, *arguments):
        return call(name, self.handle, *arguments)

    def tensor(self, array, kind=None, shape=None):
        """A copy of the array, or of the bytes of a quantised tensor of that shape."""
        array = np.ascontiguousarray(array)
        shape = shape or array.shape
        extents = (c_int64 * len(shape))(*reversed(shape))
        kind = kind or TYPES[array.dtype.name]
        tensor = self.op("new_tensor", kind, len(shape), extents)
        ctypes.memmove(call("get_data", tensor), array.ctypes.data, array.nbytes)
        return tensor

    def compute(self, tensor, shape):
        graph = self.op("new_graph")
        call("build_forward_expand", graph, tensor)
        assert ggml.ggml_graph_compute_with_ctx(self.handle, graph, c_int(1)) == 0
        return read(tensor, shape)


def read(tensor, shape):
    array = np.empty(shape, np.float32)
    ctypes.memmove(array.ctypes.data, call("get_data", tensor), array.nbytes)
    return array


def kernel(op, name=None, **contract):
    usual = {"dtypes": ["f32"], "empty": False, "cases": 200}
    return tensorcheck.kernel(op, name=f"ggml.{name or op}", **usual | contract)


def quantised_product(x, kind, halves, codes):
    """A block is its numbers in f16, and then its codes."""
    blocks = np.concatenate([np.stack(halves, -1).view("u1"), codes.view("u1")], -1)
    (m, k), n = x.shape, len(codes)
    with Context() as c:
        y = c.op("mul_mat", c.tensor(blocks, kind, (n, k)), c.tensor(x))
        return c.compute(y, (m, n))


X_IN_8_BITS = {"x": {"int8_block": 32}}


@kernel("q4_0_matmul", tensors=X_IN_8_BITS)
def test_q4_0_matmul(x, w, scales):
    return quantised_product(x, Q4_0, [scales], w)


@kernel("q8_0_matmul", tensors=X_IN_8_BITS)
def test_q8_0_matmul(x, w, scales):
    return quantised_product(x, Q8_0, [scales], w)


@kernel(
    "int4_affine_matmul",
    "q4_1_matmul",
    attrs={"group": [32]},
    tensors=X_IN_8_BITS | {"scales": {"dtype": "f16"}, "biases": {"dtype": "f16"}},
)
def test_q4_1_matmul(x, w, scales, biases):
    codes = w.astype("u1").reshape(len(w), -1, 2, 16)
    packed = codes[:, :, 0] | codes[:, :, 1] << 4
    return quantised_product(x, Q4_1, [scales, biases], packed)


def quantise(name, x, block_bytes):
    blocks = np.empty((len(x), x.shape[1] // 32, block_bytes), "u1")
    pointers = c_void_p(x.ctypes.data), c_void_p(blocks.ctypes.data)
    getattr(ggml, f"quantize_row_{name}")(*pointers, c_int64(x.size))
    return blocks


@kernel(
    "quantize_per_group",
    "quantize_q8_0",
    attrs={"group": [32], "to": ["i8"], "scale_dtype": ["f16"]},
)
def test_quantize_q8_0(x):
    blocks = quantise("q8_0", x, 34)
    return blocks[..., 2:].view("i1").reshape(x.shape), blocks.view("f2")[..., 0]


@kernel(
    "quantize_per_group",
    "quantize_mxfp4",
    attrs={
        "group": [32],
        "to": ["f4e2m1"],
        "scaling": ["floor"],
        "scale_dtype": ["f8e8m0"],
    },
)
def test_quantize_mxfp4(x):
    blocks = quantise("mxfp4", x, 17)
    q = np.concatenate([blocks[..., 1:] & 15, blocks[..., 1:] >> 4], -1)
    return (
        q.reshape(x.shape).view(ml_dtypes.float4_e2m1fn),
        blocks[..., 0].view(ml_dtypes.float8_e8m0fnu),
    )


@kernel("grouped_matmul")
def test_mul_mat_id(x, w, offsets):
    ids = np.arange(len(w), dtype="i4").repeat(np.diff(offsets))
    with Context() as c:
        inputs = map(c.tensor, (w.swapaxes(1, 2), x[:, None], ids[:, None]))
        return c.compute(c.op("mul_mat_id", *inputs), (len(x), w.shape[2]))


@kernel("attention", "flash_attention", dtypes=["f16", "f32"])
def test_flash_attention(q, k, v, *, scale, causal):
    (b, h, m, _), (n, e) = q.shape, v.shape[2:]
    with Context() as c:
        mask = None
        if causal:
            mask = c.tensor(np.triu(np.full((m, n), -np.inf, "f2"), 1))
        inputs = map(c.tensor, (q.astype("f4"), k, v))
        y = c.op("flash_attn_ext", *inputs, mask, *map(c_float, (scale, 0, 0)))
        call("flash_attn_ext_set_prec", y, 10)  # GGML_PREC_F32, as llama.cpp asks.
        return c.compute(y, (b, m, h, e)).swapaxes(1, 2).astype(q.dtype)


@kernel("add_rms_norm_in_place", rank=(1, 4))
def test_add_rms_norm_in_place(x, residual, scale, *, epsilon):
    with Context() as c:
        y, total = c.tensor(x), c.tensor(residual)
        normed = c.op("rms_norm", c.op("add_inplace", total, y), c_float(epsilon))
        scaled = c.op("mul_inplace", normed, c.tensor(scale))
        x[...] = c.compute(c.op("cpy", scaled, y), x.shape)
        residual[...] = read(total, x.shape)


@kernel("adamw")
def test_adamw(p, grad, m, v, *, lr, beta1, beta2, epsilon, weight_decay, step):
    corrections = [1 / (1 - beta**step) for beta in (beta1, beta2)]
    numbers = np.array([lr, beta1, beta2, epsilon, weight_decay, *corrections], "f4")
    with Context() as c:
        tensors = [c.tensor(x.reshape(-1)) for x in (p, grad, m, v, numbers)]
        call("set_param", tensors[0])
        p[...] = c.compute(c.op("opt_step_adamw", *tensors), p.shape)
        m[...], v[...] = (read(x, p.shape) for x in tensors[2:4])
