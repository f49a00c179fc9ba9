"""--shard."""

import os
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness import RUN, CommandTest

RIGHT = ("run", "--backend", os.environ["NEEDLES"], "--kernel=fixed.*", "--seed=1")


class Shards(CommandTest):
    def totals(self, *flags):
        kernels = self.kernels(0, *RIGHT, "--cases=50", "--max-elements=256", *flags)
        keys = ("cases", "elements")
        return Counter({(name, k): kernels[name][k] for name in kernels for k in keys})

    def test_they_add_up_to_the_whole_run(self):
        whole = self.totals()
        for count, first in ((1, 1), (2, 0), (3, 1), (12, 1)):
            numbers = range(first, first + count)
            parts = [self.totals(f"--shard={i}/{count}") for i in numbers]
            self.assertEqual(sum(parts, Counter()), whole)

    def test_many_at_once_save_a_fault_once(self):
        def shard(i):
            self.call(1, *RUN, "--kernel=aborts", f"--shard={i}/8")

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(shard, range(8)))
        saved = list(self.directory.glob("tensorcheck-corpus/aborts/*"))
        self.assertEqual(len(saved), 1)

    def test_bad_ones_are_refused(self):
        for text in ("3/2", "1", "1/0", "-1/2", "a/b", "1/2/3"):
            self.assertIn("expected I/N", self.call(2, *RUN, f"--shard={text}").stderr)


if __name__ == "__main__":
    unittest.main()
