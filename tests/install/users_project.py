"""Builds and runs a project outside the checkout, as a user would."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])


class ProjectTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def call(self, *words, status=0):
        result = subprocess.run(
            list(map(str, words)),
            cwd=self.directory,
            env={**os.environ, "RC_PARAMS": "seed=1 max_success=30"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout[-5000:])
        return result.stdout

    def build_and_run(self, *settings):
        source = self.directory / "source"
        shutil.copytree(ROOT / "examples", source)
        for file in (
            "install/project/CMakeLists.txt",
            "adapters/wrong_kernels.cc",
            "fuzz/kernels.cc",
        ):
            shutil.copy(ROOT / "tests" / file, source)
        self.call("cmake", "-GNinja", "-S", source, "-B", "build", *settings)
        self.call("cmake", "--build", "build", "-j", len(os.sched_getaffinity(0)))
        self.call("build/softmax_test")
        self.call("build/fused_ops_test")
        text = self.call("build/wrong_kernels", "--gtest_filter=*.StopsEarly", status=1)
        self.assertIn("x = f32[5] [0, 0, 0, 0, 1]", text)
