"""For an x that is not dense, PyTorch's f16 linear rounds before it adds the bias.

Kernels: torch.linear_f16
"""

import sys

import torch
import torch.nn.functional as F

x = torch.full((4, 1, 1), 13.6328125).half()[::2]
w, bias = torch.tensor([[0.9111328125]]).half(), torch.tensor([-12.421875]).half()
exact = x[0].item() * w.item() + bias.item()
strided, dense = (F.linear(t, w, bias)[0].item() for t in (x, x.contiguous()))
print(
    f"linear gives {strided}, or {dense:.4g} if x is dense, and should give {exact:.4g}"
)
is_shown = abs(dense / exact - 1) < 0.001 and abs(strided / exact - 1) > 0.1
sys.exit(0 if is_shown else "The fault is gone.")
