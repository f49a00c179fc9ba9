"""PyTorch's log_softmax of bf16 rounds its sum, and the log of that, to bf16.

Kernels: torch.log_softmax_bf16
"""

import sys

import torch

x = torch.tensor([0, -5.625], dtype=torch.bfloat16)
got, exact = x.log_softmax(0)[0].item(), -x[1].double().exp().log1p().item()
print(f"log_softmax of {x.tolist()} starts with {got}, and should with {exact:.3g}")
sys.exit(0 if abs(got / exact - 1) > 0.1 else "The fault is gone.")
