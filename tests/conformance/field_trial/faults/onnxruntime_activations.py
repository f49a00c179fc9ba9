"""ONNX Runtime's Sigmoid is good only in absolute terms, and its Tanh can exceed 1.

Kernels: onnxruntime.Sigmoid onnxruntime.Tanh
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


def apply(op, x):
    graph = f"g (float[1] x) => (float[1] y) {{ y = {op}(x) }}"
    return float(run(graph, x=np.array([x], np.float32))[0])


sigmoid, exact = apply("Sigmoid", -16), 1 / (1 + np.exp(16.0))
print(f"Sigmoid of -16 is {sigmoid:.8g}, and should be {exact:.8g}")
x = 8.633970260620117
tanh = apply("Tanh", x)
print(f"Tanh of {x:.7g} is {tanh:.8g}, and should be {np.tanh(x):.8g}")
sys.exit(0 if abs(sigmoid / exact - 1) > 0.01 and tanh > 1 else "A fault is gone.")
