"""Checks every candidate against its problem in float64: `python -m <package>.witnesses`."""

import sys

import torch
from torch import Tensor, nn

from . import activations, attention, conv, losses, matmul, norms, pooling, reductions  # noqa: F401
from .registry import PROBLEMS, Problem, Wrong

NOISE_FACTOR = 20
RELATIVE = 1e-4


def build(problem: Problem, model: type[nn.Module], seed: int) -> nn.Module:
    torch.manual_seed(seed)
    return model(*problem.init_inputs)


def reference(
    problem: Problem, inputs: list[Tensor], seed: int
) -> tuple[Tensor, float]:
    """The float64 result, and the float32 module's largest error against it."""
    doubles = [x.double() if x.is_floating_point() else x.clone() for x in inputs]
    truth = build(problem, problem.model, seed).double()(*doubles).double()
    single = build(problem, problem.model, seed)(*[x.clone() for x in inputs])
    if not all(x.isfinite().all() for x in (*inputs, truth, single)):
        raise ValueError(
            f"{problem.name}: the inputs and the module's own results must be finite"
        )
    return truth, float((single - truth).abs().max())


@torch.no_grad()
def is_shown_wrong(problem: Problem, wrong: Wrong, seed: int = 0) -> bool:
    candidate = build(problem, wrong.model, seed)
    candidate(*problem.get_inputs())  # primes any state
    inputs = wrong.witness()
    truth, noise = reference(problem, inputs, seed)
    given = [x.clone() for x in inputs]
    result = candidate(*given)
    if (
        result.shape != truth.shape
        or not result.isfinite().all()
        or not all(map(torch.equal, inputs, given))
    ):
        return True
    error = (result - truth).abs()
    return bool(
        ((error > NOISE_FACTOR * noise) & (error > RELATIVE * truth.abs())).any()
    )


@torch.no_grad()
def is_right(problem: Problem, seed: int = 0) -> bool:
    """Whether the right candidate holds on the problem's inputs and on all of its witnesses."""
    candidate = build(problem, problem.right, seed)
    for draw in dict.fromkeys(
        [problem.get_inputs, *(wrong.witness for wrong in problem.wrong)]
    ):
        inputs = draw()
        truth, noise = reference(problem, inputs, seed)
        given = [x.clone() for x in inputs]
        result = candidate(*given)
        if result.shape != truth.shape or not all(map(torch.equal, inputs, given)):
            return False
        if not (
            (result - truth).abs() <= NOISE_FACTOR * noise + 2e-6 * truth.abs()
        ).all():
            return False
    return True


def main() -> int:
    failures = []
    for problem in PROBLEMS:
        for seed in range(3):
            if not is_right(problem, seed):
                failures.append(
                    f"{problem.name}: the right candidate disagrees (seed {seed})"
                )
            for wrong in problem.wrong:
                if not is_shown_wrong(problem, wrong, seed):
                    failures.append(
                        f"{problem.name}: {wrong.name} is not shown wrong (seed {seed})"
                    )
    count = sum(len(problem.wrong) for problem in PROBLEMS)
    print(
        *failures,
        f"{len(PROBLEMS)} problems, {count} wrong candidates, {len(failures)} failures",
        sep="\n",
    )
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
