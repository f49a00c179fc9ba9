"""A run goes on past a finding, and names a contract only if a run confirms it."""

import json
import unittest

from harness import PLUGIN, REPLAY, CommandTest, needs_libfuzzer

RUN = ("run", "--backend", PLUGIN, "--seed", "1", "--cases", "400")


class AmendTest(CommandTest):
    def failed(self, name, *flags):
        return self.kernels(1, *RUN, "--kernel", name, *flags)[name]

    def text(self, name):
        return self.call(1, *RUN, "--kernel", name, "--corpus", "new").stdout

    def classes(self, kernel):
        return [finding["class"] for finding in kernel["findings"]]

    def test_the_second_run_passes_under_the_least_contract(self):
        scratch = {"x": {"range": ["-inf", 9], "destroyed": True}}
        for name, keys in [
            ("fussy", {"rank": [1, 8], "empty": False, "values": "finite"}),
            ("matrices_only", {"rank": [2, 3]}),
            ("flushes", {"subnormals": "flush"}),
            ("short_range", {"values": "ordinary"}),
            ("drops_nan", {"values": "finite"}),
            ("scratch", {"tensors": scratch}),
            ("sum_in_bf16", {"accumulate": "bf16"}),
            ("guards_its_values", {"accumulate": "bf16"}),
            ("sum_in_own_dtype", {"accumulate": "dtype"}),
        ]:
            with self.subTest(name):
                self.assertEqual(self.failed(name).get("passes_under"), keys)
                # With another seed, and with the first run's findings to replay.
                again = ("run", "--backend", PLUGIN, "--seed", "2", "--kernel", name)
                self.call(0, *again, "--contract", json.dumps(keys))

    def test_none_is_named_for_a_kernel_that_is_wrong(self):
        for name in (
            "fussy_and_short",
            "never_works",
            "loses_sign",
            "rounds_and_drops",
            "miscounts_long_rows",
            "one_percent_high",
            "cancels",
            "counts_padding",
            "cuts_the_tail",
            "clamps_and_is_short",
        ):
            with self.subTest(name):
                kernel = self.failed(name)
                self.assertNotIn("passes_under", kernel)
                self.assertEqual(self.classes(kernel)[0], "ordinary")

    def test_one_run_finds_each_edge(self):
        self.assertEqual(
            self.classes(self.failed("fussy")), ["non_finite", "empty", "low_rank"]
        )
        self.assertIn("it fails only on empty tensors\n", self.text("fussy"))

    def test_a_fault_behind_the_edges_comes_first_and_replays(self):
        first, *rest = self.failed("fussy_and_short")["findings"]
        self.assertEqual((first["class"], first["elements"]), ("ordinary", 701))
        self.assertTrue(rest)
        self.assertIn(first["message"], self.call(1, *REPLAY, first["file"]).stdout)
        self.assertNotIn("fails only", self.text("fussy_and_short"))

    def test_a_fault_behind_rounding_comes_first(self):
        worst, slight = self.failed("rounds_and_drops")["findings"]
        self.assertEqual(worst["elements"], 601)
        self.assertLess(slight["elements"], 10)

    def test_a_fault_that_shrinks_to_an_edge_is_not_blamed_on_it(self):
        self.assertEqual(self.classes(self.failed("never_works")), ["ordinary"])
        self.assertIn(
            "ordinary inputs too, and not only on empty", self.text("never_works")
        )

    def test_the_gross_form_stands_beside_the_shrunk_one(self):
        [finding] = self.failed("sum_in_bf16")["findings"]
        self.assertGreater(finding["at_worst"]["relative_error"], 0.25)
        self.assertRegex(self.text("sum_in_bf16"), r"at its worst it is [\w ]+% off")

    def test_one_fault_in_two_dtypes_is_printed_once(self):
        first, second = self.failed("drops_nan")["findings"]
        self.assertEqual((first.get("same_as"), second["same_as"]), (None, 0))
        text = self.text("drops_nan")
        self.assertEqual(text.count("FAILED"), 1)
        self.assertIn("also in bf16: y = 0, but the exact result is nan", text)

    def test_faults_that_differ_by_dtype_are_each_printed(self):
        self.assertEqual(self.text("differs_by_dtype").count("FAILED"), 2)

    def test_a_wide_dtype_keeps_its_sensitivity(self):
        kernel = self.failed("sum_in_own_dtype", "--jobs", "2")
        caught = {one["dtype"]: one["overall"] for one in kernel["sensitivity_under"]}
        self.assertLess(caught["f32"], 1e-6)
        self.assertGreater(caught["bf16"], 1e-3)

    def test_saved_findings_lead_to_the_same_contract(self):
        first, again = self.failed("fussy"), self.failed("fussy")
        self.assertEqual(again["passes_under"], first["passes_under"])
        self.assertEqual(
            [one["file"] for one in again["findings"]],
            [one["file"] for one in first["findings"]],
        )

    def test_the_keys_are_ready_to_paste(self):
        text = self.text("fussy")
        self.assertIn('\n  "rank": [1, 8], "empty": false, "values": "finite"\n', text)
        self.assertIn("no longer checks: tensors of rank 0; empty tensors; NaN", text)

    def test_given_keys_are_kept_in_what_is_printed(self):
        flag = ("--contract", '{"empty": false, "rank": 2}')
        kernel = self.failed("fussy", *flag)
        self.assertEqual(
            kernel["passes_under"], {"empty": False, "rank": 2, "values": "finite"}
        )
        text = self.call(1, *RUN, "--kernel", "fussy", *flag).stdout
        self.assertRegex(text, r"replay: .* --contract '\{\"empty")

    @needs_libfuzzer
    def test_replay_and_fuzz_take_keys(self):
        file = self.failed("flushes")["findings"][0]["file"]
        flag = ("--contract", '{"subnormals": "flush"}')
        self.call(1, *REPLAY, file)
        self.call(0, *REPLAY, file, *flag)
        fuzz = ("fuzz", "--backend", PLUGIN, "--kernel", "flushes", "--time", "1")
        self.call(0, *fuzz, *flag)

    def test_a_part_of_a_run_names_no_contract(self):
        self.assertNotIn("passes_under", self.failed("fussy", "--shard", "1/2"))

    def test_bad_keys_are_refused(self):
        for keys, cause in [
            ('{"emtpy": false}', "empty"),
            ("{empty: false}", "--contract"),
            ('{"dims": {"z": 4}}', "unknown dim 'z'"),
        ]:
            said = self.call(2, *RUN, "--kernel", "fussy", "--contract", keys).stderr
            self.assertIn(cause, said)

    def test_the_summary_sorts_kernels_by_their_worst_class(self):
        text = self.call(1, *RUN, "--kernel", "fussy*").stdout
        self.assertIn(
            "1 kernel failed on ordinary inputs:\n  fussy_and_short\n"
            "1 kernel failed on NaN and infinities:\n  fussy*\n",
            text,
        )


if __name__ == "__main__":
    unittest.main()
