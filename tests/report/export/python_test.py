"""Runs what `export --as numpy` and `--as torch` print, if the library is there."""

import contextlib
import ctypes
import importlib.util
import io
import json
import math
import random
import re
import struct
import subprocess
import sys
import unittest
import warnings

import cases
from harness import IN_DEPTH, PLUGIN

LAYOUTS = ["strided", "reversed", "strided_output", "unaligned", "in_place"]
NOT_CALLED = "no kernel is called yet"


def needs(module):
    return unittest.skipUnless(importlib.util.find_spec(module), f"needs {module}")


def execute(text):
    """Returns a program's variables and output. One process imports only once."""
    variables = {}
    with contextlib.redirect_stdout(io.StringIO()) as out, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(compile(text.encode(), "program.py", "exec"), variables)  # noqa: S102
    return variables, out.getvalue()


class LibraryTests:
    """What holds for both libraries."""

    # Ops that it has no call for, and those whose call it may refuse.
    may_lack = frozenset()

    def stored(self, dtype, size, value, bits):
        return bits

    def strides(self, layout):
        return layout.get("strides", (2, 1))

    def test_tensors_come_back_bit_for_bit(self):
        for dtype in cases.DTYPES:
            case, tensors = cases.every_form(dtype)
            variables, _ = execute(self.with_kernel(self.export(case), "pass"))
            for name, layout, elements in tensors[:4] + tensors[5:]:
                with self.subTest(dtype=dtype, name=name):
                    address, size = self.address_and_size(variables[name])
                    self.assertEqual(
                        address % 256, layout.get("offset", 0) * size % 256
                    )
                    down, across = self.strides(layout)
                    for i, element in enumerate(elements):
                        at = address + (i // 2 * down + i % 2 * across) * size
                        wanted = self.stored(dtype, size, *element)
                        self.assertEqual(ctypes.string_at(at, size), wanted, element)

    def test_hostile_program_runs_as_printed(self):
        text = self.export_hostile()
        program = self.directory / self.write("program.py", text.encode())
        output = subprocess.check_output([sys.executable, program], text=True)
        self.assertRegex(output, rf"expected out_ddy = \[50.0\]\n.*{NOT_CALLED}")
        variables, _ = execute(text)
        attribute = variables["attr_class"].encode(errors="surrogateescape")
        self.assertEqual(attribute, cases.AWKWARD_TEXT)
        self.assertEqual(variables["attr_NAN"], -(2**63))
        self.assertEqual(variables["in_dy"].tolist(), [7])

    def test_mistakes_are_shown(self):
        address = "ctypes.c_int.from_address(" + self.address_of_y + " - 4)"
        kernel = "y[...] = -x; y[0, 1] += 2**-22; y[1, 0] = 0; y[1, 1] = nan; "
        kernel += f"x[0, 0] = -1; import ctypes; {address}.value = 0"
        _, output = execute(self.with_kernel(self.export(cases.MISTAKEN), kernel))
        self.assertRegex(output, "\n".join(cases.MISTAKES))

    def test_in_place(self):
        variables, output = execute(self.export(cases.IN_PLACE))
        self.assertEqual(variables["x"].tolist(), [-1, -2])
        self.assertIn("y: 0 of 2 elements differ\n", output)

    def test_huge_case_has_its_inputs(self):
        self.assertRegex(execute(self.export(cases.HUGE))[1], r"^y = \[0, -7, 0, ")

    def test_invalid_case_says_so(self):
        variables, output = execute(self.export(cases.INVALID))
        self.assertEqual(variables["axis"], 1)
        self.assertIn("must refuse", output)

    def test_refusal_leaves_the_expected_result(self):
        text = self.export(cases.case_of("negative", [1]))
        _, output = execute(self.with_kernel(text, "x.reshape(7)"))
        self.assertRegex(output, r"^expected y = \[-1.0\]\nNo result: \w+Error")

    def test_library_is_not_called_for_another_meaning(self):
        widened = cases.case_of("exp", [1], dtype="f16", outputs=[{"dtype": "f32"}])
        mixed = cases.case_of("add", [1], [1])
        mixed["inputs"][1]["dtype"] = "f16"
        for case in (cases.case_of("tanh", [1]), widened, mixed):
            self.assertIn(NOT_CALLED, execute(self.export(case, "--define", PLUGIN))[1])

    def agrees(self, case):
        """Returns whether the library gave a result, which must be the expected."""
        text = self.export(case)
        variables, output = execute(text)
        if "No result" in output:
            self.assertNotRegex(output, "NameError|TypeError|AttributeError")
            return False
        names = re.findall(r"^(\w+): \d+ of ", output, re.MULTILINE)
        self.assertTrue(names, output)
        for name in names:
            got, wanted = (variables[n].flatten() for n in (name, "expected_" + name))
            for a, b in zip(got.tolist(), wanted.tolist()):
                if isinstance(b, int):
                    self.assertEqual(a, b, text)
                elif math.isfinite(b):
                    self.assertAlmostEqual(a, b, msg=text, delta=1e-9 * (1 + abs(b)))
                elif ".vjp" not in case["op"]:  # A gradient there is unjudged.
                    self.assertEqual(repr(a), repr(b), text)
        return True

    def test_library_calls_mean_what_the_ops_do(self):
        rng = random.Random(1)
        silent = set()
        called = set()
        ops = json.loads(self.call(0, "ops", "--json").stdout)
        stems = [op["name"] for op in ops if "." not in op["name"]]
        chosen = set(stems if IN_DEPTH else stems[::8])
        for op in ops:
            name = op["name"]
            stem = name.partition(".")[0]
            if stem not in chosen:
                continue
            if name != stem and not (self.has_gradients and stem in called):
                continue
            widest = ("f64", "i64", "bool", "c128", "f32", "i8")
            dtype = next(d for d in widest if d in op["dtypes"])
            contract = {"dtypes": [dtype], "layouts": LAYOUTS, "empty": False}
            if name.startswith("cast"):
                contract["attrs"] = {"to": ["f32"]}
            results = 0
            drawn = self.sample(name, 60, contract)
            # These have a call only for some of their attributes.
            tries = 60 if stem in ("cumsum", "cumprod", "pad", "slice") else 6
            tries = (
                60 if op["family"] in ("convolution", "pool", "reduction") else tries
            )
            if all(NOT_CALLED in self.export(case) for case in drawn[:tries]):
                continue
            called.add(name)
            for case in drawn:
                for x in case["inputs"]:
                    # Ordinary values have no ties, kinks or overflows.
                    if x["dtype"] in cases.FLOATS:
                        x["values"] = [rng.uniform(-2, 2) for _ in x["values"]]
                if all(len(x["values"]) < 3 for x in case["inputs"]):
                    continue
                with self.subTest(name):
                    results += self.agrees(case)
                if results == 3:
                    break
            if results == 0:
                silent.add(name)
        self.assertEqual(silent - self.may_lack, set())
        self.assertTrue(called)
        if IN_DEPTH:
            self.assertEqual(len(called & chosen), self.ops_called)


@needs("numpy")
class NumpyTest(LibraryTests, cases.ExportTest):
    language = "numpy"
    address_of_y = "y.ctypes.data"
    has_gradients = False
    ops_called = 91

    def address_and_size(self, t):
        return t.ctypes.data, t.itemsize

    def stored(self, dtype, size, value, bits):
        if size == len(bits):
            return bits
        # Without ml_dtypes, float32 stands in.
        return b"\xff" * 4 if value is None else struct.pack("<f", float(value))


@needs("torch")
class TorchTest(LibraryTests, cases.ExportTest):
    language = "torch"
    address_of_y = "y.data_ptr()"
    has_gradients = True
    ops_called = 125
    may_lack = frozenset({"floor_divide.vjp", "floor_divide.vjp.vjp"})

    def address_and_size(self, t):
        return t.data_ptr(), t.element_size()

    def strides(self, layout):
        return map(abs, super().strides(layout))


class TorchTextTest(cases.ExportTest):
    language = "torch"

    def test_programs_compile(self):
        text = self.export(cases.every_form("c64")[0])
        self.assertIn("torch has no negative strides. The case has [-1, 43].", text)
        texts = [text, self.export_hostile(), self.export(cases.INVALID)]
        texts += [self.export(cases.MISTAKEN), self.export(cases.HUGE)]
        for op in ("conv", "top_k", "where.vjp", "concat.vjp.vjp"):
            texts.append(self.export(self.sample(op, 1, {"dtypes": ["f32"]})[0]))
            self.assertNotIn(NOT_CALLED, texts[-1])
        for text in texts:
            compile(text.encode(), "program.py", "exec")


if __name__ == "__main__":
    unittest.main()
