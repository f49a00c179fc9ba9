"""ONNX Runtime's DFT loses digits as a length that is no power of two grows.

Kernels: onnxruntime.DFT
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


def error(n):
    x = np.random.default_rng(0).standard_normal((1, n, 2), np.float32)
    y = run(f"g (float[1, {n}, 2] x) => (float[1, {n}, 2] y) {{ y = DFT(x) }}", x=x)
    exact = np.fft.fft(x.astype(np.float64) @ [1, 1j])
    share = np.linalg.norm(y @ [1, 1j] - exact) / np.linalg.norm(exact)
    print(f"the DFT of {n} normal values has a relative error of {share:.2g}")
    return share


sys.exit(0 if error(16384) < 1e-5 and error(16000) > 1e-4 else "The fault is gone.")
