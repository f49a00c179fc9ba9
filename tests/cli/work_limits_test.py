"""A small file or contract that asks for vast work is refused, with the limit."""

import json
import unittest

from harness import REPLAY, CommandTest

SCALE = "TENSORCHECK_LIMIT_SCALE"
EXACT_LIMIT = "past the limit of 6.0 billion steps"
JUDGING_LIMIT = "past the limit of 16.0 billion steps"
MEMORY_LIMIT = "past the limit of 1.7 GB of memory"


def filled(shape, fill=1, dtype="f32", **keys):
    return {"dtype": dtype, "shape": shape, "fill": fill, **keys}


def case(op, *inputs, **attrs):
    return {"format": 1, "op": op, "attrs": attrs, "inputs": inputs}


def matmul(n, fill=0.5, dtype="f32", **keys):
    return case("matmul", *[filled([n, n], fill, dtype, **keys)] * 2)


def igamma(count, parameter):
    return case("igamma", *[filled([count], parameter)] * 2)


def pool(shape, window):
    return case("avg_pool", filled(shape), window=window, padding="same_upper")


def band(n):
    return case("lrn", filled([1, n]), axis=1, radius=64, alpha=1, beta=1, bias=1)


class WorkLimitsTest(CommandTest):
    def refusal(self, command, content, **variables):
        result = self.call(2, *command, self.write("case.json", content), **variables)
        if command == ("eval",):
            self.assertEqual(result.stdout, "")
        return result.stderr

    def values(self, content, **variables):
        result = self.call(0, "eval", self.write("case.json", content), **variables)
        return json.loads(result.stdout)["outputs"][0]["values"]

    def test_eval_refuses_vast_work(self):
        square = filled([1, 1, 4096, 8])
        cases = [
            matmul(1000),
            igamma(500_000, 9000),
            case("fft", filled([500_009], [1, 0], "c64")),
            case("inv", filled([800, 800])),
            case("lgamma", filled([1 << 20], 2.5)),
            case("attention", square, square, square, scale=1),
            pool([8, 8, 64, 64], [63, 63]),
        ]
        for content in cases:
            with self.subTest(content["op"]):
                error = self.refusal(("eval",), content)
                self.assertIn(f"the exact result of {content['op']} takes", error)
                self.assertIn(EXACT_LIMIT, error)
                self.assertIn(SCALE, error)

    def test_tables_are_refused_before_they_are_made(self):
        for content in (pool([1, 1, 3], [1 << 26]), band(1 << 20)):
            for command in (("eval",), REPLAY):
                with self.subTest(content["op"], command=command[0]):
                    self.assertIn(MEMORY_LIMIT, self.refusal(command, content))

    def test_replay_and_shrink_refuse_vast_work(self):
        cases = [
            igamma(1 << 20, 1e5),
            pool([16, 16, 64, 64], [127, 127]),
        ]
        for content in cases:
            for command in (REPLAY, ("shrink", *REPLAY[1:])):
                with self.subTest(content["op"], command=command[0]):
                    error = self.refusal(command, content)
                    self.assertIn(f"{content['op']}: judging it takes about", error)
                    self.assertIn(JUDGING_LIMIT, error)

    def test_replay_takes_what_is_too_large_for_eval(self):
        content = case("negative", filled([1 << 23], 2))
        self.assertIn("past the limit", self.refusal(("eval",), content))
        contract = json.dumps({"dtypes": ["f32"], "max_elements": 1 << 23})
        self.call(0, *REPLAY, "--kernel", "right", "case.json", TEST_CONTRACT=contract)

    def test_a_wide_range_of_exponents_costs_more(self):
        plain = filled([2000], 0, "f64")
        wide = {**plain, "at": [[0, 1e300], [1, 1e-300]]}
        scale = {SCALE: "0.01"}
        self.assertEqual(self.values(case("exp", plain), **scale), [1] * 2000)
        error = self.refusal(("eval",), case("exp", wide), **scale)
        self.assertIn("past the limit of 0.0600 billion steps", error)

    def test_work_that_no_estimate_foresees_is_stopped(self):
        scale = {SCALE: "0.01"}
        at_zero = case("igamma", filled([200], 9000), filled([200], 0))
        self.assertEqual(self.values(at_zero, **scale), [0] * 200)
        error = self.refusal(("eval",), igamma(200, 9000), **scale)
        self.assertIn("takes more work, past the limit", error)

    def test_the_variable_scales_the_limit(self):
        error = self.refusal(("eval",), matmul(40), **{SCALE: "0.001"})
        self.assertIn("past the limit of 0.0060 billion steps", error)
        self.assertEqual(self.values(matmul(40), **{SCALE: "0.1"}), [10] * 1600)
        error = self.refusal(("eval",), matmul(2), **{SCALE: "lots"})
        self.assertIn(f"{SCALE} must be a number above 0, but is 'lots'", error)

    def test_export_leaves_out_a_result_that_is_past_the_limit(self):
        name = self.write("case.json", matmul(1000))
        program = self.call(0, "export", name, "--as", "numpy").stdout
        self.assertIn("There is no expected result", program)
        self.assertIn("[1000, 1000]", program)

    def test_sample_refuses_an_attribute_that_sizes_too_much(self):
        attrs = {
            "repeat": {"repeats": [[1 << 26]]},
            "strided_slice_grad": {"shape": [[1 << 26]]},
        }
        for op, own in attrs.items():
            with self.subTest(op):
                contract = json.dumps({"dtypes": ["f32"], "empty": False, "attrs": own})
                arguments = ("--op", op, "--seed", "1", "--contract", contract)
                error = self.call(2, "sample", *arguments).stderr
                self.assertIn("no case can meet the contract", error)
                self.assertRegex(error, "max_elements|limit of 67108864 elements")


if __name__ == "__main__":
    unittest.main()
