"""Shows how deep a traced model can be before its bounds say nothing."""

import copy
import tempfile
import time
from collections.abc import Callable

import tensorcheck
import torch
from torch import Tensor, nn

WIDTH = 64
DEPTHS = (1, 2, 3, 4, 6, 8)
ERRORS = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1)


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Scaled(nn.Module):
    def __init__(self, model: nn.Module, factor: float) -> None:
        super().__init__()
        self.model, self.factor = copy.deepcopy(model), factor

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x) * self.factor


BLOCKS: dict[str, Callable[[], nn.Module]] = {
    "linear and relu": lambda: nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU()),
    "residual MLP with a norm": lambda: Residual(
        nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH)
    ),
}


def report_on(model: nn.Module, error: float) -> tensorcheck.KernelReport:
    torch.manual_seed(0)
    x = torch.randn(4, WIDTH)
    # Drawn weights would show more, with values whose sums are exact.
    weights = [name for name, _ in Scaled(model, 1).named_parameters()]
    with tempfile.TemporaryDirectory() as corpus:
        return tensorcheck.compare(
            Scaled(model, 1 + error),
            Scaled(model, 1),
            x,
            keep=["x", *weights],
            seed=1,
            cases=1,
            large_time=0,
            shrink_time=0.01,
            corpus=corpus,
        ).kernels[0]


def main() -> None:
    print("| block | depth | a right kernel | least error caught | seconds to fail |")
    print("| --- | --- | --- | --- | --- |")
    for name, block in BLOCKS.items():
        for depth in DEPTHS:
            torch.manual_seed(0)
            model = nn.Sequential(*(block() for _ in range(depth)))
            caught, seconds = "none", ""
            for error in ERRORS:
                start = time.monotonic()
                if report_on(model, error).status == "failed":
                    caught, seconds = f"{error:g}", f"{time.monotonic() - start:.1f}"
                    break
            status = report_on(model, 0).status
            print(f"| {name} | {depth} | {status} | {caught} | {seconds} |", flush=True)


if __name__ == "__main__":
    main()
