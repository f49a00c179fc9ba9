"""A problem in KernelBench's format, at sizes that fit."""

import ast
import contextlib
import math
import tokenize
import types
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from .._arguments import leaves, mapped
from .._engine import Error
from .._tracing import work
from .._tracing.dims import Place, Unit
from .._tracing.examples import Examples, state_of
from .._tracing.formula import Untraceable
from .._tracing.trace import Tracer

# Smaller numbers are windows, strides, groups and the like.
LEAST_SIZE = 8
# KernelBench seeds the model's weights so too.
SEED = 42
WORK_PER_ELEMENT = 4
MOST_TRACED = 2**33  # A formula's tensors have a limit, even with no values.
Sizes = Mapping[int, int]  # A new value for some of a file's numbers, by their places.


def built(model: Any, init_inputs: Any, device: str, dtype: Any) -> Any:
    torch.manual_seed(SEED)
    return model(*init_inputs).to(device=device, dtype=dtype)


@dataclass(frozen=True)
class Instance:
    model: Any
    init_inputs: list[Any]
    inputs: list[Any]


class Problem:
    def __init__(self, path: str, dtype: Any) -> None:
        self.path, self.dtype = path, dtype
        try:
            with tokenize.open(path) as file:
                self._tree = ast.parse(file.read(), path)
        except (OSError, SyntaxError, UnicodeError, ValueError) as error:
            raise Error(f"{path}: {error}") from None
        self._numbers = [
            node
            for statement in self._tree.body
            if not isinstance(statement, ast.ClassDef)
            for node in ast.walk(statement)
            if isinstance(node, ast.Constant)
            and type(node.value) is int
            and node.value > 1
        ]
        self.stated: list[int] = [ast.literal_eval(node) for node in self._numbers]

    @contextlib.contextmanager
    def _as_error(self) -> Iterator[None]:
        try:
            yield
        except Error:
            raise
        except Exception as error:  # noqa: BLE001
            raise Error(f"{self.path}: {type(error).__name__}: {error}") from None

    def instance(self, sizes: Sizes, device: str) -> Instance:
        for i, node in enumerate(self._numbers):
            node.value = sizes.get(i, self.stated[i])
        module = types.ModuleType("problem")
        module.__file__ = self.path
        # On the device "meta" a tensor has a shape, and takes no memory.
        with self._as_error(), torch.device("meta" if device == "meta" else "cpu"):
            exec(compile(self._tree, self.path, "exec"), vars(module))  # noqa: S102
            for name in ("Model", "get_inputs", "get_init_inputs"):
                if not hasattr(module, name):
                    raise Error(f"{self.path}: it has no {name}")
            torch.manual_seed(SEED)
            init_inputs = list(module.get_init_inputs())
            inputs = mapped(
                list(module.get_inputs()),
                torch.Tensor,
                lambda x: x.to(
                    device=device, dtype=self.dtype if x.is_floating_point() else None
                ),
            )
            return Instance(
                built(module.Model, init_inputs, device, self.dtype),
                init_inputs,
                inputs,
            )

    def _excess(self, sizes: Sizes, most_elements: int) -> tuple[float, float]:
        """How many times too large it is, and a measure that any smaller size lowers."""
        hollow = self.instance(sizes, "meta")
        tensors = leaves([hollow.inputs, state_of(hollow.model)], torch.Tensor)
        elements = sum(x.numel() for x in tensors)
        if elements > MOST_TRACED:
            return elements / most_elements, float(elements) * MOST_TRACED
        tracer = Tracer(
            hollow.model, Examples(hollow.model, hollow.inputs, {}), False, ()
        )
        trace = tracer.trace(tracer.form_of())
        amounts = (
            elements,
            work.largest_of(trace),
            work.steps_of(trace) / WORK_PER_ELEMENT,
        )
        return max(amounts) / most_elements, sum(amounts)

    def sizes_within(self, most_elements: int) -> dict[int, int]:
        """Halves its largest numbers until it fits. Equal numbers stay equal."""
        sizes: dict[int, int] = {}
        try:
            excess, cost = self._excess(sizes, most_elements)
        except Untraceable:
            raise
        except Error:
            return sizes  # It needs real values, and then says what is wrong.
        while excess > 1:
            places = defaultdict(list)
            for i, stated in enumerate(self.stated):
                places[stated].append(i)
            groups = sorted(
                places.values(), key=lambda own: -sizes.get(own[0], self.stated[own[0]])
            )
            # Sizes in proportion may only go down together.
            for group in [*groups, [i for own in groups for i in own]]:
                now = {i: sizes.get(i, self.stated[i]) for i in group}
                smaller = sizes | {
                    i: size // 2 for i, size in now.items() if size >= LEAST_SIZE
                }
                try:
                    outcome = (
                        self._excess(smaller, most_elements)
                        if smaller != sizes
                        else (excess, cost)
                    )
                except Error:
                    continue
                if outcome[1] < cost:
                    sizes, (excess, cost) = smaller, outcome
                    break
            else:
                raise Error(
                    f"{self.path}: it is {math.ceil(excess)} times too large, and no smaller sizes were found"
                )
        return sizes

    def ties(self, sizes: Sizes) -> list[Unit]:
        """The axes that one number of the file sets, such as a square matrix's."""

        def extents(own: Sizes) -> dict[Place, int]:
            tensors = leaves(self.instance(own, "meta").inputs, torch.Tensor)
            return {
                (i, axis): extent
                for i, x in enumerate(tensors)
                for axis, extent in enumerate(x.shape)
            }

        setters: dict[Place, list[int]] = defaultdict(list)
        with contextlib.suppress(Error):
            before = extents(sizes)
            for i, stated in enumerate(self.stated):
                with contextlib.suppress(Error):
                    for place, extent in extents(
                        {**sizes, i: 2 * sizes.get(i, stated)}
                    ).items():
                        setters[place] += [i] * (extent != before.get(place))
        units = defaultdict(list)
        for place, numbers in setters.items():
            if numbers:
                units[tuple(numbers), before[place]].append(place)
        return [tuple(unit) for unit in units.values() if len(unit) > 1]
