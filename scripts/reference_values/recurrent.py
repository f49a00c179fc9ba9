"""Recurrent cells and layers, one sequence and one step at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random

import numpy as np

from .arrays import (
    Attrs,
    Choices,
    applied,
    drawn,
    operands,
    relu,
    sigmoid,
    tanh,
    with_dtypes,
    zeros,
)
from .dtypes import Number
from .records import Array, Record, Shape, Tensor

GATES = {"rnn": 1, "gru": 3, "lstm": 4}
STATES = {"rnn": 1, "gru": 1, "lstm": 2}
# k, u, layers and the lengths; then ragged and the activation, if there is one.
NETWORKS = [
    ((1, 2, 1, [3, 1]), True, "tanh"),
    ((2, 1, 2, [2, 3]), True, "relu"),
    ((1, 1, 1, [2]), False, "tanh"),
]


def cell(
    kind: str, x: Array, *rest: Array, activation: str = "tanh"
) -> tuple[Array, ...]:
    """From the states, w_x, w_h, b_x and b_h, the next states."""
    h, *memory, w_x, w_h, b_x, b_h = rest
    of_x = np.split(x.dot(w_x.T) + b_x, GATES[kind], -1)
    of_h = np.split(h.dot(w_h.T) + b_h, GATES[kind], -1)
    gates = [a + b for a, b in zip(of_x, of_h, strict=True)]
    if kind == "rnn":
        return ((tanh if activation == "tanh" else relu)(gates[0]),)
    if kind == "gru":
        reset, update = sigmoid(gates[0]), sigmoid(gates[1])
        return ((1 - update) * tanh(of_x[2] + reset * of_h[2]) + update * h,)
    i, f, g, o = gates
    c = sigmoid(f) * memory[0] + sigmoid(i) * tanh(g)
    return sigmoid(o) * tanh(c), c


def network(
    kind: str, directions: int, *inputs: Array, ragged: bool, **attrs: str
) -> tuple[Array, ...]:
    x, lengths, *rest = inputs
    states, weights = [s.copy() for s in rest[: STATES[kind]]], rest[STATES[kind] :]
    cells, _, units = states[0].shape
    for first in range(0, cells, directions):
        y = zeros(*x.shape[:2], directions, units)
        for n, direction in np.ndindex(len(lengths), directions):
            index, times = first + direction, range(lengths[n] if ragged else len(x))
            for t in reversed(times) if direction else times:
                before = [state[index, n] for state in states]
                after = cell(kind, x[t, n], *before, *weights[index::cells], **attrs)
                for state, value in zip(states, after, strict=True):
                    state[index, n] = value
                y[t, n, direction] = after[0]
        x = y.reshape(*x.shape[:2], -1)
    return x, *states


def weight_shapes(kind: str, units: int, widths: Sequence[int]) -> list[Shape]:
    """For cells whose inputs have these widths."""
    rows, cells = GATES[kind] * units, len(widths)
    of_x: list[Shape] = [(rows, width) for width in widths]
    return [*of_x, *[(rows, units)] * cells, *[(rows,)] * (2 * cells)]


def kind_records(rng: Random, kind: str) -> Iterator[Record]:
    for dtype, ((k, u, layers, steps), ragged, activation) in with_dtypes(NETWORKS):
        attrs: Attrs = {"activation": activation} if kind == "rnn" else {}
        n = len(steps)
        shapes = [(n, k), *[(n, u)] * STATES[kind], *weight_shapes(kind, u, [k])]
        inputs = operands(rng, dtype, *shapes)
        yield applied(f"{kind}_cell", partial(cell, kind), *inputs, **attrs)
        for op, directions in ((kind, 1), (f"bi{kind}", 2)):
            cells = layers * directions
            widths = [k] * directions + [directions * u] * (cells - directions)
            shapes = [(max(steps), n, k), *[(cells, n, u)] * STATES[kind]]
            inputs = operands(rng, dtype, *shapes, *weight_shapes(kind, u, widths))
            inputs.insert(1, Tensor("i64", steps))
            function = partial(network, kind, directions)
            yield applied(op, function, *inputs, ragged=ragged, **attrs)


def memory_from(c: Array, gates: Array) -> Number:
    a, i, f = (gates[:, j::4] for j in range(3))
    return tanh(a) * sigmoid(i) + sigmoid(f) * c


def lstm_gates(c: Array, gates: Array) -> tuple[Array, Array]:
    c = memory_from(c, gates)
    return c, sigmoid(gates[:, 3::4]) * tanh(c)


def tree_lstm_gates(
    c1: Array, c2: Array, gates1: Array, gates2: Array
) -> tuple[Array, Array]:
    c = memory_from(c1, gates1) + memory_from(c2, gates2)
    return c, sigmoid((gates1 + gates2)[:, 3::4]) * tanh(c)


CHOICES: Choices = {
    lstm_gates: [([(n, u), (n, 4 * u)], {}) for n, u in ((1, 2), (2, 1))],
    tree_lstm_gates: [
        ([(n, u), (n, u), (n, 4 * u), (n, 4 * u)], {}) for n, u in ((1, 2), (2, 1))
    ],
}


def records(rng: Random) -> Iterator[Record]:
    for kind in GATES:
        yield from kind_records(rng, kind)
    yield from drawn(rng, CHOICES)
