"""The cases that each language is tried on, and their bits, worked out apart."""

import itertools
import json
import math
import os
import random
import struct

from harness import PLUGIN, CommandTest

CODES = {"bool": "?", "i8": "b", "i16": "h", "i32": "i", "i64": "q"}
CODES |= {"u8": "B", "u16": "H", "u32": "I", "u64": "Q"}
# The bits of the exponent and of the fraction.
FLOATS = {"f8e4m3fn": (4, 3), "f8e5m2": (5, 2), "f16": (5, 10), "bf16": (8, 7)}
FLOATS |= {"f32": (8, 23), "f64": (11, 52)}
PARTS = {"c64": "f32", "c128": "f64"}
DTYPES = [*CODES, *FLOATS, *PARTS]


def float_of(dtype, bits):
    """Returns a value as a case file has it, and its bytes. NaN has no payload."""
    e, f = FLOATS[dtype]
    sign, digits = divmod(bits, 1 << e + f)
    exponent, fraction = divmod(digits, 1 << f)
    top = (1 << e) - 1
    if exponent == top and (dtype != "f8e4m3fn" or digits == 0x7F):
        value = "-" * sign + ("nan" if fraction else "inf")
        if fraction and dtype != "f8e4m3fn":
            bits += (1 << f - 1) - fraction
    else:
        whole = fraction + (1 << f if exponent else 0)
        value = (1 - 2 * sign) * math.ldexp(whole, max(exponent, 1) - top // 2 - f)
    return value, bits.to_bytes((1 + e + f) // 8, "little")


def elements(dtype, count, rng):
    """Returns (value, bytes) pairs: the edge values, and then any."""
    if dtype in PARTS:
        real = elements(PARTS[dtype], count, rng)
        imaginary = real[1:] + real[:1]
        return [([a, b], p + q) for (a, p), (b, q) in zip(real, imaginary)]
    if dtype == "bool":
        bits = [rng.getrandbits(1) for _ in range(count)]
        return [(bool(bit), bytes([bit])) for bit in bits]
    if dtype in CODES:
        size = struct.calcsize(CODES[dtype])
        sign = 1 << 8 * size - 1
        edges = [0, sign - 1, sign, 2 * sign - 1]
        bits = edges + [rng.getrandbits(8 * size) for _ in range(count - 4)]
        packed = [b.to_bytes(size, "little") for b in bits]
        return [(struct.unpack("<" + CODES[dtype], p)[0], p) for p in packed]
    e, f = FLOATS[dtype]
    sign = 1 << e + f
    edges = [0, 1, (1 << f) - 1, sign - (1 << f) - 1, sign - (1 << f), sign - 1]
    # In f32, its shortest digits give another float if read through a double.
    edges.append(0x15AE43FD % sign)
    bits = edges + [sign + edge for edge in edges]
    bits += [rng.getrandbits(1 + e + f) for _ in range(count - len(bits))]
    return [float_of(dtype, b) for b in bits]


def every_form(dtype):
    """Returns a case with each way to write values and to lay them out, and the
    (name, layout, elements) of its tensors."""
    rng = random.Random(dtype)
    edges = elements(dtype, 80, rng)
    inputs = [
        ({"strides": [-1, 43], "offset": 3}, edges),
        ({"strides": [5, -2]}, edges[:16] + edges[5:6] * 184),
        ({"offset": 257}, elements(dtype, 4200, rng)),
        ({"strides": [0, 3]}, edges[4:6] * 3),
        ({}, []),
    ]
    tensors = [(f"x{i}", *entry) for i, entry in enumerate(inputs)]
    joined = [element for _, part in inputs for element in part]
    output = {"strides": [3, 1], "offset": 1}
    case = {"format": 1, "op": "concat", "attrs": {"axis": 0}, "outputs": [output]}
    case["inputs"] = [
        {"dtype": dtype, "shape": [len(part) // 2, 2], **layout}
        | {"values": [value for value, _ in part]}
        for layout, part in inputs
    ]
    # No element of the output has been given a value.
    blank = [(None, b"\xff" * len(joined[0][1]))] * len(joined)
    return case, [*tensors, ("expected_y", {}, joined), ("y", output, blank)]


def case_of(op, *values, dtype="f32", shape=None, **keys):
    """Returns a case with an input for each list of values."""
    inputs = [{"dtype": dtype, "shape": shape or [len(v)], "values": v} for v in values]
    return {"format": 1, "op": op, "inputs": inputs, **keys}


# The tests' kernel for this gets y[0, 1] wrong by 2 ulps, y[1, 0] by its sign and
# y[1, 1] by a NaN. It also changes a byte of x, and 4 bytes before y.
MISTAKEN = case_of("negative", [1, -1, 0, 2, "nan", "inf"], shape=[3, 2])
MISTAKEN["found"] = {"property": "memory"}
MISTAKES = [
    "y: 3 of 6 elements differ, which need not be a fault",
    r"  y\[1, 1\] = nan, expected -2(.0)?",
    r"  y\[0, 1\] = 1.0000002\d+, expected 1(.0)? \(2 ulp\)",
    r"  y\[1, 0\] = 0(.0)?, expected -0(.0)? \(0 ulp\)",
    "x: 1 bytes changed that must not",
    "y: 4 bytes changed that must not",
]

IN_PLACE = case_of("negative", [1, 2], in_place=True)
IN_PLACE["inputs"][0]["strides"] = [3]
INVALID = case_of("softmax", [0], attrs={"axis": 1}, invalid="there is no axis 1")
HUGE = case_of("negative")
HUGE["inputs"] = [{"dtype": "i8", "shape": [2**22 + 1], "fill": 0, "at": [[1, 7]]}]

# What follows each of these would not compile, if it were taken for code.
BREAKS = ["\n", "\r", "\r\n", "\f", "\v", "\0", "\x85", "\u2028", "\u2029", "*/", '"""']
BREAKS += [
    "\u202e",
    "\u2066",
    "\ufeff",
    "\x1b",
    "\\\n",
    "\\ \n",
    "??/\n",
    "\\" * 90 + " ",
]
HOSTILE = "coding: utf-16 größe 核" + "".join(f"{b}) ( 1 @" for b in BREAKS) + "\\"
HOSTILE_NAME = os.fsdecode(b"coding=rot13\n) \xff\xc0\x8a\xed\xa0\x80\xe2\x80.json\\")
AWKWARD_TEXT = b'"""\n\r\\??/*/\x001\xff\xc3\xa9\\'


class ExportTest(CommandTest):
    language = None

    def export(self, case, *flags, name="case.json"):
        file = self.write(name, case)
        return self.call(0, "export", file, "--as", self.language, *flags).stdout

    def export_hostile(self):
        """Returns the program of an op with awkward names, and with hostile text."""
        keys = ("backend", "kernel", "property", "message")
        found = dict.fromkeys(keys, HOSTILE)
        values = [[2], [3], [5], [7], [10]]
        case = case_of("coding.vjp", *values, found=found, known=HOSTILE)
        text = self.export(case, "--define", PLUGIN, name=HOSTILE_NAME)
        self.assertEqual(text.count("größe 核"), 5)
        self.assertEqual({c for c in text if not c.isprintable()}, {"\n"})
        self.assertNotRegex(text, r"(\\|\?\?/) *\n")
        return text

    def with_kernel(self, text, kernel):
        """Does as the program says: puts kernel in place of the marked line."""
        lines = text.split("\n")
        (mark,) = (i for i, line in enumerate(lines) if "YOUR KERNEL" in line)
        rest = itertools.count(mark)
        at = next(i for i in rest if not lines[i].lstrip().startswith(("#", "//")))
        lines[at] = lines[at].removesuffix(lines[at].lstrip()) + kernel
        return "\n".join(lines)

    def sample(self, op, count, contract):
        flags = ("--cases", str(count), "--seed", "1", "--max-elements", "200")
        contract = ("--contract", json.dumps(contract))
        lines = self.call(0, "sample", "--op", op, *flags, *contract).stdout
        return [json.loads(line) for line in lines.splitlines()]
