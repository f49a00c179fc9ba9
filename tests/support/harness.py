"""Runs the program, as ctest's environment names it, in a temporary directory."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

PROGRAM = os.environ["TENSORCHECK"]
PLUGIN = os.environ["TEST_PLUGIN"]
# Set by scripts/test --full.
IN_DEPTH = os.environ.get("TENSORCHECK_FULL_TESTS") == "1"
HAS_LIBFUZZER = os.environ.get("HAS_LIBFUZZER") != "0"
needs_libfuzzer = unittest.skipUnless(HAS_LIBFUZZER, "there is no libFuzzer")
RUN = ("run", "--backend", PLUGIN, "--seed", "1", "--cases", "100")
REPLAY = ("replay", "--backend", PLUGIN)

# By junit-10.xsd of Jenkins's xUnit plug-in: the attributes that an element must
# have, those that it may have, and its possible children.
JUNIT = {
    "testsuites": ("", "name time tests failures errors", "testsuite"),
    "testsuite": (
        "name tests failures errors",
        "time skipped",
        "properties testcase system-out system-err",
    ),
    "properties": ("", "", "property"),
    "property": ("name value", "", ""),
    "testcase": (
        "name",
        "time classname",
        "skipped error failure system-out system-err",
    ),
    **dict.fromkeys(["skipped", "error", "failure"], ("", "type message", "")),
    **dict.fromkeys(["system-out", "system-err"], ("", "", "")),
}


def negative(*values, dtype="f32", **keys):
    """Returns a case file's object for the op `negative`."""
    tensor = {"dtype": dtype, "shape": [len(values)], "values": values}
    return {"format": 1, "op": "negative", "inputs": [tensor], **keys}


class CommandTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def write(self, name, content):
        """Writes bytes as they are, and all else as JSON. Returns the name."""
        if not isinstance(content, bytes):
            content = json.dumps(content).encode()
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return name

    def read(self, name):
        return json.loads((self.directory / name).read_text())

    def read_junit(self, name):
        """Returns the root of a report, which must have a form that Jenkins takes."""
        root = ElementTree.parse(self.directory / name).getroot()
        for one in root.iter():
            needed, optional, children = (set(x.split()) for x in JUNIT[one.tag])
            self.assertEqual(set(one.attrib) - optional, needed, one.tag)
            self.assertLessEqual({child.tag for child in one}, children, one.tag)
        return root

    def call(self, status, *arguments, **variables):
        """Runs the program, which must exit with that status."""
        result = subprocess.run(
            [PROGRAM, *arguments],
            cwd=self.directory,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def kernels(self, status, *arguments):
        """Returns the entries of the JSON report, by name."""
        self.call(status, *arguments, "--json", "report.json")
        return {entry["name"]: entry for entry in self.read("report.json")["kernels"]}
