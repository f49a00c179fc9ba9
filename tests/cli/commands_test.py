"""What each command prints."""

import contextlib
import json
import os
import pty
import re
import shlex
import subprocess
import unittest

from harness import PLUGIN, PROGRAM, RUN, CommandTest, negative


class HelpTest(CommandTest):
    def test_lists_every_command_and_its_flags(self):
        overview = self.call(0, "--help").stdout
        for command, words in {
            "run": "--backend --op --kernel --dtype --cases --max-elements --seed --jobs",
            "replay": "--backend --kernel --json",
            "eval": "FILE",
            "sample": "--op --dtype --cases --seed",
            "ops": "--json",
        }.items():
            self.assertRegex(overview, rf"\n  {command} ")
            text = self.call(0, command, "--help").stdout
            for word in words.split():
                self.assertIn(word, text)


class RunTest(CommandTest):
    def test_report_of_a_passing_kernel(self):
        kernels = self.kernels(0, *RUN, "--kernel", "ri*")
        self.assertEqual(list(kernels), ["right"])
        expected = {
            "op": "negative",
            "status": "passed",
            "cases": 100,
            "unsupported": 0,
            "unjudged": 0,
            "findings": [],
        }
        self.assertEqual({key: kernels["right"][key] for key in expected}, expected)
        self.assertGreater(kernels["right"]["elements"], 100)
        self.assertIsInstance(kernels["right"]["seconds"], float)

    def test_report_of_findings(self):
        kernels = self.kernels(2, *RUN, "--corpus", "found")
        self.assertEqual(
            [kernel["status"] for kernel in kernels.values()],
            ["passed", "failed", "failed", "inconclusive", "inconclusive"],
        )
        self.assertEqual(kernels["declines"]["unsupported"], 100)
        for name, fault, size in (("aborts", "crash", 3), ("loses_nan", "accuracy", 1)):
            (finding,) = kernels[name]["findings"]
            self.assertEqual((finding["property"], finding["elements"]), (fault, size))
            self.assertGreater(finding["shrink_calls"], 0)
            found = self.read(finding["file"])["found"]
            self.assertEqual((found["kernel"], found["property"]), (name, fault))

    def test_inconclusive_kernels_are_errors(self):
        errors = self.call(2, *RUN).stderr
        self.assertIn("error: novel: unknown op 'no_such_op'", errors)
        self.assertIn("error: declines: f32: it declined 100 of 100", errors)

    def test_failure_shows_the_case_and_a_command_that_replays_it(self):
        text = self.call(
            1, *RUN, "--kernel", "loses_nan", "--corpus", "it's here"
        ).stdout
        self.assertRegex(
            text,
            r"FAILED loses_nan \(negative, f32\): accuracy, at case \d+; "
            r"shrunk from [\d,]+ elements? to 1 in \d+ calls\n  x = f32\[\] nan\n",
        )
        _, *arguments = shlex.split(re.search(r"replay: +(.*)", text)[1])
        self.assertIn("0, but the exact result is nan", self.call(1, *arguments).stdout)

    def test_printed_seed_repeats_the_run(self):
        command = ("run", "--backend", PLUGIN, "--kernel", "right", "--cases", "50")
        first = self.call(0, *command).stdout
        seed = re.search(r"with seed (\d+)", first)[1]
        again = self.call(0, *command, "--seed", seed).stdout
        self.assertEqual(again.splitlines()[:2], first.splitlines()[:2])

    def test_max_elements_limits_the_cases(self):
        self.call(0, *RUN, "--kernel", "aborts", "--max-elements", "2")

    def test_output_in_a_pipe_is_plain(self):
        result = self.call(2, *RUN)
        self.assertNotIn("\x1b", result.stdout + result.stderr)

    def test_terminal_gets_a_progress_line(self):
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        # More cases than it could finish before the first update.
        command = ("run", "--backend", PLUGIN, "--kernel", "right", "--seed", "1")
        with subprocess.Popen(
            [PROGRAM, *command, "--cases", "100000000"],
            cwd=self.directory,
            stdout=terminal,
            stderr=terminal,
        ) as process:
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError):
                while b"\x1b[K" not in shown:
                    shown += os.read(reader, 4096)
            process.terminate()
        self.assertRegex(
            shown.decode(), r"\r\[[# ]{20}\] +\d+% +\d+ of 100000000 cases"
        )


class InspectTest(CommandTest):
    def evaluate(self, content):
        return json.loads(self.call(0, "eval", self.write("case.json", content)).stdout)

    def test_eval_prints_the_exact_result(self):
        case = negative("-inf", 0.5, op="softmax", attrs={"axis": -1})
        self.assertEqual(
            self.evaluate(case),
            {"outputs": [{"dtype": "f32", "shape": [2], "values": [0, 1]}]},
        )

    def test_eval_keeps_every_bit_of_an_integer(self):
        outputs = self.evaluate(negative(1, dtype="u64"))["outputs"]
        self.assertEqual(outputs[0]["values"], [2**64 - 1])

    def test_eval_reads_a_hand_edited_file(self):
        clean = negative(1.0, 2.5, op="softmax", attrs={"axis": 0})
        edited = negative(1, 2.5, op="softmax", attrs={"axis": 0.0})
        text = json.dumps(edited, indent=2, sort_keys=True).replace("\n", "\r\n")
        self.assertEqual(self.evaluate(text.encode("utf-8-sig")), self.evaluate(clean))

    def test_sample_prints_cases_that_follow_from_the_seed(self):
        command = ("sample", "--op", "conv", "--dtype", "f16", "--cases", "5", "--seed")
        text = self.call(0, *command, "3").stdout
        self.assertEqual(self.call(0, *command, "3").stdout, text)
        self.assertNotEqual(self.call(0, *command, "4").stdout, text)
        cases = [json.loads(line) for line in text.splitlines()]
        self.assertEqual([case["op"] for case in cases], ["conv"] * 5)
        for case in cases:
            self.assertEqual(self.evaluate(case)["outputs"][0]["dtype"], "f16")

    def test_ops_lists_names_and_dtypes(self):
        ops = {
            op["name"]: op for op in json.loads(self.call(0, "ops", "--json").stdout)
        }
        self.assertEqual(ops["all"]["dtypes"], ["bool"])
        self.assertEqual(len(ops["copy"]["dtypes"]), 17)
        self.assertIsInstance(ops["softmax"]["aliases"], list)
        self.assertIn("\nsoftmax(x, axis=)\n", self.call(0, "ops").stdout)


if __name__ == "__main__":
    unittest.main()
