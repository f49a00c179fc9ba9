"""Saved cases are never lost or ignored, and no report is left stale."""

import os
import re
import shutil
import signal
import subprocess
import time
import unittest

from harness import PLUGIN, PROGRAM, negative
from one_kernel import CORPUS, OneKernelTest, contract

INCIDENT = {
    "format": 1,
    "op": "negative",
    "inputs": [{"dtype": "f32", "shape": [6007], "fill": 0}],
}
REPORTS = ("--json=r.json", "--junit=r.xml", "--html=r.html")


class ReportsTest(OneKernelTest):
    def text(self, name):
        return (self.directory / name).read_text()

    def test_no_report_is_written_over_an_input(self):
        shutil.copy(PLUGIN, self.directory / "lib.so")
        self.write("b.json", negative(1))
        (self.directory / "link.txt").symlink_to("a.json")
        names = [
            self.write("a.json", negative(2)),
            self.write("broken.json", b'\xef\xbb\xbf{"op": "exp", "inputs": [{'),
            self.write("x.npy", b"\x93NUMPY\x01\x00"),
            "link.txt",
            "lib.so",
        ]
        for name in names:
            for flag in ("--json", "--junit", "--html"):
                before = (self.directory / name).read_bytes()
                result = self.call(
                    2, "replay", "--backend", PLUGIN, flag, name, "b.json"
                )
                self.assertIn(f"will not write a report over {name}", result.stderr)
                self.assertEqual((self.directory / name).read_bytes(), before)
        self.call(2, "audit", "--op=exp", "--json=a.json")
        self.assertEqual(self.read("a.json")["op"], "negative")

    def test_two_reports_cannot_share_a_file(self):
        result = self.call(2, "run", "--backend", PLUGIN, "--json=r", "--html=./r")
        self.assertIn("two reports", result.stderr)

    def test_one_that_cannot_be_written_loses_no_other(self):
        words = ("--cases=20", "--json=/dev/full", "--junit=r.xml")
        result = self.call(2, "run", "--backend", PLUGIN, *words)
        self.assertIn("cannot write /dev/full", result.stderr)
        self.assertIn("1 kernel: 1 passed", result.stdout)
        self.assertIn('tests="1" failures="0"', self.text("r.xml"))

    def test_a_run_that_cannot_start_leaves_no_green_report(self):
        for slip in (
            "--kernel=nothing",
            "--jobs=0",
            "--no-such-flag",
            "--define=no.so",
        ):
            self.call(0, "run", "--backend", PLUGIN, "--cases=20", *REPORTS)
            self.call(2, "run", "--backend", PLUGIN, slip, *REPORTS)
            self.assertEqual(self.read("r.json")["kernels"], [], slip)
            self.assertTrue(self.read("r.json")["errors"])
            self.assertIn('errors="1"', self.text("r.xml"))
            self.assertNotIn('"passed"', self.text("r.html"))

    def stop(self, number, *flags, kill=os.kill):
        """Signals a run once it has begun, and returns its exit status."""
        begun = self.directory / "begun"
        begun.unlink(missing_ok=True)
        ended, held = os.pipe()
        with subprocess.Popen(
            [PROGRAM, "run", "--backend", PLUGIN, *REPORTS, *flags],
            cwd=self.directory,
            env={**os.environ, "KERNEL": "dawdles", "COPIES": "3"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[held],
            start_new_session=True,
        ) as process:
            while not begun.exists() and process.poll() is None:
                time.sleep(0.01)
            kill(process.pid, number)
        os.close(held)
        os.read(ended, 1)  # Returns once its workers have ended too.
        os.close(ended)
        return process.returncode

    def test_an_interrupted_run_writes_its_reports(self):
        for number, kill in ((signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)):
            for jobs in ("--jobs=1", "--jobs=2"):
                self.assertEqual(self.stop(number, jobs, kill=kill), 2)
                kernels = self.read("r.json")["kernels"]
                self.assertEqual([k["status"] for k in kernels], ["inconclusive"] * 3)
                self.assertGreater(sum(k["cases"] for k in kernels), 0)
                self.assertIn("interrupted", kernels[0]["reason"])
                self.assertIn("interrupted", self.text("r.xml"))

    def test_a_killed_run_leaves_no_green_report(self):
        self.call(0, "run", "--backend", PLUGIN, "--cases=20", *REPORTS)
        self.stop(signal.SIGKILL)
        self.assertEqual(self.read("r.json")["errors"], ["the run did not finish"])

    def test_the_replay_command_works_for_any_name(self):
        self.write("case.json", INCIDENT)
        kernel = {"KERNEL": "at_one_size", "NAME": "it's\ntwo \\lines"}
        result = self.call(1, "replay", "--backend", PLUGIN, "case.json", **kernel)
        command = re.search(r"replay: +(.*)", result.stdout)[1]
        pasted = subprocess.run(
            ["bash", "-c", command],
            cwd=self.directory,
            env={**os.environ, **kernel},
            capture_output=True,
            check=False,
        )
        self.assertEqual(pasted.returncode, 1, pasted.stderr)


class SavedCasesTest(OneKernelTest):
    def setUp(self):
        super().setUp()
        self.write("incident.json", INCIDENT)
        entry = self.entry(1, "shrink", "incident.json", KERNEL="at_one_size")
        self.file = entry["findings"][0]["file"]

    def test_a_renamed_kernel_keeps_its_findings_and_its_marks(self):
        found = self.finding(KERNEL="at_one_size", NAME="renamed")
        self.assertEqual(found["file"], self.file)
        self.accept()
        self.assertTrue(self.check(0, KERNEL="at_one_size", NAME="renamed")["known"])

    def test_a_mark_is_not_for_a_kernel_of_another_library(self):
        self.accept()
        shutil.copy(PLUGIN, self.directory / "other.so")
        words = ("run", "--backend=./other.so", "--cases=20")
        result = self.call(1, *words, KERNEL="at_one_size", NAME="theirs")
        self.assertIn("is for mine", result.stdout)
        self.accept()
        self.call(0, *words, KERNEL="at_one_size", NAME="theirs")

    def test_a_folder_of_several_corpora_gives_each_back_end_its_own(self):
        shutil.copy(PLUGIN, self.directory / "other.so")
        shutil.copytree(self.directory / CORPUS, self.directory / "all/first")
        words = ("run", "--backend=./other.so", "--cases=20", "--also-replay=all")
        theirs = {"KERNEL": "at_one_size", "NAME": "theirs"}
        self.call(1, *words, "--corpus=a", **theirs)
        (self.directory / "all/other").mkdir()
        self.call(0, *words, "--corpus=b", **theirs)
        self.call(1, *words, "--also-replay=all/first", "--corpus=c", **theirs)
        self.call(1, *words, "--corpus=e", KERNEL="at_one_size")
        self.write("all/first/mine/by_hand.json", INCIDENT)
        self.call(1, *words, "--corpus=d", **theirs)

    def test_libraries_that_share_a_kernel_name_stay_apart(self):
        for name in ("one", "two"):
            shutil.copy(PLUGIN, self.directory / f"{name}.so")
            words = (f"--backend=./{name}.so", f"--corpus=all/{name}", "incident.json")
            self.call(1, "shrink", *words, KERNEL="at_one_size")
        self.call(0, "corpus", "accept", "all/one", "--reason=ours")
        self.call(0, "corpus", "prune", "--corpus=all")
        self.call(
            0, "corpus", "prune", "--corpus=all", "--backend=./one.so", "--mended"
        )
        self.call(0, "corpus", "merge", "all", "--corpus=merged")
        for folder in ("all", "merged"):
            self.call(0, "replay", "--backend=./one.so", folder, KERNEL="at_one_size")
            self.call(1, "replay", "--backend=./two.so", folder, KERNEL="at_one_size")

    def test_a_limit_that_leaves_nothing_to_draw_still_replays(self):
        large = contract(dims={"*": {"min": 5000}}, rank=[1, 1])
        self.entry(1, "run", "--max-elements=9", KERNEL="at_one_size", CONTRACT=large)

    def test_a_linked_folder_is_read_and_never_pruned(self):
        elsewhere = self.directory / "elsewhere"
        (self.directory / CORPUS / "mine").rename(elsewhere)
        (self.directory / CORPUS / "mine").symlink_to(elsewhere)
        (elsewhere / "loop").symlink_to(self.directory / CORPUS)
        self.assertEqual(self.finding(KERNEL="at_one_size")["file"], self.file)
        self.call(0, "corpus", "prune", "--backend", PLUGIN, "--mended")
        self.assertTrue((self.directory / self.file).exists())
        shutil.rmtree(elsewhere)
        self.check(2)
        self.assertIn("mine: cannot read it", self.output.stderr)


if __name__ == "__main__":
    unittest.main()
