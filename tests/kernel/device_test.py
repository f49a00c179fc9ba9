"""Device kernels, against a stand-in for the CUDA driver. No GPU is used."""

import os
import unittest
from pathlib import Path

from harness import PROGRAM, CommandTest, negative

BACKEND = ("--backend", os.environ["DEVICE_KERNELS"])
RUN = ("run", *BACKEND, "--seed", "1", "--cases", "120", "--timeout", "0.5")
# AddressSanitizer catches the signal, and exits.
HAS_ASAN = b"__asan_report_load" in Path(PROGRAM).read_bytes()
KILLED = "AddressSanitizer: SEGV" if HAS_ASAN else "was killed by SIG"


class DeviceTest(CommandTest):
    def test_right_kernel_passes_in_every_layout(self):
        kernels = self.kernels(0, *RUN, "--kernel", "right*", "--max-elements=1000")
        self.assertEqual([kernel["cases"] for kernel in kernels.values()], [120, 120])

    def test_buffers_are_used_again(self):
        self.call(0, *RUN, "--kernel", "needs_its_buffers_again")

    def test_each_fault_is_shrunk_and_replays(self):
        expected = {
            "writes_past_the_end": ("memory", 5, "outside y's elements, at offset 5"),
            "changes_its_input": ("memory", 5, "changed its input x[4]"),
            "writes_past_its_workspace": ("memory", 5, "outside its workspace"),
            "reads_its_workspace": ("accuracy", 5, "depends on memory outside"),
            "writes_far_away": ("crash", 5, "CUDA_ERROR_ILLEGAL_ADDRESS"),
            "asserts": ("crash", 5, "(CUDA_ERROR_ASSERT)\nblock [0,0,0]: Assertion"),
            "never_ends": ("hang", 5, "did not return within 5 seconds"),
            "races": ("determinism", 5, "and then 77"),
            "fails_to_launch": ("error", 5, "invalid configuration"),
            "runs_on_the_host": ("crash", 1, KILLED),
        }
        kernels = self.kernels(1, *RUN, "--kernel", "wrong.*", "--corpus", "found")
        replayed = self.kernels(1, "replay", *BACKEND, "--timeout", "0.5", "found")
        self.assertEqual(set(kernels), {f"wrong.{name}" for name in expected})
        for name, (kind, elements, words) in expected.items():
            with self.subTest(name):
                (finding,) = kernels[f"wrong.{name}"]["findings"]
                self.assertEqual(finding["property"], kind)
                self.assertEqual(finding["elements"], elements)
                self.assertIn(words, finding["message"])
                (again,) = replayed[f"wrong.{name}"]["findings"]
                self.assertEqual(again["property"], kind)

    def test_flag_picks_the_device(self):
        self.call(0, *RUN, "--kernel", "needs_device_one", "--device", "1")
        self.call(1, *RUN, "--kernel", "needs_device_one")
        self.call(0, *RUN, "--kernel", "needs_device_one", TENSORCHECK_DEVICE="1")
        text = self.call(1, *RUN, "--kernel", "wrong.races", TENSORCHECK_DEVICE="1")
        self.assertIn(" --device 1 ", text.stdout)
        error = self.call(2, *RUN, "--kernel", "right*", "--device", "2").stderr
        self.assertIn("there is no CUDA device 2; the driver shows 2", error)

    def test_unguarded_replay_leaves_an_overrun_to_the_device(self):
        case = self.write("case.json", negative(1, 2, 3, 4, 5))
        replay = ("replay", *BACKEND, case, "--kernel")
        self.call(0, *replay, "reads_past_the_end")
        self.call(0, *replay, "right", "--unguarded")
        text = self.call(1, *replay, "reads_past_the_end", "--unguarded").stdout
        self.assertIn("CUDA_ERROR_ILLEGAL_ADDRESS", text)


if __name__ == "__main__":
    unittest.main()
