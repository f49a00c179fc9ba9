"""`tensorcheck fuzz` on plug-ins."""

import os
import signal
import unittest
from xml.etree import ElementTree

from campaigns import CampaignTest
from harness import PLUGIN
from processes import family

CLOSED = os.environ["CLOSED_PLUGIN"]
NEEDLES = os.environ["NEEDLES"]


class Guidance(CampaignTest):
    def test_a_comparison_leads_to_one_value(self):
        [case] = self.hunt(NEEDLES, "bug.integer_marker")
        self.assertEqual(case["inputs"][0]["values"], [0x5EEDCAFEF00D7A61])

    def test_a_comparison_leads_to_one_extent(self):
        [case] = self.hunt(NEEDLES, "bug.row_width")
        self.assertEqual(case["inputs"][0]["shape"], [1, 5003])

    def test_coverage_leads_through_a_conjunction(self):
        [case] = self.hunt(NEEDLES, "bug.pool_setting")
        setting = [case["attrs"][key] for key in ("window", "strides", "dilations")]
        self.assertEqual(setting, [[13], [6], [5]])

    def test_a_closed_librarys_constants_are_tried(self):
        [case] = self.hunt(CLOSED, "sentinel")
        self.assertAlmostEqual(case["inputs"][0]["values"][0], -9999.9, places=2)

    def test_it_climbs_to_the_peak_of_an_error(self):
        self.call(0, "run", "--backend", CLOSED, "--kernel=peaked", "--seed=1")
        [case] = self.hunt(CLOSED, "peaked")
        self.assertAlmostEqual(case["inputs"][0]["values"][0], 37.613, places=2)

    def test_the_worst_error_is_a_case_that_passes(self):
        process = self.start(NEEDLES, "fixed.row_width", "--max-elements=256")
        self.await_inputs("fixed.row_width")
        [entry] = self.stop(process, 0)
        self.assertTrue(entry["instrumented"])
        [worst] = entry["worst_errors"]
        # It sums in double, and rounds once.
        self.assertTrue(0.4 < worst["ulps"] <= 0.51 and worst["share"] < 1, worst)
        self.call(0, "replay", "--backend", NEEDLES, "--kernel=fixed.*", worst["file"])
        [sensitivity] = entry["sensitivity"]
        self.assertTrue(2**-26 < sensitivity["overall"] < 1e-4, sensitivity)


class Findings(CampaignTest):
    def test_it_goes_on_after_each_and_saves_each_once(self):
        cases = self.hunt(CLOSED, "three_faults", 3, "--jobs=2")
        found = {case["found"]["property"] for case in cases}
        self.assertEqual(found, {"accuracy", "crash"})
        before = self.saved()
        self.assertEqual(len(before), 3)
        self.call(1, "fuzz", "--backend", CLOSED, "--kernel=three_faults", "--time=2")
        self.assertEqual(self.saved(), before)
        self.call(1, "replay", "--backend", CLOSED, "tensorcheck-corpus")

    def test_the_shortest_campaign_replays_every_saved_case(self):
        self.hunt(NEEDLES, "bug.integer_marker")
        self.hunt(NEEDLES, "bug.float_sentinel")
        fuzz = ("fuzz", "--backend", NEEDLES, "--time=0.05", "--jobs=1", "--seed=1")
        kernels = self.kernels(2, *fuzz)
        for name in ("bug.integer_marker", "bug.float_sentinel"):
            self.assertEqual(kernels[name]["status"], "failed")

    def test_a_hang_is_shrunk(self):
        [case] = self.hunt(CLOSED, "hangs", 1, "--timeout=0.5")
        self.assertEqual(case["found"]["property"], "hang")
        self.assertEqual(len(case["inputs"][0]["values"]), 1)

    def test_a_known_fault_fails_no_campaign(self):
        self.hunt(PLUGIN, "loses_nan")
        self.call(0, "corpus", "accept", "tensorcheck-corpus", "--reason=later")
        fuzz = ("fuzz", "--backend", PLUGIN, "--kernel=loses_nan", "--time=1")
        self.assertEqual(len(self.kernels(0, *fuzz)["loses_nan"]["known"]), 1)


class Lifetime(CampaignTest):
    def test_a_signal_ends_it_with_its_reports(self):
        for how in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(how):
                self.setUp()
                process = self.start(PLUGIN, "right", "--junit=report.xml")
                self.await_inputs("right")
                [entry] = self.stop(process, 0, how)
                self.assertEqual(entry["status"], "passed")
                self.assertFalse(entry["instrumented"])
                report = ElementTree.parse(self.directory / "report.xml")
                self.assertEqual(len(list(report.iter("testcase"))), 1)
                self.wait_until(lambda pid=process.pid: not family(pid))

    def test_it_resumes_from_its_inputs(self):
        process = self.start(PLUGIN, "right", "--jobs=1")
        self.await_inputs("right")
        self.stop(process, 0)
        before = set(self.await_inputs("right")[0].read_text().split("\n"))
        self.assertGreater(len(before), 20)
        fuzz = ("fuzz", "--backend", PLUGIN, "--kernel=right", "--time=1", "--jobs=1")
        self.call(0, *fuzz, "--seed=2")
        [after] = self.await_inputs("right")
        self.assertLessEqual(before, set(after.read_text().split("\n")))

    def test_damaged_inputs_are_left_and_named(self):
        name = "tensorcheck-corpus/.campaigns/right/f32-x.inputs"
        self.write(name, b"tensorcheck inputs 1\nxQ==\n???\n")
        result = self.call(0, "fuzz", "--backend", PLUGIN, "--kernel=right", "--time=1")
        self.assertIn("f32-x.inputs is damaged", result.stderr)
        self.assertTrue((self.directory / name).exists())

    def test_killing_it_leaves_no_worker(self):
        process = self.start(CLOSED, "hangs", "--jobs=2")
        self.wait_until(lambda: len(family(process.pid)) >= 5)
        process.kill()
        self.wait_until(lambda: not family(process.pid))

    def test_a_killed_worker_or_supervisor_is_no_finding(self):
        process = self.start(PLUGIN, "right", "--jobs=1")

        def at_depth(is_worker):
            return [
                pid
                for pid, parent in family(process.pid).items()
                if pid != process.pid and (parent != process.pid) == is_worker
            ]

        for is_worker in (True, False, True):
            self.await_inputs("right")
            victim = self.wait_until(lambda kind=is_worker: at_depth(kind))[0]
            os.kill(victim, signal.SIGKILL)
            self.wait_until(lambda pid=victim: set(at_depth(True)) - {pid})
        self.stop(process, 0)
        self.assertEqual(self.saved(), [])

    def test_bad_times_are_refused(self):
        for seconds in ("0", "-1", "nan", "1h"):
            result = self.call(2, "fuzz", "--backend", PLUGIN, f"--time={seconds}")
            self.assertIn("expected a number of seconds", result.stderr)


if __name__ == "__main__":
    unittest.main()
