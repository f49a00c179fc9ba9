"""The kernels that call NVIDIA's libraries, on mocks of those of CUDA 12."""

import json
import os
import unittest
from pathlib import Path

from harness import IN_DEPTH, PLUGIN, CommandTest

DRIVER = Path(os.environ["STAND_IN_DRIVER"])
LIBRARIES = ("libcublas.so.12", "libcublasLt.so.12", "libcufft.so.11", "libcudnn.so.8")
FP8 = "cublaslt.scaled_matmul"
needs_cudnn = unittest.skipUnless(os.environ["HAS_CUDNN"] == "1", "it has no headers")


class VendorTest(CommandTest):
    def setUp(self):
        super().setUp()
        for name in LIBRARIES:
            (self.directory / name).symlink_to(PLUGIN)

    def check(self, status, glob, *flags, cases=5, sm=89, mib=4, **variables):
        """Returns the report's kernels."""
        words = ("run", "--backend", PLUGIN, "--kernel", glob, "--seed=1", *flags)
        words += (f"--cases={cases}", "--max-elements=1024", "--large-time=0")
        self.call(
            status,
            *words,
            "--json=report.json",
            LD_LIBRARY_PATH=f"{self.directory}:{DRIVER.parent}",
            MOCK_SM=str(sm),
            MOCK_WORKSPACE_MIB=str(mib),
            **variables,
        )
        return self.read("report.json")["kernels"]

    def assert_pass(self, count, glob, cases=40, **settings):
        kernels = self.check(0, glob, cases=cases * (4 if IN_DEPTH else 1), **settings)
        self.assertEqual([k["status"] for k in kernels], ["passed"] * count)
        self.assertEqual([k["unsupported"] for k in kernels], [0] * count)

    def assert_needs(self, glob, **keys):
        """The mock must use the freedom that these keys take away."""
        flags = ("--contract", json.dumps(keys))
        (kernel,) = self.check(1, glob, *flags, cases=40)
        self.assertEqual(kernel["findings"][0]["property"], "accuracy")

    def assert_error(self, status, glob, text, **variables):
        """It is a finding (1) or an error of the machine (2), and never a skip."""
        self.check(status, glob, **variables)
        report = self.read("report.json")
        self.assertIn(text, json.dumps(report))
        for kernel in report["kernels"]:
            self.assertNotEqual(kernel["status"], "skipped")
            self.assertEqual(kernel["unsupported"], 0)

    def test_products_on_tensor_cores_pass(self):
        self.assert_pass(3, "cublas.*")

    def test_products_of_fp8_pass(self):
        self.assert_pass(4, "cublaslt.*", cases=8, sm=90, mib=32)

    def test_sums_of_fp8_are_narrower_than_f32(self):
        self.assert_needs(FP8, accumulate="f32")

    def test_transforms_that_mix_rows_pass(self):
        self.assert_pass(12, "cufft.*", cases=30)
        self.assert_needs("cufft.rfft", algorithm="direct", dtypes="f32")

    @needs_cudnn
    def test_convolutions_on_tensor_cores_pass(self):
        self.assert_pass(4, "cudnn.*")

    def test_the_workspace_is_the_recommended_one(self):
        for sm, mib in ((80, 4), (90, 32), (100, 32), (110, 4), (120, 32)):
            with self.subTest(sm=sm):
                self.assert_pass(1, "cublas.matmul.tf32", cases=5, sm=sm, mib=mib)
        self.check(1, "cublas.matmul.tf32", sm=90, mib=4)

    def test_a_skip_has_its_reason(self):
        (self.directory / "libcufft.so.11").unlink()
        (self.directory / "libcufft.so.11").symlink_to(DRIVER)
        rows = FP8 + ".rows"
        for glob, settings, reason in (
            ("cufft.fft", {}, "libcufft.so.11 has no cufft"),
            (FP8, {"sm": 86}, "the GPU is sm_86, and the kernel needs sm_89 or"),
            (rows, {"sm": 100}, "the GPU is sm_100, and the kernel needs sm_90"),
            (rows, {"sm": 90, "cublasLtGetVersion": "120804"}, "needs cuBLASLt 12.9"),
        ):
            with self.subTest(reason):
                (kernel,) = self.check(2, glob, **settings)
                self.assertEqual(kernel["status"], "skipped")
                self.assertIn(reason, kernel["reason"])

    def test_a_library_that_does_not_start_is_an_error(self):
        product = "cublas.matmul.f64"
        not_started = "CUBLAS_STATUS_NOT_INITIALIZED"
        self.assert_error(2, product, not_started, cublasCreate_v2="1")
        self.assert_error(2, FP8, not_started, cublasLtCreate="1")
        self.assert_error(2, FP8, "driver version is insufficient", cudaGetDevice="35")
        self.assert_error(1, product, "STATUS_NOT_SUPPORTED", cublasCreate_v2="15")
        self.assert_error(2, "cufft.fft", "CUFFT_SETUP_FAILED", cufftPlanMany="7")

    @needs_cudnn
    def test_cudnns_refusals_are_told_from_its_errors(self):
        for of_8_or_9 in ("9", "3002"):
            self.assert_pass(1, "cudnn.conv", cases=5, MOCK_FIRST_ALGORITHM=of_8_or_9)
        self.assert_error(2, "cudnn.conv", "CUDA_DRIVER", MOCK_FIRST_ALGORITHM="3005")
        self.assert_error(2, "cudnn.conv", "STATUS_NOT_INITIALIZED", cudnnCreate="1001")


if __name__ == "__main__":
    unittest.main()
