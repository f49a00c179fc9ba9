"""Liger's group norm takes the variance as E[x^2] - E[x]^2, which cancels.

Kernels: liger.group_norm
"""

import os
import sys

os.environ["TRITON_INTERPRET"] = "1"

import torch
import triton.language as tl
from triton.language.extra import libdevice

# The interpreter has no libdevice.
libdevice.rsqrt = lambda x: tl.rsqrt(x)

from liger_kernel.transformers.functional import liger_group_norm

x = torch.tensor([[[1000.1, 1000.2, 1000.3, 1000.4]]])
got = liger_group_norm(x, torch.ones(1), torch.zeros(1), 1, 1, 1e-5).double()
wide = x.double()
exact = (wide - wide.mean()) / (wide.var(correction=0) + 1e-5).sqrt()
print(f"the group norm of {x} is {got}, and should be {exact}")
sys.exit("The fault is gone." if torch.allclose(got, exact, atol=0.01) else 0)
