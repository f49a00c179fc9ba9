"""A known fault excuses only itself."""

import json
import unittest

from harness import IN_DEPTH, needs_libfuzzer, negative
from one_kernel import CORPUS, OneKernelTest, contract


class MarksTest(OneKernelTest):
    def accept_faults(self, *flags, **kernel):
        self.finding(*flags, **kernel)
        self.accept()

    def assert_excuses_only_itself(self, change, *flags, **kernel):
        """Returns the finding of the changed kernel."""
        self.accept_faults(*flags, **kernel)
        for seed in (2, 3) if IN_DEPTH else (2,):
            (known,) = self.check(0, *flags, seed=seed, **kernel)["known"]
            self.assertGreater(known["excused"], 0)
            self.assertIn(f"it excused {known['excused']} other", self.output.stdout)
        return self.finding(*flags, seed=2, THEN=change, **kernel)

    def values_of(self, finding):
        return self.read(finding["file"])["inputs"][0]["values"]

    def test_zeros_in_place_of_an_overflow(self):
        self.assert_excuses_only_itself("zeros", KERNEL="overflows")

    def test_zeros_beside_an_overflow(self):
        found = self.assert_excuses_only_itself("zeros elsewhere", KERNEL="overflows")
        self.assertEqual(self.values_of(found), [1])

    def test_the_same_error_on_more_ordinary_values(self):
        found = self.assert_excuses_only_itself("small values", KERNEL="overflows")
        self.assertEqual(self.values_of(found), [2])

    def test_the_same_error_on_positive_values(self):
        found = self.assert_excuses_only_itself("above five", KERNEL="below_minus_five")
        self.assertGreater(self.values_of(found)[0], 5)

    def test_a_fault_of_positive_values_among_negative_ones(self):
        found = self.assert_excuses_only_itself(
            "zeros above two", KERNEL="keeps_negatives"
        )
        self.assertTrue(2 < self.values_of(found)[0] < 3)

    def test_a_much_smaller_size(self):
        found = self.assert_excuses_only_itself("shorter", KERNEL="long_tail")
        self.assertEqual(found["elements"], 300)

    def test_a_much_larger_error(self):
        found = self.assert_excuses_only_itself("worse", KERNEL="imprecise")
        self.assertIn("is for a lesser failure", found["beyond_mark"])

    def test_a_much_larger_error_on_other_values(self):
        self.assert_excuses_only_itself("worse in part", KERNEL="imprecise")

    def test_an_error_that_the_fault_always_had_is_excused(self):
        self.accept_faults(KERNEL="cancels")
        for seed in (2, 3):
            self.check(0, seed=seed, KERNEL="cancels")

    def test_zeros_beside_a_cancellation(self):
        self.assert_excuses_only_itself("zeros in part", KERNEL="cancels")

    def test_a_failure_on_large_tensors_beside_one_on_empty_ones(self):
        found = self.assert_excuses_only_itself("large", KERNEL="refuses_empty")
        self.assertEqual(found["elements"], 4097)

    def test_replay_fails_for_a_much_larger_error(self):
        self.accept_faults(KERNEL="imprecise")
        self.replay(0, KERNEL="imprecise")
        self.replay(1, KERNEL="imprecise", THEN="worse")

    def test_the_same_error_under_a_sharper_bound_is_excused(self):
        self.accept_faults(KERNEL="imprecise")
        self.replay(0, KERNEL="imprecise", CONTRACT=contract(ulps=0.5))
        self.replay(1, KERNEL="imprecise", CONTRACT=contract(ulps=0.5), THEN="worse")

    def test_the_worse_fault_can_be_accepted_in_turn(self):
        self.accept_faults(KERNEL="imprecise")
        self.accept_faults(KERNEL="imprecise", THEN="worse")
        self.check(0, seed=2, KERNEL="imprecise", THEN="worse")
        self.replay(0, KERNEL="imprecise", THEN="worse")

    def test_another_property_can_be_accepted_in_turn(self):
        self.accept_faults(KERNEL="loses_nan")
        self.accept_faults(KERNEL="loses_nan", THEN="abort")
        self.check(0, cases=40, KERNEL="loses_nan", THEN="abort")

    def test_a_fault_that_needs_an_earlier_call(self):
        found = self.assert_excuses_only_itself("stale plan", KERNEL="loses_nan")
        self.assertEqual(found["earlier_cases"], 1)

    def test_wrong_results_behind_a_fault_of_memory(self):
        self.assert_excuses_only_itself("zeros", KERNEL="spoils_input")

    def test_a_hang_on_other_values(self):
        flags = ("--timeout", "0.05")
        self.accept_faults(*flags, KERNEL="hangs_on_nan")
        self.check(0, *flags, cases=30, KERNEL="hangs_on_nan")
        found = self.finding(*flags, KERNEL="hangs_on_nan", THEN="on three")
        self.assertEqual(self.values_of(found), [3])

    @needs_libfuzzer
    def test_a_campaign_holds_to_marks_too(self):
        self.accept_faults(KERNEL="overflows")
        flags = ("--time=1", "--jobs=1", "--max-elements=4096")
        self.entry(1, "fuzz", *flags, KERNEL="overflows", THEN="zeros elsewhere")

    def test_a_mark_on_a_case_written_by_hand(self):
        self.write(f"{CORPUS}/own.json", negative(5000.5, known="for now"))
        self.check(0, KERNEL="overflows")
        self.check(1, KERNEL="overflows", THEN="small values")


class BaselineTest(OneKernelTest):
    def test_a_far_greater_share_of_large_cases(self):
        self.finding(KERNEL="rare_tail")
        self.accept()
        self.finding(seed=2, KERNEL="rare_tail", THEN="often if large")

    def test_a_far_greater_share_of_cases(self):
        self.finding(KERNEL="rare_tail")
        self.accept()
        self.check(0, seed=2, KERNEL="rare_tail")
        found = self.finding(seed=2, KERNEL="rare_tail", THEN="often")
        self.assertRegex(found["beyond_mark"], r"it fails \d+ of 100 sampled cases")
        self.accept()
        self.check(0, seed=3, KERNEL="rare_tail", THEN="often")


class MarksWithoutBaselineTest(MarksTest):
    """Files of release 0.1 have none."""

    def setUp(self):
        if not IN_DEPTH and "zeros" not in self.id() and "larger" not in self.id():
            self.skipTest("scripts/test --full runs it")
        super().setUp()

    def accept(self):
        super().accept()
        for path in self.files():
            content = json.loads(path.read_text())
            content["found"].pop("tensorcheck_baseline", None)
            path.write_text(json.dumps(content))


if __name__ == "__main__":
    unittest.main()
