"""Every op's signature, written once over an abstract source of choices."""

import math
from collections.abc import Callable

import numpy as np
from builder import Builder, Draw, require
from contract import Contract, Limit
from tensors import (
    NUMPY,
    Case,
    dense_strides,
    kind,
    narrow,
    widen,
)

import ops

_MAX_PRODUCTS = 1 << 24  # Of one matmul, conv or attention.
_MAX_WINDOW_ELEMENTS = 1 << 21


def make_case(draw: Draw, op: str, contract: Contract, dtype: str) -> Case:
    return _Signatures(draw, op, contract, dtype).build()


class _Signatures(Builder):
    def build(self) -> Case:
        case = self.case
        SIGNATURES[self.op](self)
        for _ in range(self.order):
            gradients = [
                (t.values.shape, t.dtype) for t in case.inputs if kind(t.dtype) == "f"
            ]
            results, case.outputs = (
                [t for t in case.outputs if kind(t.dtype) == "f"],
                [],
            )
            require(results)
            for result in results:
                self.input(result.shape, result.dtype)
            for shape, dtype in gradients:
                self.output(shape, dtype)
        first, result = case.inputs[0], case.outputs[0]
        alike = (first.dtype, first.values.shape) == (result.dtype, result.shape)
        dense = first.layout.strides == dense_strides(result.shape)
        if alike and dense and self.wants("in_place"):
            case.in_place, result.layout = True, first.layout
        return case

    def unary(self) -> None:
        x = self.input(self.shape(self.rank()))
        real = (
            {"c64": "f32", "c128": "f64"}.get(self.dtype, "")
            if self.op == "abs"
            else ""
        )
        self.output(x.values.shape, "bool" if self.op in ops.PREDICATES else real)

    def binary(self) -> None:
        ranks = self.ranks()
        a_shape, b_shape = self.broadcastable(2, ranks[0], ranks[-1], self.budget)
        integral = kind(self.dtype) in "iu"
        bits = 8 * NUMPY[self.dtype].itemsize
        counts = integral and self.op in [*ops.SHIFTS, "pow"]
        a = self.input(a_shape).values
        b = self.input(b_shape, within=(0, bits - 1) if counts else None).values
        self.output(
            np.broadcast_shapes(a_shape, b_shape),
            "bool" if self.op in ops.PREDICATES else "",
        )
        if integral and self.op in ops.DIVISIONS:
            b[b == 0] = 1
            least = np.iinfo(a.dtype).min
            if least and np.any((a == least) & (b == -1)):
                a[a == least] = least + 1

    def ternary(self) -> None:
        ranks = self.ranks()
        shapes = self.broadcastable(3, ranks[0], ranks[-1], self.budget)
        for i, shape in enumerate(shapes):
            self.input(shape, "bool" if (self.op, i) == ("where", 0) else "")
        self.output(np.broadcast_shapes(*shapes))

    def cast(self) -> None:
        to = self.attr(
            "to", list(NUMPY), lambda t: kind(self.dtype) != "c" or kind(t) in "cb"
        )
        x = self.input(self.shape(self.rank()))
        if kind(self.dtype) == "f" and kind(to) in "iu":
            info, wide = np.iinfo(NUMPY[to]), widen(x.values, self.dtype)
            wide = np.where(
                np.isfinite(wide), np.abs(wide) if kind(to) == "u" else wide, 0
            )
            wide = np.where(wide == info.min, wide, np.fmod(wide, float(info.max + 1)))
            x.values = narrow(wide, self.dtype)
        self.output(x.values.shape, to)

    def reduction(self) -> None:
        rank = self.rank()
        if "axes" in self.contract.attrs:
            axes = self.attr("axes", [], lambda v: all(-rank <= a < rank for a in v))
        else:
            axes = [axis for axis in range(rank) if not self.draw.integer(0, 1)]
        self.attrs["axes"] = sorted({axis % rank for axis in axes})
        require(len(self.attrs["axes"]) == len(axes))
        shape = self.shape(
            rank, self.attrs["axes"] if self.op in ("max", "min") else ()
        )
        self.output(self.reduced(shape, self.attrs["axes"]))
        if self.op == "var":
            self.attr("correction", [0, 1])
        self.input(shape)

    def arg_reduction(self) -> None:
        rank = self.rank(1)
        axis = self.axis(rank)
        shape = self.shape(rank, [axis])
        self.output(self.reduced(shape, [axis]), "i64")
        x = self.input(shape)
        x.values = self.draw.untie(x.values, self.dtype, axis)

    def along_axis(self) -> None:
        rank = self.rank(1)
        self.axis(rank)
        for name in {"cumsum": ["exclusive", "reverse"], "sort": ["descending"]}.get(
            self.op, []
        ):
            self.flag(name)
        self.output(self.input(self.shape(rank)).values.shape)

    def normalization(self) -> None:
        rank = self.rank(1)
        shape = self.dims([self.limit()] * (rank - 1) + [self.limit("n")], rank)
        self.real("epsilon", [1e-5, 1e-6, 1e-3, 0.1])
        self.input(shape)
        for _ in range(2 if self.op == "layer_norm" else 1):
            self.input(shape[-1:])
        self.output(shape)

    def matmul(self) -> None:
        ranks = self.ranks(2)
        a, b = self.broadcastable(
            2, ranks[0] - 2, min(ranks[-1], max(ranks[0], 5)) - 2, 32
        )
        batch = np.broadcast_shapes(a, b)
        m, k, n = self.dims(
            [self.limit(name) for name in "mkn"],
            len(batch) + 2,
            lambda s: math.prod(max(x, 1) for x in batch) * (math.prod(s) // min(s)),
        )
        require(math.prod(batch) * m * k * n <= _MAX_PRODUCTS)
        swap_a, swap_b = self.flag("transpose_a"), self.flag("transpose_b")
        self.output(batch + (m, n))
        self.input(a + ((k, m) if swap_a else (m, k)))
        self.input(b + ((n, k) if swap_b else (k, n)))

    def slide(
        self, spatial: list[int], window: list[int]
    ) -> tuple[list[int], list[int]]:
        """Draws strides and padding; gives the input's and the output's spatial sizes."""
        count, draw, limit = len(window), self.draw, self.limit("spatial", 1)
        strides = self.per_axis("strides", count, lambda _: draw.integer(1, 3))
        dilations = [1] * count
        if self.op != "avg_pool":
            dilations = self.per_axis(
                "dilations", count, lambda _: self.choice([1, 1, 2, 3])
            )
        spans = [(taps - 1) * d + 1 for taps, d in zip(window, dilations)]
        padding = self.attr(
            "padding", ["valid", "explicit", "same_upper", "same_lower"]
        )
        begin, end = [0] * count, [0] * count
        if padding == "explicit":
            extra = 1 if self.op == "conv" else -1
            begin = self.per_axis(
                "pads_begin", count, lambda i: draw.integer(0, window[i] + extra)
            )
            end = self.per_axis(
                "pads_end", count, lambda i: draw.integer(0, window[i] + extra)
            )
        if padding.startswith("same"):
            totals = [
                max((n - 1) // s * s + span - n, 0)
                for n, s, span in zip(spatial, strides, spans)
            ]
            begin = [(total + (padding == "same_lower")) // 2 for total in totals]
            end = [total - b for total, b in zip(totals, begin)]
        else:  # Grow an axis that is too short for one window.
            needs = [span - b - e for span, b, e in zip(spans, begin, end)]
            spatial = [
                n if n >= need else limit.fit(n + need - 1)
                for n, need in zip(spatial, needs)
            ]
            require(all(n >= need for n, need in zip(spatial, needs)))
        for name, pads in (("pads_begin", begin), ("pads_end", end)):
            allowed = self.contract.attrs.get(name, [pads])
            require(pads in allowed or all(pad in allowed for pad in pads))
            self.attrs[name] = pads
        positions = ops.window_positions(tuple(spatial), tuple(window), self.attrs)
        if self.op != "conv":
            require(
                all(
                    ((p >= 0) & (p < n)).any(1).all()
                    for p, n in zip(positions, spatial)
                )
            )
        return spatial, [len(p) for p in positions]

    def conv(self) -> None:
        rank = self.rank(3, 5, leading=2)
        window = [
            self.limit("window", 1).fit(self.draw.integer(1, 5))
            for _ in range(rank - 2)
        ]
        taps = math.prod(window)
        n, c, o, *spatial = self.dims(
            [self.limit(name) for name in "nco"]
            + [self.limit("spatial", 1)] * (rank - 2),
            rank,
            lambda s: max(s[0] * max(s[1:3]) * math.prod(s[3:]), s[1] * s[2] * taps),
        )
        groups = self.attr("groups", [1, 1, 2, 3, max(c, 1)])
        c, o = (-(-size // groups) * groups for size in (c, o))
        require(self.limit("c").allows(c) and self.limit("o").allows(o))
        require("c" in self.contract.dims or self.limit().allows(c // groups))
        spatial, result = self.slide(spatial, window)
        gathered = max(n * c, 1) * math.prod(result) * taps
        require(
            gathered <= _MAX_WINDOW_ELEMENTS and gathered * o // groups <= _MAX_PRODUCTS
        )
        self.output([n, o, *result])
        self.input([n, c, *spatial])
        self.input([o, c // groups, *window])

    def pool(self) -> None:
        rank = self.rank(3, 5, leading=2)
        limit = self.limit("window", 1) if "window" in self.contract.dims else Limit()
        window = self.per_axis(
            "window", rank - 2, lambda _: limit.fit(self.draw.integer(1, 5))
        )
        limits = [self.limit("n"), self.limit("c")] + [self.limit("spatial", 1)] * (
            rank - 2
        )
        n, c, *spatial = self.dims(limits, rank)
        self.flag("ceil_mode")
        if self.op == "avg_pool":
            self.flag("count_include_pad")
        spatial, result = self.slide(spatial, window)
        require(max(n * c, 1) * math.prod(result + window) <= _MAX_WINDOW_ELEMENTS)
        self.output([n, c, *result])
        self.input([n, c, *spatial])

    def attention(self) -> None:
        self.ranks(4, 4)
        g = self.limit("g", 1).fit(self.draw.integer(1, 3))
        h = self.limit("h", 1).fit(g * self.draw.integer(1, 4))
        require(h % g == 0)
        b, m, n, d, e = self.dims(
            [self.limit(name, int(name == "n")) for name in "bmnde"],
            4,
            lambda s: s[0] * h * max(max(s[1:3]) * max(s[3:]), s[1] * s[2] // 8),
        )
        require(b * h * m * n * (d + e) <= _MAX_PRODUCTS)
        self.real("scale", [1.0, max(d, 1) ** -0.5, max(d, 1) ** -0.5, 0.125])
        self.flag("causal")
        self.output([b, h, m, e])
        for shape in ([b, h, m, d], [b, g, n, d], [b, g, n, e]):
            self.input(shape)

    def top_k(self) -> None:
        shape = self.shape(self.rank(1))
        least = int(not self.contract.empty)
        if "k" in self.contract.attrs:
            self.attr("k", [], lambda k: least <= k <= shape[-1])
        else:
            self.attrs["k"] = self.draw.integer(least, shape[-1])
        self.input(shape)
        for dtype in (self.dtype, "i64"):
            self.output([*shape[:-1], self.attrs["k"]], dtype)

    def transpose(self) -> None:
        shape = self.shape(self.rank())
        order = self.permutation(len(shape))
        self.attrs["perm"] = [
            a % len(shape) for a in self.per_axis("perm", len(shape), order.__getitem__)
        ]
        self.output([shape[axis] for axis in self.attrs["perm"]])
        self.input(shape)

    def concat(self) -> None:
        rank = self.rank(1)
        axis, count = self.axis(rank), self.draw.integer(1, 4)
        sizes = self.dims(
            [self.limit()] * (count + rank - 1),
            rank,
            lambda s: sum(s[:count]) * math.prod(s[count:]),
        )
        lengths, rest = sizes[:count], sizes[count:]
        self.output([*rest[:axis], sum(lengths), *rest[axis:]])
        for length in lengths:
            self.input([*rest[:axis], length, *rest[axis:]])

    def pad(self) -> None:
        shape = self.shape(self.rank())
        mode = self.attr("mode", ["constant", "reflect", "edge"])
        most = [
            (5 if len(shape) < 4 else 2) if n or mode == "constant" else 0
            for n in shape
        ]
        begin = self.per_axis(
            "pads_begin", len(shape), lambda i: self.draw.integer(0, most[i])
        )
        end = self.per_axis(
            "pads_end", len(shape), lambda i: self.draw.integer(0, most[i])
        )
        require(all(room or b + e == 0 for room, b, e in zip(most, begin, end)))
        self.output([sum(sizes) for sizes in zip(shape, begin, end)])
        self.input(shape)

    def slice(self) -> None:
        shape = self.shape(self.rank())
        step = self.per_axis(
            "step", len(shape), lambda _: self.choice([1, 1, 2, 3, -1, -2, -3])
        )
        bounds = []
        for n, s in zip(shape, step):
            pair = [self.draw.integer(-n - 2, n + 2) for _ in range(2)]
            # Else most slices of several axes would be empty.
            swap = not range(n)[pair[0] : pair[1] : s] and self.draw.integer(0, 7)
            bounds.append(pair[::-1] if swap else pair)
        begin = self.per_axis("begin", len(shape), lambda i: bounds[i][0])
        end = self.per_axis("end", len(shape), lambda i: bounds[i][1])
        self.output(
            [len(range(n)[b:e:s]) for n, b, e, s in zip(shape, begin, end, step)]
        )
        self.input(shape)

    def take(self) -> None:
        rank = self.rank(1)
        axis, extra = self.axis(rank), self.choice([1, 1, 0, 2])
        sizes = self.dims(
            [self.limit(least=int(i == axis)) for i in range(rank + extra)],
            max(rank, rank + extra - 1),
            lambda s: max(math.prod(s[:rank]), math.prod(s) // s[axis]),
        )
        shape, picks = sizes[:rank], sizes[rank:]
        self.output(shape[:axis] + picks + shape[axis + 1 :])
        self.input(shape)
        self.input(picks, "i64", (-shape[axis], shape[axis] - 1))

    def scatter_add(self) -> None:
        rank = self.rank(1)
        limits = [self.limit("n", 1), self.limit("m")] + [self.limit()] * (rank - 1)
        n, m, *rest = self.dims(limits, rank, lambda s: max(s[:2]) * math.prod(s[2:]))
        self.output([n, *rest])
        self.input([n, *rest])
        self.input([m], "i64", (0, n - 1))
        self.input([m, *rest])


SIGNATURES: dict[str, Callable[[_Signatures], None]] = {
    **dict.fromkeys([*ops.UNARY, "copy"], _Signatures.unary),
    **dict.fromkeys(ops.BINARY, _Signatures.binary),
    **dict.fromkeys(["where", "clip"], _Signatures.ternary),
    **dict.fromkeys(ops.REDUCTIONS, _Signatures.reduction),
    **dict.fromkeys(["argmax", "argmin"], _Signatures.arg_reduction),
    **dict.fromkeys(
        ["cumsum", "softmax", "log_softmax", "sort"], _Signatures.along_axis
    ),
    **dict.fromkeys(["layer_norm", "rms_norm"], _Signatures.normalization),
    **dict.fromkeys(["max_pool", "avg_pool"], _Signatures.pool),
    **{
        op: getattr(_Signatures, op)
        for op in [
            "cast",
            "matmul",
            "conv",
            "attention",
            "top_k",
            "transpose",
            "concat",
            "pad",
            "slice",
            "take",
            "scatter_add",
        ]
    },
}
