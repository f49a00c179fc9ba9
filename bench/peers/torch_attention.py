"""PyTorch's CPU attention as a back end, for timing a default run."""

import tensorcheck
import torch


@tensorcheck.kernel(
    "attention",
    dtypes=["f32"],
    framework="torch",
    values="moderate",
    empty=False,
    dims={"e": {"equals": "d"}},
)
def attention(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, *, scale: float, causal: bool
) -> torch.Tensor:
    return torch.nn.functional.scaled_dot_product_attention(
        q, k, v, scale=scale, is_causal=causal, enable_gqa=True
    )
