"""With a window and no causal mask, vLLM's unified attention clears values in use."""

import os
import sys
from pathlib import Path
from types import ModuleType

os.environ["TRITON_INTERPRET"] = "1"
# vllm_files loads the kernel's file. It would import tensorcheck through test_liger.
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
sys.modules["test_liger"] = ModuleType("test_liger")

import torch
from vllm_files import load

load("v1.attention.ops.triton_attention_helpers")
unified = load("v1.attention.ops.triton_unified_attention")

q, k = torch.zeros(2, 1, 16).half(), torch.zeros(1, 4, 1, 16).half()
v, y, one = k + torch.arange(1, 5).reshape(4, 1, 1), torch.empty_like(q), torch.ones(1)
offsets, lengths, table = (torch.tensor(x).int() for x in ([0, 2], [4], [[0]]))
unified.unified_attention(
    *(q, k, v, y, offsets, 2, lengths, 4),
    *(1.0, False, (0, 0), table, 0, None, one, one),
)
# The two queries stand at the last two keys, and each sees only its own.
got, exact = y[:, 0, 0].tolist(), v[0, 2:, 0, 0].tolist()
print(f"the two queries get {got}, and should get {exact}")
sys.exit(0 if got[0] == exact[0] and got[1] != exact[1] else "The fault is gone.")
