"""Invalid cases: how they are reported, saved and replayed."""

import unittest

from harness import REPLAY, RUN, CommandTest


def take(axis, shape=(1,), **keys):
    """Returns a case file's object for the op `take`."""
    inputs = [
        {"dtype": "f32", "shape": shape, "fill": 0},
        {"dtype": "i64", "shape": [], "values": [0]},
    ]
    return {"format": 1, "op": "take", "attrs": {"axis": axis}, "inputs": inputs} | keys


class InvalidTest(CommandTest):
    def test_only_a_kernel_that_validates_gets_twins(self):
        kernels = self.kernels(1, *RUN)
        self.assertEqual(kernels["careful"]["status"], "passed")
        self.assertEqual(kernels["careful"]["cases"], 100)
        self.assertGreater(kernels["careful"]["invalid_twins"], 10)
        self.assertEqual(kernels["trusting"]["status"], "passed")
        self.assertEqual(kernels["trusting"]["invalid_twins"], 0)

    def test_finding_says_how_its_case_is_invalid(self):
        (finding,) = self.kernels(1, *RUN)["careless"]["findings"]
        how = "axis is out of range: the rank is 1, so there is no axis 1"
        self.assertEqual(finding["property"], "validation")
        self.assertEqual(finding["invalid"], how)
        self.assertEqual(self.read(finding["file"])["invalid"], how)
        text = self.call(1, *REPLAY, finding["file"]).stdout
        self.assertIn("FAILED careless (take, f32): validation", text)
        self.assertIn(how, text)
        self.assertIn("must return TC_INVALID_ARGUMENT, but it returned TC_OK", text)

    def test_replay_skips_a_kernel_that_does_not_validate(self):
        name = self.write("case.json", take(7, invalid="no such axis"))
        kernels = self.kernels(1, *REPLAY, name)
        self.assertEqual(
            {name: kernel["status"] for name, kernel in kernels.items()},
            {"careful": "passed", "careless": "failed", "trusting": "skipped"},
        )
        self.assertEqual(kernels["trusting"]["outside_contract"], 1)

    def test_replay_skips_one_that_is_outside_the_contract_too(self):
        self.write("cases/vector.json", take(7, invalid="no such axis"))
        self.write("cases/matrix.json", take(7, (1, 1), invalid="no such axis"))
        kernel = self.kernels(0, *REPLAY, "--kernel", "careful", "cases")["careful"]
        self.assertEqual((kernel["cases"], kernel["outside_contract"]), (1, 1))

    def test_the_mark_must_be_true(self):
        for case, message in [
            (take(7), "7 is out of range for rank 1"),
            (take(0, invalid="no such axis"), "marked 'invalid', but is a valid case"),
        ]:
            name = self.write("case.json", case)
            self.assertIn(message, self.call(2, *REPLAY, name).stderr)
            self.assertIn(message, self.call(2, "eval", name).stderr)

    def test_eval_refuses_it(self):
        name = self.write("case.json", take(7, invalid="no such axis"))
        self.assertIn(
            "an invalid case has no result: no such axis",
            self.call(2, "eval", name).stderr,
        )


if __name__ == "__main__":
    unittest.main()
