"""Runs a campaign until something is seen, so that no test depends on speed."""

import os
import signal
import subprocess
import time

from harness import PROGRAM, CommandTest


class CampaignTest(CommandTest):
    def start(self, backend, kernel, *flags):
        process = subprocess.Popen(
            [
                *(PROGRAM, "fuzz", "--backend", backend, "--kernel", kernel),
                *("--time=200", "--seed=1", "--json=report.json", *flags),
            ],
            cwd=self.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_until(self, condition):
        deadline = time.monotonic() + 100
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        return result

    def await_findings(self, process, count):
        for line in process.stdout:
            count -= line.startswith("  replay: ")
            if count == 0:
                return
        self.fail("the campaign ended")

    def await_inputs(self, kernel):
        folder = self.directory / "tensorcheck-corpus/.campaigns" / kernel
        return self.wait_until(lambda: list(folder.glob("*.inputs")))

    def stop(self, process, status, how=signal.SIGTERM):
        """Signals all its processes, as a terminal does. Returns its kernels."""
        os.killpg(process.pid, how)
        output = process.stdout.read()
        self.assertEqual(process.wait(), status, output)
        return self.read("report.json")["kernels"]

    def hunt(self, backend, kernel, count=1, *flags):
        """Returns that many findings, as their files' contents."""
        process = self.start(backend, kernel, *flags)
        self.await_findings(process, count)
        [entry] = self.stop(process, 1)
        self.assertEqual(len(entry["findings"]), count)
        return [self.read(finding["file"]) for finding in entry["findings"]]

    def saved(self):
        return sorted(self.directory.glob("tensorcheck-corpus/[!.]*/*.json"))
