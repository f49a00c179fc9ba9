"""ONNX Runtime's MaxPool compares its pads with the window before that is dilated.

Kernels: onnxruntime.MaxPool
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx.parser
import onnxruntime


def run(graph, **inputs):
    header = '<ir_version: 10, opset_import: ["": 23]>'
    model = onnx.parser.parse_model(header + graph).SerializeToString()
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    return session.run(None, inputs)[0]


GRAPH = """g (float[1, 1, 4] x) => (float[1, 1, 4] y) {
    y = MaxPool<kernel_shape = [3], dilations = [3], pads = [3, 3]>(x)
}"""
x = np.array([[[1, 2, 3, 4]]], np.float32)
padded = np.pad(x.ravel().astype(np.float64), 3, constant_values=-np.inf)
print("MaxPool should give", [float(padded[i : i + 7 : 3].max()) for i in range(4)])
try:
    print("It gives", run(GRAPH, x=x))
except onnxruntime.capi.onnxruntime_pybind11_state.Fail as error:
    print("It raises", error)
    sys.exit(0 if "Pad should be smaller" in str(error) else "That is another error.")
sys.exit("The fault is gone.")
