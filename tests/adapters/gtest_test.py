"""What a user of TENSORCHECK_TEST sees when a kernel is wrong."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path


class AdapterTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.corpus = Path(directory.name)

    def output(self, status, tests, params="seed=1 max_success=100", **variables):
        result = subprocess.run(
            [os.environ["WRONG_KERNELS"], f"--gtest_filter={tests}"],
            env={
                **os.environ,
                "RC_PARAMS": params,
                "TENSORCHECK_CORPUS": str(self.corpus),
                **variables,
            },
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def test_wrong_kernel_fails_with_a_shrunk_case(self):
        text = self.output(1, "*.StopsEarly")
        self.assertIn("wrong_kernels.cc:", text)
        self.assertIn("FAILED Negate.StopsEarly (negative, f32): accuracy", text)
        self.assertIn("x = f32[5] [0, 0, 0, 0, 1]", text)
        self.assertIn("y[4] = 0, but the exact result is -1", text)

    def test_the_contract_that_it_meets_is_given_in_cpp(self):
        self.assertIn("\n  .empty = false\n", self.output(1, "*.NeedsAnElement"))

    def test_keys_can_be_tried_with_no_rebuild(self):
        self.output(0, "*.NeedsAnElement", TENSORCHECK_CONTRACT='{"empty": false}')
        text = self.output(1, "*.Right", TENSORCHECK_CONTRACT='{"emtpy": false}')
        self.assertIn("TENSORCHECK_CONTRACT: unknown key 'emtpy'", text)

    def test_the_preset_leaves_out_the_edges(self):
        self.assertIn("passed Negate.", self.output(0, "*.RightForModels"))

    def test_saved_case_is_replayed_first(self):
        self.output(1, "*.StopsEarly")
        (saved,) = self.corpus.rglob("*.json")
        text = self.output(1, "*.StopsEarly", "seed=2 max_success=1")
        self.assertIn("accuracy, in a saved case", text)
        self.assertIn(str(saved), text)
        self.assertEqual(list(self.corpus.rglob("*.json")), [saved])

    def test_case_written_by_hand_is_replayed(self):
        tensor = '{"dtype": "f32", "shape": [5], "fill": 3}'
        (self.corpus / "mine.json").write_text(
            f'{{"format": 1, "op": "negative", "inputs": [{tensor}]}}'
        )
        text = self.output(1, "*.StopsEarly", "seed=1 max_success=1")
        self.assertIn("y[4] = 0, but the exact result is -3", text)

    def test_inconclusive_check_fails(self):
        self.assertIn("zeros would have passed", self.output(1, "*.TooLoosely"))

    def test_kernel_that_cannot_run_here_is_skipped(self):
        text = self.output(0, "*.Elsewhere")
        self.assertIn("it needs AVX-1024", text)
        self.assertIn("[  SKIPPED ] 1 test", text)

    def test_saved_case_of_a_users_op_is_replayed(self):
        self.output(1, "*.OfItsOwnOp")
        text = self.output(1, "*.OfItsOwnOp", "seed=2 max_success=1")
        self.assertIn("(negated_double, f32): accuracy, in a saved case", text)
        self.assertIn("y = -1, but the exact result is -2", text)

    def test_seed_and_count_come_from_rc_params(self):
        def tally(seed):
            text = self.output(0, "*.Right", f"max_size=9 seed={seed} max_success=37")
            self.assertIn(f'RC_PARAMS="seed={seed} max_success=37"', text)
            return next(line for line in text.splitlines() if ": 37 cases" in line)

        self.assertEqual(tally(5), tally(5))
        self.assertNotEqual(tally(5), tally(6))

    def test_bad_rc_params_fail_the_test(self):
        self.assertIn("seed cannot be 'x'", self.output(1, "*.Right", "seed=x"))

    def test_crash_fails_only_its_own_test(self):
        text = self.output(1, "*.Aborts:*.Right")
        self.assertIn("FAILED Negate.Aborts (negative, f32): crash", text)
        self.assertIn("[  PASSED  ] 1 test.", text)

    def test_body_refuses_a_case_by_throwing_invalid_argument(self):
        self.assertIn("invalid twins", self.output(0, "*.Rightly"))
        text = self.output(1, "*.OnlyRows")
        self.assertIn("dy has the wrong shape: dy has 2 along axis 1", text)
        self.assertIn("for a valid case: no reason", self.output(1, "*.TooMuch"))

    def test_variable_picks_the_device(self):
        for suite, device, status, words in [
            ("OnDevice", "", 0, "passed OnDevice"),
            ("OnDevice", "1", 1, "y = 1, but the exact result is -1"),
            ("OnDevice", "2", 1, "there is no CUDA device 2"),
            ("OnOwnDevice", "", 0, "passed OnOwnDevice"),
            ("OnOwnDevice", "1", 1, "there is only device 0"),
        ]:
            variables = {"RC_PARAMS": "seed=1 max_success=20"}
            variables["TENSORCHECK_CORPUS"] = str(self.corpus)
            result = subprocess.run(
                [os.environ["ADAPTER_KERNELS"], f"--gtest_filter={suite}.*"],
                env={**os.environ, **variables, "TENSORCHECK_DEVICE": device},
                capture_output=True,
                text=True,
                check=False,
            )
            self.assertEqual(result.returncode, status, result.stdout)
            self.assertIn(words, result.stdout)

    def test_misspelt_op_gets_the_nearest_name(self):
        self.assertIn("the nearest is 'negative'", self.output(1, "*.Misspelt"))


if __name__ == "__main__":
    unittest.main()
