"""The back end `opencl` has no faults but those in corpus/cases/opencl."""

import os
import subprocess
import unittest
from pathlib import Path

import on_pocl
from harness import IN_DEPTH, CommandTest

KNOWN = Path(__file__).resolve().parents[2] / "corpus/cases/opencl"
CLBLAST_FAULTS = os.environ.get("CLBLAST_FAULTS")
RUN = ("run", "--backend=opencl", "--seed=1", "--max-elements=2048", "--large-time=0")
# PoCL takes up to 10 seconds to compile a routine for one dtype.
QUICK_ROUTINES = ("axpy", "dot", "nrm2", "max", "gemv", "gemm", "im2col")


class BackendTest(CommandTest):
    def check(self, *flags):
        cases = f"--cases={200 if IN_DEPTH else 50}"
        kernels = self.kernels(0, *RUN, cases, f"--also-replay={KNOWN}", *flags)
        for name, kernel in kernels.items():
            self.assertEqual(kernel["status"], "passed", name)
            self.assertEqual(kernel["unsupported"], 0, name)
        return sorted(kernels)

    def test_our_kernels_pass(self):
        names = self.check("--kernel=opencl.*", *(() if IN_DEPTH else ["--dtype=f32"]))
        self.assertEqual(names, ["opencl.matmul", "opencl.softmax", "opencl.sum"])

    @unittest.skipUnless(CLBLAST_FAULTS, "there is no CLBlast")
    def test_clblast_has_no_new_fault(self):
        if IN_DEPTH:
            self.assertGreater(len(self.check("--kernel=clblast.*")), 30)
        else:
            names = sorted(f"clblast.{name}" for name in QUICK_ROUTINES)
            flags = (f"--kernel={name}" for name in names)
            self.assertEqual(self.check("--dtype=f32", *flags), names)

    @unittest.skipUnless(CLBLAST_FAULTS, "there is no CLBlast")
    def test_known_faults_replay(self):
        files = list(KNOWN.glob("*/*.json" if IN_DEPTH else "*/f32-*.json"))
        kernels = self.kernels(0, "replay", "--backend=opencl", *files).values()
        known = sum(len(kernel["known"]) for kernel in kernels)
        mended = sum(len(kernel["mended"]) for kernel in kernels)
        self.assertGreater(known, 0)
        self.assertEqual(known + mended, len(files))

    @unittest.skipUnless(CLBLAST_FAULTS, "there is no CLBlast")
    def test_known_faults_show_without_tensorcheck(self):
        result = subprocess.run(
            [CLBLAST_FAULTS], capture_output=True, text=True, check=False
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)


if __name__ == "__main__":
    on_pocl.main()
