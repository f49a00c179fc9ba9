"""Faults that are planted in OpenCL kernels are found, shrunk and replayed."""

import csv
import math
import os
import unittest
from pathlib import Path

import on_pocl
from harness import IN_DEPTH, PLUGIN, CommandTest

ZOO = Path(__file__).resolve().parents[2] / "bench/opencl_zoo"
with open(ZOO / "bugs.tsv", newline="") as table:
    BUGS = {row["name"]: row for row in csv.DictReader(table, delimiter="\t")}
BACKEND = f"--backend={PLUGIN}"
SMALL = ("--cases=100", "--max-elements=4096", "--large-time=0")


class ZooTest(CommandTest):
    def assert_shows(self, name, kernel):
        """Returns the file of its first finding, which must be as bugs.tsv says."""
        self.assertEqual(kernel["status"], "failed", name)
        finding = kernel["findings"][0]
        self.assertEqual(finding["property"], BUGS[name]["property"], name)
        inputs = self.read(finding["file"])["inputs"]
        elements = sum(math.prod(tensor["shape"]) for tensor in inputs)
        self.assertLessEqual(elements, 2 * int(BUGS[name]["witness_elements"]), name)
        return finding["file"]

    def replay(self, name, file, *flags):
        """The file must fail the fault in the same way, and pass its twin."""
        words = ("replay", BACKEND, f"--kernel=*.{name}", *flags, file)
        kernels = self.kernels(1, *words)
        (finding,) = kernels[f"bug.{name}"]["findings"]
        self.assertEqual(finding["property"], BUGS[name]["property"])
        twin = kernels[f"fixed.{name}"]
        self.assertEqual((twin["status"], twin["cases"]), ("passed", 1))

    def find_and_replay(self, name, *flags, search=SMALL):
        words = ("run", BACKEND, "--seed=1", f"--kernel=*.{name}", *search, *flags)
        kernels = self.kernels(1, *words)
        self.assertEqual(kernels[f"fixed.{name}"]["status"], "passed")
        self.replay(name, self.assert_shows(name, kernels[f"bug.{name}"]), *flags)

    def test_wrong_results_stray_writes_and_a_crash(self):
        for name in sorted(BUGS.keys() - {"endless_loop", "narrow_index"}):
            with self.subTest(name):
                self.find_and_replay(name)
                self.replay(name, ZOO / f"witnesses/{name}.json")

    def test_a_hang(self):
        # Both twins are compiled first, so that a short limit is not for that.
        one = {"dtype": "f32", "shape": [1, 1], "values": [1]}
        case = {"format": 1, "op": "sum", "attrs": {"axes": [1]}, "inputs": [one]}
        file = self.write("one.json", case)
        self.call(0, "replay", BACKEND, "--kernel=*.endless_loop", file)
        self.find_and_replay("endless_loop", "--timeout=0.5")

    @unittest.skipUnless(IN_DEPTH, "it takes gigabytes")
    def test_an_index_of_32_bits(self):
        self.find_and_replay("narrow_index", search=("--large-time=60",))

    @unittest.skipUnless(os.environ["HAS_LIBFUZZER"] == "1", "there is no libFuzzer")
    def test_a_campaign(self):
        # This compiles both twins, which would otherwise take the campaign's time.
        self.replay("tile_index", ZOO / "witnesses/tile_index.json")
        words = ("fuzz", BACKEND, "--seed=1", "--kernel=*.tile_index", "--time=6")
        kernels = self.kernels(1, *words, "--max-elements=4096", "--large-time=0")
        twin = kernels["fixed.tile_index"]
        self.assertEqual(twin["status"], "passed")
        self.assertGreater(twin["features"], 0)
        file = self.assert_shows("tile_index", kernels["bug.tile_index"])
        self.replay("tile_index", file)


if __name__ == "__main__":
    on_pocl.main()
