"""A finding says which single changes make it pass."""

import unittest

from harness import PLUGIN, REPLAY, CommandTest

RUN = ("run", "--backend", PLUGIN, "--seed", "1")


class ExplainTest(CommandTest):
    def finding(self, name):
        return self.kernels(1, *RUN, "--kernel", name)[name]["findings"][0]

    def test_each_cause_is_named(self):
        for name, cause in [
            ("tf32", "if `multiply` is tf32"),
            ("bf16", "if it accumulates in bf16"),
            ("loose", "with 8 ulps"),
        ]:
            with self.subTest(name):
                self.assertIn(cause, self.finding(name)["passes"])

    def test_no_other_cause_is_named_for_a_plain_fault(self):
        for name, cause in [
            ("flushes", "if subnormals are flushed"),
            ("dense", "with a dense input"),
            ("tail", "at n = 1024 but not 1025"),
        ]:
            with self.subTest(name):
                self.assertEqual(self.finding(name)["passes"], [cause])

    def test_a_replay_says_only_what_it_has_confirmed(self):
        text = self.call(1, *REPLAY, self.finding("tail")["file"]).stdout
        self.assertIn("\n  passes at n = 1024 but not 1025\n", text)
        text = self.call(1, *REPLAY, self.finding("flushes")["file"]).stdout
        self.assertNotIn("passes", text)

    def test_a_kernel_that_passes_gives_its_worst_error(self):
        run = (*RUN, "--kernel", "root", "--cases", "100")
        [worst] = self.kernels(0, *run)["root"]["worst_errors"]
        # A correctly rounded root, against a bound of 3 ulps.
        self.assertAlmostEqual(worst["ulps"], 0.5, delta=0.01)
        self.assertAlmostEqual(worst["share"], worst["ulps"] / 3, places=5)
        self.assertIn("worst f32 error 0.5 ulp\n", self.call(0, *run).stdout)

    def test_a_kernel_that_passes_says_what_would_have_been_caught(self):
        run = (*RUN, "--kernel", "root", "--cases", "100")
        [sensitivity] = self.kernels(0, *run)["root"]["sensitivity"]
        # 3.5 ulps at the top of a binade, and at its bottom.
        for size in ("overall", "at_largest"):
            self.assertGreater(sensitivity[size], 3 * 2**-24)
            self.assertLess(sensitivity[size], 4 * 2**-23)
        self.assertRegex(
            self.call(0, *run).stdout, r"caught a relative error of: f32 [12]\S*e-07"
        )


if __name__ == "__main__":
    unittest.main()
