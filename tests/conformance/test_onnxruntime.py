"""ONNX Runtime's CPU kernels for language models, each as a graph of one node.

scripts/conformance runs this. docs/findings.md has what it found.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import tensorcheck
from onnx import helper, numpy_helper

onnxruntime.disable_telemetry_events()


def run(op, inputs, outputs=("y",), constants=(), **attrs):
    """An input of None is left out. Those at `constants` may be packed ahead."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    fed = {name: np.ascontiguousarray(x) for name, x in zip(names, inputs) if name}
    fixed = [numpy_helper.from_array(fed.pop(names[i]), names[i]) for i in constants]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, domain="com.microsoft", **attrs)],
        op,
        [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
            )
            for name, x in fed.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs if name],
        fixed,
    )
    sets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=sets, ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    ).run(None, fed)


def kernel(op, name=None, **contract):
    usual = {"dtypes": ["f16", "f32"], "empty": False, "cases": 200}
    return tensorcheck.kernel(op, name=f"onnxruntime.{name or op}", **usual | contract)


def pack(codes):
    codes = np.pad(codes.astype("u1"), [(0, 0), (0, codes.shape[1] % 2)])
    return codes[:, ::2] | codes[:, 1::2] << 4


def matmul_4_bits(x, w, scales, zero_points, group, level):
    n, k = w.shape
    inputs = x, pack(w).reshape(n, -1, group // 2), scales, pack(zero_points)
    attrs = {"K": k, "N": n, "bits": 4, "block_size": group, "accuracy_level": level}
    return run("MatMulNBits", inputs, constants=[1, 2, 3], **attrs)[0]


@kernel("int4_matmul", attrs={"group": [16, 32, 64, 128]})
def test_int4_matmul(x, w, scales, zero_points, *, group):
    return matmul_4_bits(x, w, scales, zero_points, group, level=1)


@kernel(
    "int4_matmul",
    "int4_matmul_in_8_bits",
    dtypes=["f32"],
    attrs={"group": [32]},
    tensors={"x": {"int8_block": 32}},
)
def test_int4_matmul_in_8_bits(x, w, scales, zero_points, *, group):
    return matmul_4_bits(x, w, scales, zero_points, group, level=4)


@kernel("add_rms_norm", rank=(2, 3))
def test_add_rms_norm(x, residual, scale, *, epsilon):
    op, outputs = "SkipSimplifiedLayerNormalization", ["y", "", "", "sum"]
    return tuple(run(op, [x, residual, scale], outputs, epsilon=epsilon))


@kernel("rotary_at_positions", attrs={"unrotated": [0, 2, 16]})
def test_rotary_at_positions(x, cos_sin, positions, *, interleaved, unrotated):
    t, h, width = x.shape
    inputs = x.reshape(t, 1, -1), positions[:, None], *np.split(cos_sin, 2, axis=1)
    attrs = {"num_heads": h, "rotary_embedding_dim": width - unrotated}
    y = run("RotaryEmbedding", inputs, interleaved=int(interleaved), **attrs)[0]
    return y.reshape(x.shape)


def decode(q, k_cache, v_cache, page_table, lengths, sinks, scale, window, softcap):
    """GroupQueryAttention has no pages, and takes the last key apart."""
    (b, _, h, d), g = q.shape, k_cache.shape[2]
    past = [x[page_table].reshape(b, -1, g, d) for x in (k_cache, v_cache)]
    new = [x[np.arange(b), lengths - 1] for x in past]
    inputs = [x.reshape(b, 1, -1) for x in (q, *new)]
    inputs += [x.swapaxes(1, 2) for x in past]
    inputs += [lengths - 1, lengths.max(), None, None, None, None, sinks]
    attrs = {"num_heads": h, "kv_num_heads": g, "local_window_size": window or -1}
    attrs |= {"scale": float(scale), "softcap": float(softcap)}
    y = run("GroupQueryAttention", inputs, ["y", "k", "v"], **attrs)[0]
    return y.reshape(q.shape)


DECODING = {
    "dims": {"m": {"max": 1}, "d": {"multiple": 8}, "e": {"equals": "d"}},
    "attrs": {"causal": [True], "window": [0, 1, 5, 32], "softcap": [0, 30]},
}


@kernel("paged_attention", **DECODING)
def test_paged_attention(*inputs, scale, window, softcap):
    return decode(*inputs, None, scale, window, softcap)


@kernel("paged_attention_sinks", **DECODING)
def test_paged_attention_sinks(*inputs, scale, window, softcap):
    return decode(*inputs, scale, window, softcap)
