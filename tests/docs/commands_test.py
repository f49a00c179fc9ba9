"""The docs' commands, case files and links."""

import json
import re
import shlex
import shutil
import unittest

from blocks import PAGES, ROOT, blocks
from harness import HAS_LIBFUZZER, PLUGIN, CommandTest, negative

# These need what only another test builds, or take minutes.
ELSEWHERE = re.compile(
    r"kernel_(tests|fuzzer)|incident|\.py|eigen|onednn|opencl|audit$|zoo"
)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


class DocsTest(CommandTest):
    def case_files(self):
        codes = [code for code in blocks("json") if '"format"' in code]
        return [code for code in codes if "npy" not in code]

    def test_commands_run(self):
        shutil.copy(PLUGIN, self.directory / "libmine.so")
        (self.directory / "FILE").write_text(self.case_files()[0])
        found = {"kernel": "gone", "property": "accuracy"}
        self.write("tensorcheck-corpus/gone/a.json", negative(1, found=found))
        commands = re.findall(
            r"^(?:\S*build/)?tensorcheck (.*?)(?: +[#>].*)?$",
            "".join(blocks("sh")),
            re.MULTILINE,
        )
        commands = [line for line in commands if not ELSEWHERE.search(line)]
        self.assertGreater(len(commands), 8)
        for line in commands:
            words = shlex.split(
                re.sub(r"--(time|large-time|jobs) \d+", r"--\1 1", line)
            )
            if words[0] == "fuzz" and not HAS_LIBFUZZER:
                continue
            if words[0] == "run":
                words.append("--max-elements=4096")
            if words[0] == "run" and "--seed" not in words:
                words.append("--seed=1")
            if "--exhaustive" in words:
                words.append("--shard=1/4000")
            with self.subTest(line):
                self.call(0, *words)

    def test_case_files_open(self):
        for code in self.case_files():
            (self.directory / "case.json").write_text(code)
            self.call(2 if "invalid" in json.loads(code) else 0, "eval", "case.json")
            self.call(0, "corpus", "list", "case.json")

    def test_links_lead_somewhere(self):
        for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]:
            text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
                target = page.parent / path if path else page
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))


if __name__ == "__main__":
    unittest.main()
