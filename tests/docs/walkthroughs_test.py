"""Follows the walkthroughs' C++, with the tutorial's project and an installed tree."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from blocks import blocks
from walkthroughs import ROOT, WALKTHROUGHS, steps

SETTINGS = {"RC_PARAMS": "seed=1", "TENSORCHECK_LARGE_TIME": "0"}


class WalkthroughsTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def call(self, *words, status=0):
        result = subprocess.run(
            words,
            cwd=self.directory,
            env=os.environ | SETTINGS,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout[-5000:])
        return result.stdout

    def test_each_step_prints_what_is_shown(self):
        (project,) = blocks("cmake", [ROOT / "docs/tutorial.md"])
        (self.directory / "CMakeLists.txt").write_text(project)
        source = self.directory / "softmax_test.cc"
        source.touch()
        prefix = self.directory / "installed"
        self.call("cmake", "--install", os.environ["BUILD"], "--prefix", prefix)
        settings = ("-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.call("cmake", "-B", "build", *settings)
        count = 0
        for page in WALKTHROUGHS:
            shutil.rmtree(self.directory / "tensorcheck-corpus", ignore_errors=True)
            for step in steps(page, "cpp"):
                source.write_text(step.source)
                self.call("cmake", "--build", "build")
                output = self.call("build/softmax_test", status=int(step.fails))
                self.assertEqual(step.lines_missing_from(output), [], output)
                count += 1
        self.assertGreaterEqual(count, 4)


if __name__ == "__main__":
    unittest.main()
