"""scripts/slurm-campaign, with a mock sbatch. scripts/slurm-check has a real one."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import PLUGIN, PROGRAM, CommandTest, negative

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/slurm-campaign"
ODD = 'it\'s "50%a", $(b)'
SBATCH = f"""#!{sys.executable}
import json, os, sys
if os.environ.get("REFUSED", "?") in sys.argv[-1]:
    sys.exit(1)
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
print("41;cluster" if "shard" in sys.argv[-1] else "42")
"""


def finding(file):
    return {"property": "accuracy", "dtype": "f32", "message": "<\0>", "file": file}


class Campaign(CommandTest):
    def setUp(self):
        super().setUp()
        (self.directory / self.write("bin/sbatch", SBATCH.encode())).chmod(0o755)
        self.results = self.directory / f"results {ODD}"
        self.corpus = f"corpus {ODD}"

    def submit(self, status, *arguments, **variables):
        result = subprocess.run(
            [sys.executable, SCRIPT, "--backend", PLUGIN, "--program", PROGRAM]
            + ["--time", "1", "--shards", "2", "--results", self.results.name]
            + ["--corpus", self.corpus, "--seed", "1", *arguments],
            cwd=self.directory,
            env={
                **os.environ,
                "PATH": f"{self.directory}/bin",
                "CALLS": str(self.directory / "calls"),
                **variables,
            },
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def calls(self):
        return list(
            map(json.loads, (self.directory / "calls").read_text().splitlines())
        )

    def job(self, number, shard=""):
        """Runs a submitted job as Slurm would, and returns its status."""
        return subprocess.run(
            ["sh", self.calls()[number][-1]],
            cwd="/",
            env={**os.environ, "SLURM_ARRAY_TASK_ID": str(shard)},
            capture_output=True,
            check=False,
        ).returncode

    def merge(self, status):
        self.assertEqual(self.job(1), status)
        self.xml = self.read_junit(self.results / "report.xml")
        self.summary = (self.results / "summary.txt").read_text()
        return self.read(self.results / "report.json")

    def report(self, shard, *findings):
        kernel = {"name": "loses_nan", "op": "negative", "cases": 10 * shard}
        kernel |= {"status": "failed" if findings else "passed", "seconds": 1}
        kernel |= {"findings": findings, "known": [], "mended": []}
        report = {"kernels": [kernel], "errors": []}
        self.write(self.results / f"shard-{shard}.json", report)

    def save(self, name, *values):
        found = {"kernel": "loses_nan", "property": "accuracy"}
        return self.write(f"{self.corpus}/{name}.json", negative(*values, found=found))

    def test_submits_an_array_and_a_merge_that_runs_whatever_happens(self):
        self.submit(0, f"--sbatch=--comment={ODD}", "--merge-sbatch=--mem=1G")
        array, merge = self.calls()
        self.assertIn("--array=1-2", array)
        logs = str(self.results).replace("%", "%%")
        self.assertIn(f"--output={logs}/shard-%a.log", array)
        self.assertIn("--dependency=afterany:41", merge)
        self.assertIn(f"--comment={ODD}", set(array) & set(merge))
        self.assertIn("--mem=1G", set(merge) - set(array))

    def test_a_shard_gets_its_flags_as_they_were_typed(self):
        echo = self.write(ODD, b'#!/bin/sh\nprintf "%s\\n" "$@" >words; exit 1')
        (self.directory / echo).chmod(0o755)
        self.submit(0, "--program", f"./{echo}", "--jobs", "3", "--", "--op", ODD)
        self.assertEqual(self.job(0, shard=2), 1)
        self.assertEqual(
            (self.directory / "words").read_text().splitlines(),
            ["fuzz", f"--backend={PLUGIN}", "--time=1", "--jobs=3", "--seed=1"]
            + [f"--corpus={self.corpus}", "--op", ODD, "--shard=2/2"]
            + [f"--json={self.results}/shard-2.json"],
        )
        self.assertIn("--cpus-per-task=3", self.calls()[0])

    def test_the_merge_prunes_and_reports_each_fault_once(self):
        self.submit(0)
        small, large = self.save("a", "nan", 0), self.save("b", "nan", 0, 0)
        self.report(1, finding(large), finding(small))
        self.report(2, finding(small))
        (kernel,) = self.merge(1)["kernels"]
        self.assertEqual(kernel["findings"], [finding(small)])
        self.assertEqual((kernel["status"], kernel["cases"]), ("failed", 30))
        self.assertEqual(os.listdir(self.directory / self.corpus), ["a.json"])
        self.assertEqual([self.xml.get(k) for k in ("tests", "failures")], ["1", "1"])
        self.assertIn(r"<\x00>", self.xml.find(".//failure").text)

    def test_a_dead_shard_is_named_and_its_findings_are_reported(self):
        os.utime(self.directory / self.save("old", 1), (0, 0))
        self.submit(0)
        saved = self.save("new", "nan")
        self.report(1)
        report = self.merge(2)
        self.assertEqual(report["missing_shards"], [2])
        self.assertEqual([f["file"] for f in report["kernels"][0]["findings"]], [saved])
        self.assertIn("shard 2 gave no report", self.summary)
        self.assertIn("shard 2 gave no report", self.xml.find(".//error").text)
        self.report(2)
        self.assertEqual(self.merge(0)["errors"], [])

    def test_a_pass_in_one_shard_does_not_hide_a_doubt_in_another(self):
        self.submit(0)
        self.report(1)
        self.report(2)
        part = self.read(self.results / "shard-1.json")
        part["kernels"][0].update(status="inconclusive", reason="f16: no time")
        self.write(self.results / "shard-1.json", part)
        (kernel,) = self.merge(2)["kernels"]
        self.assertEqual(kernel["status"], "inconclusive")
        self.assertEqual(self.xml.find(".//error").text, "f16: no time")

    def test_says_what_it_cannot_do(self):
        self.assertIn("--shard=1/2 cannot", self.submit(2, "--", "--shard=1/2"))
        self.assertIn("--array=1 cannot", self.submit(2, "--sbatch=--array=1"))
        self.assertIn("program sbatch", self.submit(2, PATH="/nowhere"))
        self.assertIn("refused the job array", self.submit(2, REFUSED="shard.sh"))
        self.assertIn("after job 41, run sh", self.submit(2, REFUSED="merge.sh"))
        self.assertIn("is not empty", self.submit(2))


if __name__ == "__main__":
    unittest.main()
