"""Compiles and runs what `export --as cpp` prints."""

import os
import re
import subprocess
import unittest

import cases

FLAGS = ("-std=c++17", "-Wall", "-Wextra", "-Werror")

# Reads a matrix as a kernel would, with the strides that the case gave.
DUMP = r"""
#include <cstdio>
void Dump(const void* data, long size, long rows, long down, long across) {
  std::printf("@ %d ", int(reinterpret_cast<uintptr_t>(data) % 256));
  for (long i = 0; i < 2 * rows * size; ++i) {
    const long at = (i / size / 2 * down + i / size % 2 * across) * size;
    std::printf("%02x", static_cast<const unsigned char*>(data)[at + i % size]);
  }
  std::printf("\n");
}
"""


class CppTest(cases.ExportTest):
    language = "cpp"

    def run_program(self, text):
        self.write("program.cc", text.encode())
        compiler = [os.environ["CXX"], *FLAGS, "program.cc", "-o", "program"]
        for command in (compiler, ["./program"]):
            result = subprocess.run(
                command, cwd=self.directory, capture_output=True, check=False
            )
            self.assertEqual(result.returncode, 0, result.stderr[:3000].decode())
        return result.stdout.decode()

    def run_together(self, texts):
        """Returns each one's output. The time goes on the headers, so they share."""
        source = "\n".join(re.findall("#include <.*>", texts[0])) + DUMP
        calls = ""
        for i, text in enumerate(texts):
            body = text.removesuffix("}\n") + "return 0; }"
            source += f"namespace p{i} {{\n{body}\n}}\n"
            calls += f'p{i}::main(); std::printf("----\\n");'
        return self.run_program(f"{source}int main() {{{calls}}}").split("----\n")[:-1]

    def test_tensors_come_back_bit_for_bit(self):
        texts, wanted = [], []
        for dtype in cases.DTYPES:
            case, tensors = cases.every_form(dtype)
            size = len(tensors[0][2][0][1])
            kernel, dumps = "", []
            for name, layout, elements in tensors:
                down, across = layout.get("strides", (2, 1))
                rows = len(elements) // 2
                kernel += f"Dump({name}.data, {size}, {rows}, {down}, {across});"
                packed = b"".join(bits for _, bits in elements).hex()
                dumps.append(f"{layout.get('offset', 0) * size % 256} {packed}")
            kernel += "for (int i = 0; i < y.size; ++i) y[i] = expected_y[i];"
            texts.append(self.with_kernel(self.export(case), kernel + "y[0] = x0[1];"))
            wanted.append((dumps, int(tensors[0][2][0] != tensors[0][2][1])))
        outputs = self.run_together(texts)
        self.assertEqual(len(outputs), 17)
        for dtype, output, (dumps, wrong) in zip(cases.DTYPES, outputs, wanted):
            with self.subTest(dtype):
                self.assertTrue(re.findall("@ (.*)", output) == dumps)
                self.assertIn(f"y: {wrong} of 4486 elements differ", output)
                if dtype in cases.FLOATS:
                    self.assertRegex(output, r"y\[0, 0\] = .*, expected 0 \(1 ulp\)")

    def test_narrow_dtypes_have_a_kernels_bytes(self):
        rows = [
            ("f4e2m1", [0.5, -6, 1, 3], "f152"),
            ("i4", [-8, 7, -1, 0], "780f"),
            ("f8e4m3fnuz", [-240, "nan", 1, 2**-10], "ff804001"),
            ("f8e5m2fnuz", [57344, "nan", -1, 0], "7f80c000"),
            ("f8e8m0", [2.0**-127, "nan", 1, 2.0**127], "00ff7ffe"),
        ]
        texts = []
        for dtype, values, bits in rows:
            x = {"dtype": dtype, "shape": [4], "values": values}
            case = {"format": 1, "op": "cast", "attrs": {"to": "f32"}, "inputs": [x]}
            kernel = f"Dump(x.data, 1, {len(bits) // 4}, 2, 1);"
            texts.append(self.with_kernel(self.export(case), kernel))
        for (_, _, bits), output in zip(rows, self.run_together(texts), strict=True):
            self.assertIn(f"@ 0 {bits}\n", output)

    def test_hostile_program_runs_as_printed(self):
        self.assertEqual(
            self.run_program(self.export_hostile()).splitlines(),
            [
                "expected out_dlambda = [30]",
                "expected out_derrno = [20]",
                "expected out_dtensor = [70]",
                "expected out_ddy = [50]",
                "No kernel is called yet.",
            ],
        )

    def test_kernels_in_the_marked_place(self):
        mistaken = """
            for (int i = 0; i < 6; ++i) y.data[i] = -x.data[i];
            y.data[1] += 0x1p-22f, y.data[2] = 0, y.data[3] = NAN;
            x.data[0] = -1, y.data[-1] = 0;"""
        awkward = """
            static_assert(attr_NAN == INT64_MIN && attr_inf == -0.1);
            for (unsigned char c : attr_class) std::printf("%02x", c);"""
        pool = {"window": [2], "padding": "same_upper", "ceil_mode": True}
        pooling = cases.case_of("max_pool", [1, 2], shape=[1, 1, 2], attrs=pool)
        constants = """std::cout << padding << window[0] << pads_end[0] << ceil_mode;"""
        outputs = self.run_together(
            [
                self.with_kernel(self.export(cases.MISTAKEN), mistaken),
                self.with_kernel(self.export_hostile(), awkward),
                self.with_kernel(self.export(pooling), constants),
                self.with_kernel(self.export(cases.IN_PLACE), "y.data[3] = -x[1];"),
                self.with_kernel(self.export(cases.HUGE), "y[1] = -x[1];"),
                self.export(cases.INVALID),
            ]
        )
        self.assertRegex(outputs[0], "\n".join(cases.MISTAKES))
        self.assertIn(f"\n{cases.AWKWARD_TEXT.hex()}00", outputs[1])
        self.assertIn("same_upper211", outputs[2])
        self.assertRegex(outputs[3], r"1 of 2 .*\n  y\[0\] = 1, expected -1 ")
        self.assertRegex(outputs[4], r"^y = \[-1, -7, -1, ")
        self.assertIn("must refuse", outputs[5])

    def test_long_tensors_are_written_short(self):
        text = self.export(cases.HUGE)
        self.assertIn("Sparse<int8_t>(4194305, 0, {{1, 7}})", text)
        self.assertIn("no expected result: it is past the limit", text)
        self.assertIn("Unpack<", self.export(cases.every_form("f32")[0]))

    def test_bad_cases_are_errors(self):
        overlapping = cases.case_of("copy", [1, 2, 3, 4], shape=[2, 2])
        overlapping["inputs"][0]["strides"] = [1, 1]
        for case, cause in [
            (overlapping, "the strides of x overlap"),
            (cases.case_of("copy", [1, 2], outputs=[{"strides": [0]}]), "y overlap"),
            (cases.case_of("copy", [1], invalid="no"), "is a valid case"),
            (cases.case_of("coding", [1]), "unknown op 'coding'"),
        ]:
            result = self.call(2, "export", self.write("bad", case), "--as", "cpp")
            self.assertRegex(result.stderr, f"bad: .*{cause}")
            self.assertEqual(result.stdout, "")


if __name__ == "__main__":
    unittest.main()
