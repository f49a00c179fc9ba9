"""Runs gpu-check on the stand-in driver, with a back end of two kernels."""

import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from harness import PLUGIN, PROGRAM, CommandTest

ROOT = Path(__file__).resolve().parents[2]
SETTINGS = {"CASES": "10", "ELEMENTS": "100000", "JOBS": "1"}


class GpuCheckTest(CommandTest):
    def setUp(self):
        super().setUp()
        for name, source in {
            "scripts/gpu-check": ROOT / "scripts/gpu-check",
            "bench/rates.py": ROOT / "bench/rates.py",
            "bench/zoo/score.py": ROOT / "bench/zoo/score.py",
            "build/backends/cuda.so": PLUGIN,
            "build/bench/cuda_zoo.so": PLUGIN,
            "build/bench/throughput": shutil.which("true"),
        }.items():
            shutil.copy(source, self.directory / self.write(name, b""))
        (self.directory / "build/tensorcheck").symlink_to(PROGRAM)
        coverage = self.directory / "build/bench/gpu_coverage"
        coverage.symlink_to(os.environ["GPU_COVERAGE"])
        self.write("bench/cuda_zoo/bugs.tsv", b"name\twitness_elements\nsign\t1\n")

    def start(self, *flags, **variables):
        process = subprocess.Popen(
            [self.directory / "scripts/gpu-check", *flags, "out"],
            cwd=self.directory,
            env={**os.environ, **SETTINGS, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(process.kill)
        return process

    def finish(self, status, process):
        output, _ = process.communicate()
        self.assertEqual(process.returncode, status, output)
        return output

    def check(self, status, *flags, **variables):
        return self.finish(status, self.start(*flags, **variables))

    def assert_reports_the_slow_kernel(self, output):
        self.assertIn("small cases: unfinished last (c64): it is inconclusive", output)
        (report,) = self.directory.glob("out/*/small-1.json")
        first, last = json.loads(report.read_text())["kernels"]
        self.assertEqual(first["status"], "passed")
        self.assertIn("interrupted", last["reason"])

    def test_covers_each_kernel_and_dtype_at_both_sizes(self):
        output = self.check(0, "--device", "1")
        self.assertIn("small cases: 3 of 3 kernels and dtypes passed", output)
        self.assertRegex(output, r"large cases: 3 of 3 .* tensors of 1\d{5} to")
        self.assertIn("caught 1/1", output)
        self.assertRegex(output, r"== large-products\n1 kernel: 1 passed")

    def test_names_a_dtype_that_was_skipped(self):
        output = self.check(1, FAULT="no library")
        self.assertRegex(output, r"skipped last \(c64\): .*there is no libmine.so")
        self.assertIn("small cases: 2 of 3", output)

    def test_excuses_a_kernel_for_another_gpu(self):
        output = self.check(0, FAULT="old gpu")
        self.assertRegex(output, r"excused last \(c64\): .*the GPU is sm_80")

    def test_names_a_kernel_that_is_inconclusive(self):
        output = self.check(1, FAULT="declines")
        self.assertRegex(output, r"small cases: unfinished last \(c64\): .*declined")

    def test_names_a_dtype_that_had_no_large_case(self):
        output = self.check(1, FAULT="declines large")
        self.assertIn("small cases: 3 of 3", output)
        self.assertIn("large cases: unfinished last (c64): its largest tensor", output)
        (again,) = self.directory.glob("out/*/large-2.json")
        kernels = json.loads(again.read_text())["kernels"]
        self.assertEqual([kernel["name"] for kernel in kernels], ["last"])

    def test_names_a_fault_of_large_cases(self):
        output = self.check(1, FAULT="breaks when large")
        self.assertRegex(output, r"large cases: failed last \(c64\): .*it broke")

    def test_leaves_a_report_when_time_runs_out(self):
        start = time.monotonic()
        output = self.check(1, "--time", "12", FAULT="slow")
        self.assertLess(time.monotonic() - start, 12 + 5)
        self.assertIn("It ran out of time.", output)
        self.assert_reports_the_slow_kernel(output)

    def test_leaves_a_report_when_it_is_stopped(self):
        process = self.start(FAULT="slow")
        while process.poll() is None and not any(self.directory.glob("out/*/waiting")):
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        output = self.finish(130, process)
        self.assert_reports_the_slow_kernel(output)
        self.assertIn("unfinished conv_like (f32): it was not reached", output)

    @unittest.skipIf(Path("/dev/nvidiactl").exists(), "there is a driver")
    def test_no_driver_is_a_failure_only_if_a_device_is_named(self):
        for name in ("backends/cuda.so", "bench/cuda_zoo.so"):
            shutil.copy(os.environ["CUDA_BACKEND"], self.directory / "build" / name)
        self.write("libcuda.so.1", b"")
        nowhere = {"LD_LIBRARY_PATH": str(self.directory)}
        self.assertIn("there is no CUDA driver", self.check(77, **nowhere))
        self.assertEqual(list(self.directory.glob("out/*")), [])
        self.check(1, "--device", "0", **nowhere)
        self.check(1, TENSORCHECK_DEVICE="0", **nowhere)

    def test_no_gpu_is_a_failure_only_if_a_device_is_named(self):
        self.assertIn("no CUDA device", self.check(77, STAND_IN_FAILS="cuInit 100"))
        self.check(1, "--device", "0", STAND_IN_FAILS="cuInit 100")

    def test_a_gpu_that_does_not_work_is_a_failure(self):
        output = self.check(1, STAND_IN_FAILS="cuDevicePrimaryCtxRetain 46")
        self.assertIn("CUDA_ERROR_DEVICE_UNAVAILABLE", output)

    def test_a_named_device_must_be_there(self):
        self.assertIn("there is no CUDA device 2", self.check(1, "--device", "2"))

    def test_a_later_pass_does_not_undo_a_finding(self):
        reach = [{"dtype": dtype, "largest_tensor": 8} for dtype in ("f32", "c64")]
        entry = {"name": "last", "warnings": [], "reach": reach}
        finding = {"dtype": "c64", "message": "it is wrong"}
        failed = {**entry, "status": "failed", "findings": [finding]}
        passed = {**entry, "status": "passed", "findings": []}
        reports = [
            self.write("1.json", {"kernels": [failed]}),
            self.write("2.json", {"kernels": [passed]}),
            self.write("killed.json", b'{"kern'),
        ]
        words = [os.environ["GPU_COVERAGE"], "build/backends/cuda.so", "8", *reports]
        lines = subprocess.check_output(words, cwd=self.directory, text=True)
        self.assertIn("failed\tlast\tc64\t0\tit is wrong\n", lines)
        self.assertIn("unfinished\tconv_like\tf32\t0\tit was not reached\n", lines)

    def test_refuses_a_bad_number(self):
        self.assertIn("'8m' is not", self.check(2, "--time", "8m"))


if __name__ == "__main__":
    unittest.main()
