"""Test programs as back ends, and plain libFuzzer programs."""

import os
import subprocess
import unittest

from campaigns import CampaignTest
from harness import PLUGIN

TESTS = os.environ["FUZZED_TESTS"]
FUZZER = os.environ["PLAIN_FUZZER"]
FAULTS = {"Copy.LosesOneValue": 918273645, "Copy.AbortsAtOneValue": 546372819}


class Programs(CampaignTest):
    def execute(self, *words, **variables):
        return subprocess.run(
            words,
            cwd=self.directory,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )

    def test_a_campaigns_finding_fails_the_test_afterwards(self):
        for kernel, value in FAULTS.items():
            test = (TESTS, f"--gtest_filter={kernel}")
            self.assertEqual(self.execute(*test, RC_PARAMS="seed=1").returncode, 0)
            [case] = self.hunt(TESTS, kernel)
            self.assertEqual(case["inputs"][0]["values"], [value])
            self.assertEqual(self.execute(*test, RC_PARAMS="seed=1").returncode, 1)

    def test_disabled_tests_are_no_kernels(self):
        kernels = self.kernels(0, "run", "--backend", TESTS, "--cases=20", "--seed=1")
        self.assertEqual(set(kernels), {"Copy.Right", *FAULTS})

    def test_another_program_is_not_run(self):
        result = self.call(2, "run", "--backend", os.environ["PLAIN_TESTS"])
        self.assertIn("tensorcheck::fuzz", result.stderr)

    def test_a_crash_file_shrinks_to_a_case(self):
        for kernel, value in FAULTS.items():
            flags = ("-seed=1", "-runs=2000000", f"-exact_artifact_path=crash-{value}")
            result = self.execute(FUZZER, *flags, TENSORCHECK_KERNEL=kernel)
            self.assertNotEqual(result.returncode, 0, result.stderr)
            # The file names its kernel, so no filter is needed.
            self.assertNotEqual(self.execute(FUZZER, f"crash-{value}").returncode, 0)
            for backend in (FUZZER, TESTS):
                shrink = ("shrink", "--backend", backend, f"crash-{value}")
                [finding] = self.kernels(1, *shrink)[kernel]["findings"]
                values = self.read(finding["file"])["inputs"][0]["values"]
                self.assertEqual(values, [value])

    def test_a_plain_fuzzer_keeps_and_merges_a_corpus(self):
        for name in ("inputs", "merged"):
            (self.directory / name).mkdir()
        for flags in (("-runs=3000", "inputs"), ("-merge=1", "merged", "inputs")):
            result = self.execute(
                FUZZER, "-seed=1", *flags, TENSORCHECK_KERNEL="Copy.Right"
            )
            self.assertEqual(result.returncode, 0, result.stderr)
        self.assertGreater(len(list((self.directory / "merged").iterdir())), 10)

    def test_without_libfuzzer_only_fuzz_is_missing(self):
        program = os.environ["WITHOUT_LIBFUZZER"]
        flags = ("--backend", PLUGIN, "--kernel=right")
        self.assertEqual(self.execute(program, "run", *flags).returncode, 0)
        result = self.execute(program, "fuzz", *flags, "--time=1")
        self.assertEqual(result.returncode, 2)
        self.assertIn("libclang-rt", result.stderr)


if __name__ == "__main__":
    unittest.main()
