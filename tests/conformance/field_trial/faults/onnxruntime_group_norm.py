"""ONNX Runtime's GroupNormalization loses the variance where the mean is large.

Kernels: onnxruntime.GroupNormalization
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


GRAPH = """g (float[1, 1, 4] x, float[1] scale, float[1] bias) => (float[1, 1, 4] y) {
    y = GroupNormalization<num_groups = 1, epsilon = 1e-5>(x, scale, bias)
}"""
scale, bias = np.ones(1, np.float32), np.zeros(1, np.float32)
shown = []
for values in [1000.1, 1000.2, 1000.3, 1000.4], [14.647705, 14.647831] * 2:
    x = np.array([[values]], np.float32)
    got, wide = run(GRAPH, x=x, scale=scale, bias=bias), x.astype(np.float64)
    exact = (wide - wide.mean()) / np.sqrt(wide.var() + 1e-5)
    print(f"GroupNormalization of {values} is {got}, and should be {exact}")
    shown.append(not np.allclose(got, exact, atol=0.01))
sys.exit(0 if all(shown) else "The fault is gone.")
