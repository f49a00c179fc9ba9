"""PyTorch's group_norm refuses a batch of one that it takes as half of a batch of two.

Kernels: torch.group_norm_f32
"""

import sys

import torch
import torch.nn.functional as F

x = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
scale, bias = torch.ones(2), torch.tensor([5.0, 6.0])
print("a group of one element should give its bias:", bias)
print("in a batch of two, it gives", F.group_norm(x, 2, scale, bias)[0])
try:
    print("alone, it gives", F.group_norm(x[:1], 2, scale, bias))
except ValueError as error:
    print("alone, it raises", error)
    sys.exit(0)
sys.exit("The fault is gone.")
