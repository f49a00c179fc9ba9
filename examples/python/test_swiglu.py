"""A fused op that is defined in Python, and a NumPy kernel for it."""

import numpy as np
import tensorcheck


@tensorcheck.op(inputs={"gate": "... n", "up": "... n"}, outputs={"y": "... n"})
def swiglu(gate, up):
    return tensorcheck.apply("silu", gate) * up


@tensorcheck.kernel(swiglu, dtypes=["f32", "bf16"], values="moderate", cases=200)
def test_swiglu(gate, up):
    x = gate.astype(np.float32)
    small = np.exp(-np.abs(x))
    silu = x * np.where(x < 0, small, 1) / (1 + small)
    return (silu * up.astype(np.float32)).astype(gate.dtype)
