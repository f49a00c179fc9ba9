"""A plug-in's own ops on the command line."""

import json
import os
import unittest

from harness import PLUGIN, CommandTest

SWIGLU = os.environ["SWIGLU_PLUGIN"]
DEFINE = ("--define", SWIGLU)


class OwnOpsTest(CommandTest):
    def swiglu_case(self):
        inputs = [{"dtype": "f32", "shape": [1], "values": [x]} for x in (1024, 3)]
        return self.write("case.json", {"format": 1, "op": "swiglu", "inputs": inputs})

    def test_back_end_brings_its_ops(self):
        run = ("run", "--backend", SWIGLU, "--seed", "1", "--cases", "50")
        kernels = self.kernels(0, *run)
        self.assertEqual(
            {(kernel["op"], kernel["cases"]) for kernel in kernels.values()},
            {("swiglu", 50), ("swiglu.vjp", 50)},
        )
        replayed = self.kernels(0, "replay", "--backend", SWIGLU, self.swiglu_case())
        self.assertEqual(replayed["my_swiglu"]["cases"], 1)

    def test_eval_needs_the_definition(self):
        sample = ("sample", *DEFINE, "--op", "rotary", "--cases", "1", "--seed", "1")
        (self.directory / "own.json").write_text(self.call(0, *sample).stdout)
        self.assertIn("unknown op 'rotary'", self.call(2, "eval", "own.json").stderr)
        self.call(0, "eval", *DEFINE, "own.json")

    def test_eval_follows_the_definition(self):
        case = self.swiglu_case()
        outputs = json.loads(self.call(0, "eval", *DEFINE, case).stdout)["outputs"]
        self.assertEqual(outputs[0]["values"], [3072])

    def test_sample_obeys_the_dims(self):
        sample = ("sample", *DEFINE, "--op", "rotary", "--cases", "20", "--seed", "1")
        lines = self.call(0, *sample).stdout.splitlines()
        self.assertEqual(len(lines), 20)
        for line in lines:
            x, cos, _ = (tensor["shape"] for tensor in json.loads(line)["inputs"])
            self.assertEqual(x[-2:], [cos[0], 2 * cos[1]])

    def test_examples_pass_the_audit(self):
        globs = ("--op=swiglu*", "--op=rotary", "--op=rotary.*", "--op=matmul_bias_*")
        text = self.call(0, "audit", *DEFINE, *globs, "--dtype", "f32").stdout
        self.assertIn("9 of 9 ops pass", text)

    def test_library_without_ops_is_refused(self):
        self.assertIn("defines no op", self.call(2, "ops", "--define", PLUGIN).stderr)


if __name__ == "__main__":
    unittest.main()
