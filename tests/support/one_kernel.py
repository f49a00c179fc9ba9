"""Runs the one kernel of one_kernel.c, as its variables describe it."""

import json

from harness import PLUGIN, CommandTest

CORPUS = "tensorcheck-corpus"


def contract(**keys):
    return json.dumps({"dtypes": ["f32"], **keys})


class OneKernelTest(CommandTest):
    def entry(self, status, command, *flags, **variables):
        """Returns the first kernel's entry in the report."""
        words = (command, "--backend", PLUGIN, *flags, "--json", "report.json")
        self.output = self.call(status, *words, **variables)
        return self.read("report.json")["kernels"][0]

    def check(self, status, *flags, seed=1, cases=300, **variables):
        flags += (f"--seed={seed}", f"--cases={cases}", "--max-elements=8192")
        return self.entry(status, "run", *flags, **variables)

    def finding(self, *flags, **variables):
        (finding,) = self.check(1, *flags, **variables)["findings"]
        return finding

    def replay(self, status, *flags, **variables):
        return self.entry(status, "replay", *flags, CORPUS, **variables)

    def accept(self):
        self.call(0, "corpus", "accept", CORPUS, "--reason", "for now")

    def files(self):
        return sorted((self.directory / CORPUS).glob("*/*.json"))
