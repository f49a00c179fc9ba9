"""Bad input exits with 2, and a message that names the cause."""

import json
import os
import unittest

from harness import PLUGIN, REPLAY, RUN, CommandTest, negative


class BadInputTest(CommandTest):
    def refused(self, message, *arguments, **variables):
        self.assertIn(message, self.call(2, *arguments, **variables).stderr)

    def refused_contract(self, message, **keys):
        contract = json.dumps({"dtypes": ["f32"], **keys})
        self.refused(message, *RUN, TEST_CONTRACT=contract)

    def refused_file(self, message, content):
        name = self.write("bad.json", content)
        for command in (("eval",), REPLAY):
            errors = self.call(2, *command, name).stderr
            self.assertIn("bad.json: ", errors)
            self.assertIn(message, errors)

    def test_missing_library(self):
        self.refused("gone.so: there is no such file", "run", "--backend", "gone.so")
        self.refused("unknown back end 'eigne'", "run", "--backend", "eigne")

    def test_foreign_library(self):
        foreign = os.environ["FOREIGN_LIBRARY"]
        self.refused("not export tensorcheck_kernel_v1", "run", "--backend", foreign)
        self.refused("cannot load it", "run", "--backend", self.write("a.so", b"text"))

    def test_misspelt_op(self):
        message = "unknown op 'sofmax'; the nearest is 'softmax'"
        self.refused(message, *RUN, "--op", "sofmax")
        self.refused(message, "sample", "--op", "sofmax")
        self.refused_file(message, negative(1, op="sofmax"))

    def test_misspelt_dtype(self):
        message = "unknown dtype 'f23'; the nearest is 'f32'"
        self.refused(message, *RUN, "--dtype", "f23")
        self.refused(message, "sample", "--op", "exp", "--dtype", "f23")
        self.refused_contract(message, dtypes=["f23"])
        self.refused_file(message, negative(1, dtype="f23"))

    def test_misspelt_flag_or_command(self):
        self.refused("the nearest is '--jobs'", *RUN, "--job", "2")
        self.refused("the nearest is '--backend'", "run", f"--bakend={PLUGIN}")
        self.refused("the nearest is 'replay'", "repaly")

    def test_bad_flag_value(self):
        self.refused("--jobs: expected a whole number", *RUN, "--jobs", "0")
        self.refused("but got '-1'", "sample", "--op", "exp", "--seed=-1")
        self.refused("--backend is required", "run")

    def test_misspelt_contract_key(self):
        self.refused_contract(
            "the contract of right: unknown key 'layout'; the nearest is 'layouts'",
            layout=["strided"],
        )

    def test_contract_that_no_case_can_meet(self):
        self.refused_contract(
            "no case can meet the contract",
            rank=[2, 2],
            dims={"*": {"min": 10}},
            max_elements=99,
        )

    def test_filter_that_matches_nothing(self):
        self.refused("the nearest is 'right'", *RUN, "--kernel", "rihgt")
        self.refused("has no kernel of 'exp'", *RUN, "--op", "exp")
        self.refused("--dtype matches nothing", *RUN, "--dtype", "i8")
        self.refused("matches both", *RUN, "--kernel", "right", "--op", "abs")

    def test_run_that_checks_no_case(self):
        self.refused("it declined 100 of 100", *RUN, "--kernel", "declines")
        self.refused("no case was checked", *REPLAY, ".")

    def test_malformed_case_file(self):
        self.refused_file("not valid JSON", b"\x00\xff")
        self.refused_file("expected a number", negative("one"))
        self.refused_file("it takes 2 inputs, but got 1", negative(1, op="add"))
        self.refused_file("out of range", negative(1, op="softmax", attrs={"axis": 1}))

    def test_missing_case_file(self):
        self.refused("gone.json: cannot read it", *REPLAY, "gone.json")

    def test_truncated_case_file(self):
        self.refused_file("not valid JSON", json.dumps(negative(1)).encode()[:-9])

    def test_newer_case_file(self):
        self.refused_file("its format, 5, is newer", negative(1, format=5))

    def test_oversized_case_file(self):
        def case(op, *shapes):
            inputs = [{"dtype": "f32", "shape": shape, "fill": 0} for shape in shapes]
            return {"format": 1, "op": op, "inputs": inputs}

        message = "past the limit of 67108864 elements"
        self.refused_file(message, case("negative", [10**6, 10**6]))
        message = f"past the limit of {2**34} elements"
        self.refused_file(message, case("add", [10**6, 1], [10**6]))

    def test_one_bad_file_does_not_stop_the_others(self):
        self.write("corpus/a.json", b"{")
        self.write("corpus/b.json", negative("nan"))
        for command in ((*REPLAY, "corpus"), (*RUN, "--corpus", "corpus")):
            kernels = self.kernels(2, *command)
            self.assertEqual(
                kernels["loses_nan"]["findings"][0]["file"], "corpus/b.json"
            )
            self.assertIn("corpus/a.json", self.read("report.json")["errors"][0])

    def test_place_that_cannot_be_written(self):
        file = self.write("file", b"")
        self.refused("is not a directory", *RUN, "--corpus", file)
        self.refused("cannot write the report", *RUN, "--json", f"{file}/report.json")


if __name__ == "__main__":
    unittest.main()
