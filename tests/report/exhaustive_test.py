"""--exhaustive gives a kernel each value once."""

import math
import unittest

from harness import PLUGIN, CommandTest

RUN = ("run", "--backend", PLUGIN, "--exhaustive")


class ExhaustiveTest(CommandTest):
    def swept(self, status, name, *flags):
        return self.kernels(status, *RUN, "--kernel", name, *flags)[name]

    def test_it_covers_each_dtype(self):
        self.assertEqual(
            self.swept(0, "halves")["exhaustive"],
            [
                {"dtype": dtype, "values": 65536, "wrong": 0, "ulps": 0}
                for dtype in ("f16", "bf16")
            ],
        )

    def test_it_keeps_to_the_contract(self):
        # All but the 2048 patterns whose exponent is all ones.
        self.assertEqual(self.swept(0, "picky")["exhaustive"][0]["values"], 63488)

    def test_it_goes_through_each_setting_of_the_attributes(self):
        # Two zeros, and of each sign 64 binades of 128 and their end.
        values = 2 + 2 * (64 * 128 + 1)
        self.assertEqual(self.swept(0, "leaks")["exhaustive"][0]["values"], 2 * values)

    def test_it_goes_on_past_a_finding_to_the_worst_error(self):
        for jobs in ("1", "2"):
            flags = ("--max-elements", "16", "--jobs", jobs, "--corpus", jobs)
            kernel = self.swept(1, "misses", *flags)
            self.assertEqual(
                kernel["exhaustive"],
                [
                    {
                        "dtype": "f16",
                        "values": 65536,
                        "wrong": 2,
                        "ulps": 9,
                        "input": 200.5,
                    }
                ],
            )
            self.assertEqual([f["elements"] for f in kernel["findings"]], [1])

    def test_shards_add_up_to_the_whole_of_f32(self):
        parts = [
            self.swept(0, "root", "--shard", f"{i}/2").get("exhaustive", [])
            for i in (1, 2)
        ]
        [whole] = parts[0] + parts[1]
        self.assertEqual(whole["values"], 2**22 + 1)
        root = math.sqrt(whole["input"]) * 2**23
        self.assertAlmostEqual(abs(root - round(root)), whole["ulps"], places=7)
        self.assertGreater(whole["ulps"], 0.499999)

    def test_what_it_cannot_do_is_said(self):
        said = self.call(2, *RUN, "--kernel", "tf32").stderr
        self.assertIn("--exhaustive is for elementwise ops of one input", said)
        self.assertIn("excludes", self.call(2, *RUN, "--cases", "5").stderr)


if __name__ == "__main__":
    unittest.main()
