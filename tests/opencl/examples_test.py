"""The examples of docs/opencl.md, with a device and without one."""

import os
import subprocess
from pathlib import Path

import on_pocl
from harness import PLUGIN, CommandTest

ROOT = Path(__file__).resolve().parents[2]
RUN = ("run", "--backend", PLUGIN, "--seed=1", "--cases=50", "--max-elements=4096")
# PoCL lists a device for each word.
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}


class ExamplesTest(CommandTest):
    def run_program(self, **variables):
        result = subprocess.run(
            [os.environ["TEST_PROGRAM"]],
            cwd=self.directory,
            env=os.environ | {"RC_PARAMS": "seed=1 max_success=50"} | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def test_the_page_shows_the_plugin(self):
        source = (ROOT / "examples/relu_opencl_plugin.cc").read_text()
        self.assertIn(f"```cpp\n{source}```", (ROOT / "docs/opencl.md").read_text())

    def test_the_plugin_passes(self):
        for flags in ((), ("--device=1",)):
            self.call(0, *RUN, *flags, "--json=report.json", **TWO_DEVICES)
            (kernel,) = self.read("report.json")["kernels"]
            self.assertEqual((kernel["status"], kernel["cases"]), ("passed", 50))

    def test_a_device_past_the_last_is_an_error(self):
        result = self.call(2, *RUN, "--device=2", **TWO_DEVICES)
        self.assertIn("this machine has 2", result.stdout + result.stderr)

    def test_with_no_platform_or_no_device_nothing_is_checked(self):
        for variables, status in (
            ({"OCL_ICD_VENDORS": f"{self.directory}/"}, "CL_PLATFORM_NOT_FOUND_KHR"),
            ({"POCL_DEVICES": "none"}, "CL_DEVICE_NOT_FOUND"),
        ):
            self.assertIn(status, self.call(2, *RUN, **variables).stderr)
            self.assertIn("[  SKIPPED ] 1 test", self.run_program(**variables))

    def test_a_broken_driver_is_an_error(self):
        library = self.directory / self.write("driver.so", b"not a library")
        self.write("vendors/broken.icd", bytes(library) + b"\n")
        for variables, words in (
            ({"OCL_ICD_VENDORS": f"{self.directory}/vendors/"}, "cannot load"),
            ({"POCL_CACHE_DIR": f"{library}/cache"}, "could not start"),
            (
                {"POCL_CACHE_DIR": f"{self.directory}/cache", "PATH": "/none"},
                "cannot be used",
            ),
        ):
            with self.subTest(words):
                self.assertIn(words, self.call(2, *RUN, **variables).stderr)
        self.assertFalse((self.directory / "tensorcheck-corpus").exists())

    def test_the_program_passes(self):
        self.assertIn("[  PASSED  ] 1 test", self.run_program())


if __name__ == "__main__":
    on_pocl.main()
