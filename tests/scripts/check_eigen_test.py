"""scripts/check-eigen, in a tree that has the real program and a stand-in for cmake."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(os.environ["TENSORCHECK"]).resolve()
SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check-eigen"
QUICK = ("--seed=1", "--cases=100", "--max-elements=256", "--large-time=0")


class CheckEigenTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory(prefix="with a space ")
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        self.stand_in("scripts/install-packages", "echo noise")
        self.stand_in("bin/cmake", "echo noise; echo noise >&2")
        self.stand_in("build/tensorcheck", f'exec "{PROGRAM}" "$@"')
        shutil.copy(SCRIPT, self.root / "scripts")

    def stand_in(self, name, commands):
        path = self.root / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{commands}\n")
        path.chmod(0o755)

    def check(self, status, *flags):
        result = subprocess.run(
            [self.root / "scripts/check-eigen", *QUICK, *flags],
            env={**os.environ, "PATH": f"{self.root}/bin:{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def test_prints_one_finding_and_the_summary(self):
        names = ("abs", "log", "polygamma", "argmax")
        text = self.check(0, *(f"--kernel=eigen.{name}" for name in names))
        self.assertLess(text.count("\n"), 25)
        self.assertNotIn("noise", text)
        self.assertEqual(text.count("FAILED"), 1)
        self.assertIn("FAILED eigen.polygamma (polygamma, f32)", text)
        self.assertIn("failed on ordinary inputs:", text)
        self.assertIn("4 kernels: 1 passed, 3 failed", text)
        self.assertIn("build/first-findings.txt", text)
        report = (self.root / "build/first-findings.txt").read_text()
        self.assertIn("FAILED eigen.argmax", report)

    def test_shows_a_finding_at_the_edges_if_there_is_no_other(self):
        self.assertIn("FAILED eigen.argmax", self.check(0, "--kernel=eigen.argmax"))

    def test_a_pass_has_only_the_summary(self):
        text = self.check(0, "--kernel=eigen.abs")
        self.assertNotIn("One of the findings", text)
        self.assertIn("1 kernel: 1 passed", text)

    def test_a_wrong_flag_is_named(self):
        self.assertIn("--no-such-flag", self.check(2, "--no-such-flag"))

    def test_a_failed_build_shows_its_log(self):
        self.stand_in("bin/cmake", "echo no compiler >&2; exit 1")
        text = self.check(2)
        self.assertIn("no compiler", text)
        self.assertNotIn("Checking", text)


if __name__ == "__main__":
    unittest.main()
