"""Large cases: how far a run climbs, and what becomes of a large finding."""

import importlib.util
import math
import os
import subprocess
import sys
import unittest

from harness import RUN, needs_libfuzzer
from one_kernel import CORPUS, OneKernelTest, contract

# So long that no rung is left out on a slow machine.
AMPLE = "--large-time=600"


class SizesTest(OneKernelTest):
    def climb(self, status, *flags, **variables):
        return self.entry(status, "run", "--seed=1", "--cases=20", *flags, **variables)

    def test_a_pass_says_how_far_it_got(self):
        entry = self.climb(
            0, AMPLE, "--html=page.html", CONTRACT=contract(max_elements=200000)
        )
        (reach,) = entry["reach"]
        self.assertEqual((entry["cases"], reach["left_out"]), (20, 0))
        self.assertTrue(150000 < reach["largest_tensor"] <= 200000)
        self.assertIn(f"up to {reach['up_to']}; ", self.output.stdout)
        self.assertIn(reach["up_to"], (self.directory / "page.html").read_text())

    def test_no_time_is_no_climb(self):
        for flags, time in (((), "0"), (("--large-time=0",), "600")):
            entry = self.climb(0, *flags, TENSORCHECK_LARGE_TIME=time)
            self.assertEqual(entry["reach"][0]["large_cases"], 0)
        error = self.call(2, *RUN, TENSORCHECK_LARGE_TIME="1m").stderr
        self.assertIn("must be a number of seconds", error)

    def test_a_large_finding_is_a_small_file_that_stands_alone(self):
        kernel = {"KERNEL": "from_a_size", "SIZE": "1200000"}
        (finding,) = self.climb(1, AMPLE, "--html=page.html", **kernel)["findings"]
        self.assertTrue(1200000 <= finding["elements"] < 2 * 1200000)
        (file,) = self.files()
        self.assertLess(file.stat().st_size, 2000)
        self.assertEqual(self.replay(1, **kernel)["status"], "failed")
        self.assertEqual(self.replay(0)["status"], "passed")
        self.assertLess((self.directory / "page.html").stat().st_size, 300000)
        program = self.call(0, "export", file, "--as=numpy").stdout
        self.assertLess(len(program), 10000)
        if importlib.util.find_spec("numpy") is None:
            self.skipTest("there is no NumPy to run the exported program")
        subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)

    @needs_libfuzzer
    def test_a_campaign_climbs_too(self):
        entry = self.entry(0, "fuzz", "--time=2", "--seed=1", "--jobs=1", AMPLE)
        self.assertGreater(entry["reach"][0]["large_cases"], 0)

    def test_a_slow_kernel_is_not_a_hang(self):
        entry = self.climb(0, "--large-time=1", "--timeout=0.3", KERNEL="interpreted")
        self.assertGreater(entry["reach"][0]["left_out"], 0)

    def test_a_hang_that_needs_a_large_case_is_one(self):
        only = contract(rank=[1, 1], dims={"0": {"in": [1000, 1 << 17, 1100000]}})
        entry = self.climb(
            1, AMPLE, "--timeout=0.05", KERNEL="hangs_if_large", CONTRACT=only
        )
        self.assertEqual([f["property"] for f in entry["findings"]], ["hang"])

    def test_a_contract_of_large_shapes_alone_is_checked(self):
        only = contract(rank=[2, 2], dims={"*": {"in": [1100]}})
        entry = self.climb(0, "--large-time=0", CONTRACT=only)
        self.assertEqual((entry["cases"], entry["elements"]), (1, 1100 * 1100))
        self.climb(1, "--large-time=0", CONTRACT=only, KERNEL="from_three")

    def test_memory_that_is_lacking_is_told_and_is_no_finding(self):
        if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 60e9:
            self.skipTest("this machine may have the memory")
        vast = contract(rank=[2, 2], dims={"*": {"in": [1 << 17]}})
        entry = self.climb(2, CONTRACT=vast)
        self.assertEqual(entry["findings"], [])
        self.assertRegex(entry["reason"], r"\d GB")

    def test_values_that_repeat(self):
        tensor = {"dtype": "f32", "shape": [2, 4], "repeat": [1, -2, 3]}
        case = {"format": 3, "op": "negative", "inputs": [tensor]}
        self.assertRegex(
            self.call(0, "eval", self.write("case.json", case))
            .stdout.replace(" ", "")
            .replace(".0", ""),
            r"\[-1,2,-3,-1,2,-3,-1,2\]",
        )
        for wrong, cause in (
            ({"format": 2}, "needs format 3"),
            ({"inputs": [tensor | {"repeat": []}]}, "from 1 to 8"),
            ({"inputs": [tensor | {"fill": 0}]}, "'fill'"),
        ):
            self.assertIn(
                cause,
                self.call(2, "eval", self.write("case.json", case | wrong)).stderr,
            )

    def test_offsets_of_32_bits_are_found_in_little_memory(self):
        zoo = ("run", "--backend", os.environ["LARGE_ZOO"], "--seed=1", "--cases=20")
        entries = self.kernels(
            1, *zoo, AMPLE, "--max-elements=10000", "--kernel=*.copy_row_offset"
        )
        self.assertEqual(entries["fixed.copy_row_offset"]["status"], "passed")
        self.assertGreater(
            entries["fixed.copy_row_offset"]["reach"][0]["longest_span"], 2**32
        )
        (file,) = (self.directory / CORPUS).glob("bug.*/*.json")
        (x,) = self.read(file)["inputs"]
        self.assertEqual(math.prod(x["shape"]), 2)
        self.assertGreaterEqual(x["strides"][0], 2**31)


if __name__ == "__main__":
    unittest.main()
