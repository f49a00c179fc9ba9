"""Problems in KernelBench's format, each with one right candidate and several wrong ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import torch
from torch import Tensor, nn

Inputs = Callable[[], list[Tensor]]
Forward = TypeVar("Forward", bound=Callable[..., Tensor])


@dataclass(frozen=True)
class Wrong:
    name: str
    model: type[nn.Module]
    witness: Inputs


@dataclass
class Problem:
    name: str
    model: type[nn.Module]
    init_inputs: list[object]
    get_inputs: Inputs
    right: type[nn.Module] = field(init=False)
    wrong: list[Wrong] = field(default_factory=list)

    def correct(self, forward: Forward) -> Forward:
        """Registers `forward` as the right candidate."""
        self.right = self._subclass(forward)
        return forward

    def mistake(self, witness: Inputs | None = None) -> Callable[[Forward], Forward]:
        """Registers a wrong candidate. The witness defaults to the problem's own inputs."""

        def register(forward: Forward) -> Forward:
            self.wrong.append(
                Wrong(
                    forward.__name__,
                    self._subclass(forward),
                    witness or self.get_inputs,
                )
            )
            return forward

        return register

    def _subclass(self, forward: Callable[..., Tensor]) -> type[nn.Module]:
        return type(
            forward.__name__,
            (self.model,),
            {"forward": forward, "__module__": forward.__module__},
        )


PROBLEMS: list[Problem] = []


def problem(
    name: str, model: type[nn.Module], get_inputs: Inputs, *init_inputs: object
) -> Problem:
    PROBLEMS.append(Problem(name, model, list(init_inputs), get_inputs))
    return PROBLEMS[-1]


def rand(*shapes: Sequence[int], scale: float = 1.0, shift: float = 0.0) -> Inputs:
    return lambda: [torch.rand(shape) * scale + shift for shape in shapes]


def randn(*shapes: Sequence[int], scale: float = 1.0, shift: float = 0.0) -> Inputs:
    return lambda: [torch.randn(shape) * scale + shift for shape in shapes]


def column_major(inputs: Inputs) -> Inputs:
    """The same values, with the last two dimensions swapped in memory."""
    return lambda: [x.mT.contiguous().mT for x in inputs()]


def raw(x: Tensor) -> Tensor:
    """What a kernel sees when it takes the data pointer of a dense tensor and ignores its strides."""
    return x.as_strided((x.numel(),), (1,)).view(x.shape)


def whole(n: int, tile: int) -> int:
    """How many of `n` elements lie in whole tiles."""
    return n // tile * tile


def keep(x: Tensor, n: int, dim: int = -1) -> Tensor:
    """`x` with everything from index `n` on along `dim` left at zero."""
    out = torch.zeros_like(x)
    n = min(n, x.shape[dim])
    out.narrow(dim, 0, n).copy_(x.narrow(dim, 0, n))
    return out


def pad_to(x: Tensor, tile: int, value: float = 0.0) -> Tensor:
    """A masked load: the last dimension filled up to a multiple of `tile`."""
    return nn.functional.pad(x, (0, -x.shape[-1] % tile), value=value)


def bias_of(layer: nn.Module) -> Tensor:
    assert isinstance(layer.bias, Tensor)
    return layer.bias
