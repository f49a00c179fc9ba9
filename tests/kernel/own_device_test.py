"""A device that a plug-in brings, with handles in place of addresses."""

import os
import unittest

from harness import CommandTest, negative

BACKEND = ("--backend", os.environ["OWN_DEVICE_KERNELS"])
RUN = ("run", *BACKEND, "--seed", "1", "--cases", "120", "--max-elements=1000")


class OwnDeviceTest(CommandTest):
    def test_right_kernel_passes_in_every_layout(self):
        self.assertEqual(
            self.kernels(0, *RUN, "--kernel", "right")["right"]["cases"], 120
        )
        case = self.write("case.json", negative(1, 2, 3))
        self.call(0, "replay", *BACKEND, "--kernel", "right", "--unguarded", case)

    def test_each_fault_is_shrunk_and_replays(self):
        expected = {
            "wrong.workspace": "outside its workspace",
            "wrong.faults": "the device stopped it: a bus error",
            "wrong.writes_before": "outside y's elements, at offset -1",
        }
        found = self.kernels(1, *RUN, "--kernel", "wrong.*", "--corpus", "found")
        replayed = self.kernels(1, "replay", *BACKEND, "found")
        for name, words in expected.items():
            for kernels in (found, replayed):
                (finding,) = kernels[name]["findings"]
                self.assertIn(words, finding["message"])
                self.assertEqual(finding["elements"], 5)

    def test_a_wrong_table_is_one_error_and_accuses_no_kernel(self):
        for flaw, words in {
            "absent": "cannot open the device 'npu': none is plugged in",
            "broken": "cannot open the device 'npu': no firmware",
            "crashes": "SIGABRT",
            "short": "set it to sizeof(tc_device)",
            "odd_alignment": "must be a power of 2",
            "lacks_fill": "lacks its `fill`",
            "copies_nothing": "`download` does not give",
            "fills_words": "`fill` does not set",
        }.items():
            with self.subTest(flaw):
                error = self.call(2, *RUN, OWN_DEVICE=flaw).stderr
                self.assertEqual(error.count("\n"), 1, error)
                self.assertIn(words, error)

    def test_its_machine_errors_are_no_findings(self):
        error = self.call(2, *RUN, "--kernel", "unlicensed").stderr
        self.assertIn("the device 'npu' cannot be used: with unlicensed, ", error)
        self.assertFalse((self.directory / "tensorcheck-corpus").exists())

    def test_a_driver_that_fails_in_a_copy_accuses_no_kernel(self):
        run = (*RUN, "--kernel", "right", "--timeout", "0.3")
        for flaw, words in [
            ("aborts_in_copy", "died in the driver"),
            ("stalls_in_copy", "did not answer within 3 seconds"),
        ]:
            self.assertIn(words, self.call(2, *run, OWN_DEVICE=flaw).stderr)
        self.assertFalse((self.directory / "tensorcheck-corpus").exists())

    def test_a_replay_accuses_no_kernel_of_the_devices_death(self):
        replay = (
            "replay",
            *BACKEND,
            "--kernel",
            "witness",
            self.write("case.json", negative(1)),
        )
        result = self.call(2, *replay, OWN_DEVICE="dies")
        self.assertIn("fell off the bus", result.stderr)
        self.assertNotIn("FAILED", result.stdout)

    def test_prune_tells_of_a_device_that_fails(self):
        self.call(1, *RUN, "--kernel", "wrong.workspace")
        prune = ("corpus", "prune", *BACKEND, "--mended", "--device", "0")
        self.assertIn(
            "died in the driver",
            self.call(2, *prune, OWN_DEVICE="aborts_in_copy").stderr,
        )
        self.assertEqual(
            len(list(self.directory.glob("tensorcheck-corpus/*/*.json"))), 1
        )

    def test_a_failure_that_was_not_confirmed_is_never_called_mended(self):
        self.call(
            2, *RUN, "--kernel", "interrupts", "--jobs=1", OWN_DEVICE="interrupts"
        )
        (file,) = self.directory.glob("tensorcheck-corpus/*/*.json")
        self.assertTrue(self.read(file)["found"]["tensorcheck_intermittent"])

    def test_an_unknown_device_is_an_error(self):
        error = self.call(2, *RUN, "--contract", '{"device": "npy"}').stderr
        self.assertIn("unknown device 'npy'; the nearest is 'npu'", error)


if __name__ == "__main__":
    unittest.main()
