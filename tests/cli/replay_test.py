"""Which kernels a saved case is run on, and what comes of it."""

import unittest

from harness import REPLAY, CommandTest, negative


def found_in(kernel):
    return {"backend": "test", "kernel": kernel, "property": "accuracy"}


class ReplayTest(CommandTest):
    def statuses(self, status, case, *flags):
        kernels = self.kernels(status, *REPLAY, *flags, self.write("case.json", case))
        return {name: kernel["status"] for name, kernel in kernels.items()}

    def test_hand_written_case_runs_on_every_kernel_of_its_op(self):
        self.assertEqual(
            self.statuses(1, negative("nan")),
            {"right": "passed", "aborts": "passed", "loses_nan": "failed"},
        )

    def test_finding_runs_on_the_kernel_that_it_was_found_in(self):
        case = negative("nan", found=found_in("loses_nan"))
        self.assertEqual(self.statuses(1, case), {"loses_nan": "failed"})

    def test_kernel_flag_overrides_that(self):
        case = negative("nan", found=found_in("loses_nan"))
        self.assertEqual(self.statuses(0, case, "--kernel", "r*"), {"right": "passed"})

    def test_finding_of_an_absent_kernel_runs_on_every_kernel_of_its_op(self):
        self.assertEqual(len(self.statuses(0, negative(1, found=found_in("gone")))), 3)

    def test_known_finding_passes_and_shows_its_reason(self):
        case = negative("nan", found=found_in("loses_nan"), known="NaN is rare")
        text = self.call(0, *REPLAY, self.write("case.json", case)).stdout
        self.assertIn("KNOWN", text)
        self.assertIn("NaN is rare", text)

    def test_finding_is_known_only_for_its_own_kernel(self):
        case = negative("nan", found=found_in("right"), known="NaN is rare")
        self.assertEqual(
            self.statuses(1, case, "--kernel", "loses_nan"), {"loses_nan": "failed"}
        )

    def test_finding_that_passes_is_mended(self):
        name = self.write("case.json", negative("nan", found=found_in("right")))
        self.assertIn("MENDED right: case.json", self.call(0, *REPLAY, name).stdout)

    def test_case_outside_the_contract_is_skipped_and_counted(self):
        self.write("cases/inside.json", negative(1))
        self.write("cases/deeper/wide.json", negative(1, dtype="f64"))
        self.write("cases/long.json", negative(*range(257)))
        kernel = self.kernels(0, *REPLAY, "--kernel", "right", "cases")["right"]
        self.assertEqual((kernel["cases"], kernel["outside_contract"]), (1, 2))

    def test_replay_writes_nothing(self):
        self.call(1, *REPLAY, self.write("case.json", negative(1, 2, "nan")))
        self.assertEqual(
            [path.name for path in self.directory.iterdir()], ["case.json"]
        )


if __name__ == "__main__":
    unittest.main()
