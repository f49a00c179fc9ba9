"""scripts/floors.py, on small trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/floors.py"


def problems(includes):
    """includes has each file of the tree, with the one that it includes."""
    with tempfile.TemporaryDirectory() as root:
        for name, header in includes.items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f'#include "{header}"\n')
        result = subprocess.run(
            [sys.executable, SCRIPT, root], capture_output=True, text=True, check=False
        )
    assert result.returncode == bool(result.stdout), result.stderr
    return result.stdout


class FloorsTest(unittest.TestCase):
    def test_a_lower_floor_and_its_own_folder_are_allowed(self):
        tree = {"run/a.cc": "run/findings/b.h", "run/findings/b.h": "run/findings/c.h"}
        self.assertEqual(problems(tree), "")

    def test_a_higher_floor_and_a_neighbour_are_refused(self):
        for file, header in (
            ("base/a.h", "tensor/shape.h"),
            ("base/a.h", "../tensor/shape.h"),
            ("oracle/expr/a.h", "oracle/judge.h"),
            ("ops/nn/a.cc", "ops/linalg/b.h"),
            ("shrink/a.cc", "worker/worker.h"),
        ):
            with self.subTest(file=file, header=header):
                tree = {file: header, "tensor/shape.h": "base/errors.h"}
                self.assertIn(f"{file} includes {header}", problems(tree))

    def test_a_back_end_sees_only_the_public_headers(self):
        self.assertIn("not public", problems({"backends/x/a.cc": "tensor/dtype.h"}))

    def test_a_new_subfolder_needs_a_floor(self):
        self.assertIn("ops/new/ has no floor", problems({"ops/new/a.cc": "base/b.h"}))

    def test_a_folder_holds_24_files(self):
        tree = {f"gen/{i}.h": "base/errors.h" for i in range(24)}
        self.assertEqual(problems(tree), "")
        self.assertIn("holds 25", problems({**tree, "gen/more.cc": "base/errors.h"}))


if __name__ == "__main__":
    unittest.main()
