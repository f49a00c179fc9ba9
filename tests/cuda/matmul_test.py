"""The tensor-core matmul in the emulator, on the cases that test its indexing."""

import json
import unittest

from harness import IN_DEPTH, PLUGIN, CommandTest


class MatmulTest(CommandTest):
    def reaches(self, cases, *flags, large_time=0, **keys):
        """Returns how far each dtype got. All must pass."""
        run = ("run", "--backend", PLUGIN, "--op=matmul", "--seed=1", *flags)
        run += (
            f"--cases={cases * (5 if IN_DEPTH else 1)}",
            f"--large-time={large_time}",
        )
        kernels = self.kernels(0, *run, "--contract", json.dumps(keys))
        self.assertEqual({k["status"] for k in kernels.values()}, {"passed"})
        return {r["dtype"]: r for k in kernels.values() for r in k["reach"]}

    def test_batches_layouts_and_edge_values(self):
        reaches = self.reaches(100, "--max-elements=256")
        self.assertEqual(set(reaches), {"f16", "bf16", "f32"})

    def test_several_tiles_with_tails(self):
        dims = {"m": [65, 130], "n": [129, 190], "k": [33, 75]}
        for reach in self.reaches(12, rank=2, dims=dims).values():
            self.assertGreater(reach["longest_axis"], 128)

    def test_more_tiles_than_blocks(self):
        dims = {"m": 129, "n": 200, "k": 3}
        self.assertIn("bf16", self.reaches(3, "--dtype=bf16", rank=2, dims=dims))

    def test_offsets_past_32_bits(self):
        keys = {"dims": {"*": {"max": 9}}, "rank": [2, 3]}
        reach = self.reaches(5, "--dtype=f16", large_time=30, **keys)["f16"]
        self.assertGreater(reach["longest_span"], 2**32)


if __name__ == "__main__":
    unittest.main()
