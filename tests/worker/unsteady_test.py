"""Failures that one case in a new process does not show."""

import os
import unittest
from pathlib import Path

from harness import PLUGIN, needs_libfuzzer, negative
from one_kernel import CORPUS, OneKernelTest, contract

SHORT = ("--timeout", "0.1")
TINY = contract(max_elements=4, rank=[1, 1], empty=False)


class SequenceTest(OneKernelTest):
    def test_a_deadlock_is_saved_with_the_calls_that_lead_to_it(self):
        found = self.finding(*SHORT, KERNEL="runs_out")
        # A case is two calls, so the 120th is in the 60th.
        self.assertEqual((found["property"], found["earlier_cases"]), ("hang", 59))
        saved = self.read(found["file"])
        self.assertEqual(saved["format"], 2)
        self.assertEqual([one["times"] for one in saved["before"]], [59])
        self.assertEqual(self.replay(1, *SHORT, KERNEL="runs_out")["mended"], [])
        self.assertEqual(self.replay(0, KERNEL="right")["mended"], [found["file"]])

    @needs_libfuzzer
    def test_a_campaign_saves_them_too(self):
        flags = ("--time=1", "--jobs=1", *SHORT)
        found = self.entry(1, "fuzz", *flags, KERNEL="runs_out")["findings"][0]
        self.assertEqual(found["earlier_cases"], 59)

    def test_a_sequence_can_be_accepted(self):
        self.finding(*SHORT, KERNEL="runs_out")
        self.accept()
        self.check(0, *SHORT, seed=2, cases=150, KERNEL="runs_out")

    def test_merging_keeps_cases_apart_that_differ_in_what_came_before(self):
        for times in (1, 2):
            before = [{"inputs": negative(1)["inputs"], "times": times}]
            self.write(f"a/{times}.json", negative(1, before=before, format=2))
        self.call(0, "corpus", "merge", "a", "--corpus", "b")
        self.assertEqual(len(list((self.directory / "b").iterdir())), 2)

    def test_a_tiny_file_cannot_ask_for_endless_calls(self):
        before = [{"inputs": negative(1)["inputs"], "times": 2**40}]
        name = self.write("case.json", negative(1, before=before, format=2))
        self.assertIn("past the limit", self.call(2, "eval", name).stderr)
        (wide,) = before[0]["inputs"] = negative(1, 2)["inputs"]
        wide["strides"], before[0]["times"] = [10**8], 1000
        name = self.write("case.json", negative(1, before=before, format=2))
        result = self.call(2, "replay", "--backend", PLUGIN, name)
        self.assertIn("past the limit", result.stderr)

    def test_other_findings_keep_format_1(self):
        self.assertEqual(self.read(self.finding(KERNEL="zeros")["file"])["format"], 1)

    def test_a_nan_keeps_its_bits_if_the_fault_needs_them(self):
        flags = ("--exhaustive", "--shard=32/64", "--jobs=1")
        entry = self.entry(1, "run", *flags, KERNEL="signalling_nan")
        saved = self.read(entry["findings"][0]["file"])
        self.assertRegex(saved["inputs"][0]["nan_bits"][0][1], "0x7f[89ab].....")
        self.replay(1, KERNEL="signalling_nan")

    def test_a_wrong_first_call_is_not_told_to_drop_deterministic(self):
        found = self.finding(KERNEL="first_call", CONTRACT=TINY)
        self.assertIn("= 7, but the exact result is", found["message"])
        self.assertEqual((found["passes"], found["elements"]), ([], 1))


class ChanceTest(OneKernelTest):
    def test_what_happens_once_is_a_finding_and_is_never_called_mended(self):
        found = self.finding(KERNEL="once")
        self.assertEqual((found["property"], found["intermittent"]), ("error", True))
        entry = self.replay(2, KERNEL="once")
        self.assertEqual((entry["status"], entry["mended"]), ("inconclusive", []))
        entry = self.check(0, KERNEL="once")
        self.assertEqual(entry["mended"], [])
        self.assertIn("never failed every time", entry["warnings"][0])

    def test_a_hang_that_happens_once_is_a_finding(self):
        found = self.finding(*SHORT, KERNEL="once", THEN="hang")
        self.assertEqual(found["property"], "hang")

    def test_a_failure_of_some_processes_fails_its_replay(self):
        tensor = negative(1, found={"kernel": "mine", "property": "error"})
        self.write(f"{CORPUS}/mine/old.json", tensor)
        for _ in range(4):
            self.replay(1, KERNEL="in_some_processes")

    def test_a_rare_failure_fails_its_replay(self):
        self.finding(cases=2000, KERNEL="by_chance", CONTRACT=TINY)
        self.replay(1, KERNEL="by_chance", CONTRACT=TINY)


class SlowCallTest(OneKernelTest):
    def tunes(self, status, change):
        flags = ("--timeout", "0.2")
        return self.check(
            status, *flags, cases=4, KERNEL="tunes", CONTRACT=TINY, THEN=change
        )

    def test_a_right_one_passes(self):
        self.assertEqual(self.tunes(0, "")["cases"], 4)

    def test_a_wrong_one_is_judged(self):
        self.assertEqual(self.tunes(1, "wrong")["findings"][0]["property"], "accuracy")

    def test_one_that_stays_slow_is_a_hang(self):
        (found,) = self.tunes(1, "always")["findings"]
        self.assertEqual(found["message"], "every call took longer than 0.2 seconds")


class ProcessTest(OneKernelTest):
    def test_closing_our_descriptors_is_called_that(self):
        found = self.finding(KERNEL="closes")
        self.assertIn("closed a file descriptor", found["message"])
        self.assertEqual(found["elements"], 2)

    def test_no_child_of_a_kernel_outlives_the_run(self):
        self.check(0, cases=20, KERNEL="forks")
        children = (self.directory / "children").read_text().split()
        self.assertTrue(children)
        for child in children:
            status = Path(f"/proc/{child}/status")
            if status.exists():  # It may be dead, and not yet reaped.
                self.assertRegex(status.read_text(), r"State:\tZ|ShdPnd:\t0*100\n")

    def test_a_name_that_is_not_utf8_can_be_accepted(self):
        name = os.fsdecode(b"caf\xe9")
        self.finding("--html=page.html", KERNEL="from_three", NAME=name)
        self.assertIn(r"caf\xe9", (self.directory / "page.html").read_text("utf-8"))
        self.call(0, "corpus", "accept", CORPUS, "--reason", "for now")
        self.check(0, "--kernel", name, KERNEL="from_three", NAME=name)


if __name__ == "__main__":
    unittest.main()
