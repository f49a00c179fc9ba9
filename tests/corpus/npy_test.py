"""Case files whose tensors NumPy wrote, and `shrink`."""

import io
import itertools
import json
import unittest

import numpy as np
from harness import PLUGIN, CommandTest, negative

SHRINK = ("shrink", "--backend", PLUGIN)
DTYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16"


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version=version)
    return stream.getvalue()


class Npy(CommandTest):
    def case(self, content, op="copy", **keys):
        self.write("data/x.npy", content)
        inputs = [{"npy": "x.npy", **keys}]
        return self.write("data/case.json", {"format": 1, "op": op, "inputs": inputs})

    def copied(self, content, **keys):
        result = self.call(0, "eval", self.case(content, **keys))
        return json.loads(result.stdout)["outputs"][0]

    def test_every_dtype_version_and_order(self):
        numbers = np.arange(24).reshape(2, 3, 4) * 5 % 23
        versions = itertools.cycle([(1, 0), (2, 0), (3, 0)])
        for code, end, order in itertools.product(DTYPES.split(), "<>", "CF"):
            with self.subTest(code=code, end=end, order=order):
                values = numbers * (1 + 2j if code[0] == "c" else 1)
                array = values.astype(end + code, order=order)
                tensor = self.copied(npy(array, next(versions)))
                read = [complex(*v) if code[0] == "c" else v for v in tensor["values"]]
                self.assertEqual(tensor["shape"], [2, 3, 4])
                self.assertEqual(read, array.ravel().tolist())

    def test_scalars_and_empty_arrays(self):
        self.assertEqual(self.copied(npy(np.array(2.5)))["values"], [2.5])
        self.assertEqual(self.copied(npy(np.zeros((0, 3))))["shape"], [0, 3])

    def test_bits_stand_for_a_dtype_that_numpy_lacks(self):
        bits = np.array([0x3FC0, 0xC000], "<u2")
        for array in (bits, bits.view("V2")):
            self.assertEqual(self.copied(npy(array), dtype="bf16")["values"], [1.5, -2])

    def test_bad_files_are_refused_with_their_cause(self):
        good = npy(np.zeros(3, "f4"))
        archive = io.BytesIO()
        np.savez(archive, x=[1])
        for cause, content, keys in (
            ("truncated", good[:-1], {}),
            ("too long", good + b"\0", {}),
            ("not a .npy", b"1, 2, 3", {}),
            ("zip archive", archive.getvalue(), {}),
            ("Python objects", npy(np.array([None])), {}),
            ("structured", npy(np.zeros(1, "f4,f4")), {}),
            (
                "past the limit",
                good.replace(b"(3,), }" + b" " * 9, b"(9999999999,), }"),
                {},
            ),
            ("dtype is given as f64", good, {"dtype": "f64"}),
            ("not [4]", good, {"shape": [4]}),
        ):
            with self.subTest(cause):
                error = self.call(2, "eval", self.case(content, **keys)).stderr
                self.assertIn(cause, error)
                self.assertIn("x.npy", error)


class Shrink(CommandTest):
    def test_a_million_elements_shrink_to_one(self):
        x = np.random.default_rng(1).normal(size=(1000, 1000)).astype("f4")
        x[731, 412] = np.nan
        self.write("x.npy", npy(x))
        case = {"format": 1, "op": "negative", "inputs": [{"npy": "x.npy"}]}
        self.write("big.json", case)
        flags = ("--kernel=loses_nan", "--json=report.json", "big.json")
        self.call(1, *SHRINK, *flags, TEST_ANY_SIZE="1")
        [finding] = self.read("report.json")["kernels"][0]["findings"]
        self.assertEqual(self.read(finding["file"])["inputs"][0]["values"], ["nan"])
        self.assertEqual(self.read("big.json"), case)

    def test_a_case_that_passes_is_said_to(self):
        result = self.call(
            0, *SHRINK, "--kernel=right", self.write("a.json", negative(1))
        )
        self.assertIn("nothing to shrink", result.stderr)


if __name__ == "__main__":
    unittest.main()
