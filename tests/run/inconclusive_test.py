"""A pass must be earned."""

import json
import unittest
from xml.etree import ElementTree

from harness import needs_libfuzzer
from one_kernel import OneKernelTest, contract

TWO_DTYPES = json.dumps({"dtypes": ["f32", "f16"]})


class InconclusiveTest(OneKernelTest):
    def assert_inconclusive(self, cause, **kernel):
        entry = self.check(2, "--junit=junit.xml", "--html=page.html", **kernel)
        self.assertEqual(entry["status"], "inconclusive")
        self.assertRegex(entry["reason"], cause)
        self.assertRegex(self.output.stderr, cause)
        self.assertIn("0 skipped, 1 inconclusive", self.output.stdout)
        self.assertRegex(self.read("report.json")["errors"][0], cause)
        error = ElementTree.parse(self.directory / "junit.xml").find(".//error")
        self.assertEqual(error.get("type"), "inconclusive")
        self.assertRegex(error.get("message"), cause)
        self.assertIn(">inconclusive</td>", (self.directory / "page.html").read_text())

    def test_an_unknown_op(self):
        self.assert_inconclusive("the nearest is 'negative'", OP="negativ")
        self.check(2, "--dtype=f32", OP="negativ")
        self.assertIn("inconclusive mine", self.output.stdout)

    def test_every_case_declined(self):
        self.assert_inconclusive(r"300 of 300 cases \(it needs", KERNEL="takes_none")

    def test_a_declared_dtype_declined(self):
        self.assert_inconclusive("f16: it declined 300 of 300", CONTRACT=TWO_DTYPES)

    def test_most_cases_declined(self):
        self.assert_inconclusive("f32: it declined", KERNEL="takes_easy")

    @needs_libfuzzer
    def test_a_campaign_does_not_hide_declines_by_avoiding_them(self):
        entry = self.entry(2, "fuzz", "--time=1", "--seed=1", KERNEL="takes_easy")
        self.assertIn("of 58 cases", entry["reason"])

    def test_being_unavailable_for_hard_cases_is_declining_them(self):
        self.assert_inconclusive("it declined", KERNEL="takes_easy", THEN="unavailable")

    def test_most_elements_unjudged(self):
        overflowing = contract(
            rank=[1, 1],
            attrs={"axes": [[0]], "keepdims": [False]},
            dims={"*": {"min": 4}},
            tensors={"x": {"range": [2e38, 3e38]}},
        )
        self.assert_inconclusive(
            "could not be judged", KERNEL="zeros", OP="sum", CONTRACT=overflowing
        )

    def test_bounds_that_would_pass_zeros(self):
        self.assert_inconclusive(
            "so loose that zeros would have passed",
            KERNEL="zeros",
            OP="sin",
            CONTRACT=contract(ulps=1e9, values="finite"),
        )

    @needs_libfuzzer
    def test_a_kernel_that_a_campaign_never_reached(self):
        self.entry(2, "fuzz", "--time=0.1", "--jobs=1", COPIES="200")
        missed = [k for k in self.read("report.json")["kernels"] if k["cases"] == 0]
        self.assertTrue(missed)
        for kernel in missed:
            self.assertEqual(kernel["status"], "inconclusive")
            self.assertIn("no time", kernel["reason"])


class FewCasesTest(OneKernelTest):
    def test_a_right_kernel_passes_even_if_its_one_case_is_empty(self):
        counts = {self.check(0, seed=seed, cases=1)["cases"] for seed in range(30)}
        self.assertGreater(max(counts), 1)


class SkippedTest(OneKernelTest):
    def test_a_kernel_that_cannot_run_here(self):
        entry = self.check(2, "--junit=junit.xml", KERNEL="unavailable")
        self.assertEqual(entry["status"], "skipped")
        self.assertIn("it needs AVX-1024", entry["reason"])
        self.assertEqual(self.read("report.json")["errors"], ["no case was checked"])
        skipped = ElementTree.parse(self.directory / "junit.xml").find(".//skipped")
        self.assertIn("it needs AVX-1024", skipped.get("message"))

    def test_a_dtype_that_cannot_run_here(self):
        entry = self.check(0, CONTRACT=TWO_DTYPES, THEN="unavailable")
        self.assertEqual(entry["status"], "passed")
        self.assertRegex(entry["warnings"][0], "skipped: f16.*it needs AVX-1024")


class RedrawnTest(OneKernelTest):
    def test_cases_that_were_drawn_again_are_counted(self):
        self.assertEqual(self.check(0)["redrawn"], 0)
        # Most values are outside the domain of this gradient.
        entry = self.check(2, cases=100, KERNEL="takes_none", OP="acos.vjp")
        self.assertGreater(entry["redrawn"], 0)
        self.assertIn(f"{entry['redrawn']} drawn again", self.output.stdout)


if __name__ == "__main__":
    unittest.main()
