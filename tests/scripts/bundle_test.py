"""Packs the build that TENSORCHECK is in, and runs it from another folder."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["TENSORCHECK"]).resolve().parent
BUNDLE = Path(__file__).resolve().parents[2] / "scripts" / "bundle"
RUN = ("run", "--backend", "eigen", "--op", "add", "--dtype", "f32", "--cases", "20")


class BundleTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory(prefix="with a space ")
        cls.addClassCleanup(directory.cleanup)
        cls.directory = Path(directory.name).resolve()
        archive = cls.directory / "bundle.tar.gz"
        subprocess.run([BUNDLE, BUILD, archive], check=True)
        subprocess.run(["tar", "-xzf", archive, "-C", cls.directory], check=True)
        cls.top = (cls.directory / "tensorcheck").rename(cls.directory / "moved")

    def call(self, status, *command, **variables):
        result = subprocess.run(
            command,
            cwd=self.directory,
            env={"PATH": os.environ["PATH"], **variables},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def test_runs_with_either_libc(self):
        for bundled in ("", "1"):
            with self.subTest(bundled=bundled):
                program = self.top / "tensorcheck"
                variables = {"TENSORCHECK_BUNDLED_LIBC": bundled}
                ops = self.call(0, program, "ops", "--json", **variables).stdout
                self.assertIn("matmul", [op["name"] for op in json.loads(ops)])
                self.call(0, program, *RUN, "--seed", "1", **variables)

    def test_holds_every_library(self):
        path = ":".join(str(self.top / f) for f in ("lib", "lib/c++", "lib/libc"))
        loader = (self.top / "libexec/ld.so", "--library-path", path, "--list")
        programs = [self.top / "libexec" / n for n in ("tensorcheck", "throughput")]
        for binary in [*programs, *self.top.glob("b*/*.so")]:
            for line in self.call(0, *loader, binary).stdout.splitlines():
                if "=>" in line:
                    self.assertIn(f"=> {self.top}/", line)

    @unittest.skipUnless((BUILD / "bench/gpu_coverage").exists(), "it has no CUDA")
    def test_gpu_check_finds_all_that_it_needs(self):
        coverage = (self.top / "bench/gpu_coverage", self.top / "backends/cuda.so", "1")
        listing = self.call(0, *coverage, TENSORCHECK_BUNDLED_LIBC="1").stdout
        self.assertIn("unfinished\tcuda.matmul\tbf16\t", listing)
        self.call(77, self.top / "scripts/gpu-check", CUDA_VISIBLE_DEVICES="")

    def test_refuses_a_large_archive(self):
        result = self.call(2, BUNDLE, BUILD, "large.tar.gz", BUNDLE_MOST_BYTES="1000")
        self.assertIn("must have under 1000", result.stderr)
        self.assertFalse((self.directory / "large.tar.gz").exists())


if __name__ == "__main__":
    unittest.main()
