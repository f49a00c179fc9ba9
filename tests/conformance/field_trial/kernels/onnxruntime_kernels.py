"""ONNX Runtime's CPU kernels for the standard operators, as graphs of one node."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from field_trial.library import Library
from onnx import helper

onnxruntime.disable_telemetry_events()
library = Library("onnxruntime", globals())


def run(op, *inputs, outputs=("y",), **attrs):
    fed = {f"x{i}": np.asarray(x, order="C") for i, x in enumerate(inputs)}
    graph = helper.make_graph(
        [helper.make_node(op, fed, outputs, **attrs)],
        op,
        [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
            )
            for name, x in fed.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
    )
    sets = [helper.make_opsetid("", 23)]
    model = helper.make_model(graph, opset_imports=sets, ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    results = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    ).run(None, fed)
    return results[0] if len(results) == 1 else tuple(results)


def add_activation(name, op, node=None, **attrs):
    library.add(name, op, lambda x: run(node or name, x, **attrs))


def add_softmax(name, op, dtype):
    def softmax(x, *, axis):
        return run(name, x, axis=axis)

    library.add(f"{name}_{dtype}", op, softmax, dtypes=[dtype])


def add_reduction(name, op):
    def reduce(x, *, axes, keepdims):
        axes = np.array(axes, np.int64)
        return run(name, x, axes, keepdims=keepdims, noop_with_empty_axes=1)

    library.add(name, op, reduce)


for name in "Sigmoid", "Tanh", "Erf", "Softplus", "Gelu":
    add_activation(name, name.lower())
add_activation("Gelu_tanh", "gelu_tanh", "Gelu", approximate="tanh")
add_softmax("Softmax", "softmax", "f32")
add_softmax("Softmax", "softmax", "f16")
add_softmax("LogSoftmax", "log_softmax", "f32")
add_reduction("ReduceSum", "sum")
add_reduction("ReduceMean", "mean")
add_reduction("ReduceMax", "max")
add_reduction("ReduceL2", "norm")
add_reduction("ReduceLogSumExp", "logsumexp")


@library.kernel("matmul", attrs={"transpose_a": [False], "transpose_b": [False]})
def MatMul(a, b):
    return run("MatMul", a, b)


@library.kernel("gemm")
def Gemm(a, b, c, *, alpha, beta, transpose_a, transpose_b):
    flags = {"transA": transpose_a, "transB": transpose_b}
    return run("Gemm", a, b, c, alpha=alpha, beta=beta, **flags)


@library.kernel("layer_norm")
def LayerNormalization(x, scale, bias, *, epsilon):
    return run("LayerNormalization", x, scale, bias, epsilon=epsilon)


@library.kernel("rms_norm", dtypes=["f16"])
def RMSNormalization(x, scale, *, epsilon):
    return run("RMSNormalization", x, scale, epsilon=epsilon)


@library.kernel("group_norm")
def GroupNormalization(x, scale, bias, *, epsilon, groups):
    return run("GroupNormalization", x, scale, bias, epsilon=epsilon, num_groups=groups)


@library.kernel("batch_norm_inference")
def BatchNormalization(x, scale, bias, mean, variance, *, epsilon):
    return run("BatchNormalization", x, scale, bias, mean, variance, epsilon=epsilon)


@library.kernel("attention")
def Attention(q, k, v, *, scale, causal):
    return run("Attention", q, k, v, scale=scale, is_causal=causal)


@library.kernel("conv")
def Conv(x, w, *, pads_begin, pads_end, groups, strides, dilations):
    steps = {"strides": strides, "dilations": dilations}
    return run("Conv", x, w, pads=pads_begin + pads_end, group=groups, **steps)


@library.kernel("conv_transpose")
def ConvTranspose(x, w, *, pads_begin, pads_end, groups, **attrs):
    return run("ConvTranspose", x, w, pads=pads_begin + pads_end, group=groups, **attrs)


@library.kernel("max_pool")
def MaxPool(x, *, pads_begin, pads_end, padding, window, **attrs):
    return run("MaxPool", x, pads=pads_begin + pads_end, kernel_shape=window, **attrs)


@library.kernel("avg_pool")
def AveragePool(x, *, pads_begin, pads_end, padding, window, **attrs):
    pads = pads_begin + pads_end
    return run("AveragePool", x, pads=pads, kernel_shape=window, **attrs)


@library.kernel("cumsum")
def CumSum(x, *, axis, exclusive, reverse):
    return run("CumSum", x, np.int64(axis), exclusive=exclusive, reverse=reverse)


@library.kernel("argmax")
def ArgMax(x, *, axis, keepdims):
    return run("ArgMax", x, axis=axis, keepdims=keepdims)


@library.kernel("fft", dtypes=["c64"], rank=(2, 2))
def DFT(x):
    parts = np.stack([x.real, x.imag], -1)
    return run("DFT", parts).view(x.dtype)[..., 0]
