"""Pages that show a wrong kernel, with what its test prints.

On such a page, a block of C++ or Python that defines a test starts a file, a
`diff` block edits that file, and a `text` block is what the file's test prints.
"""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WALKTHROUGHS = [
    ROOT / name for name in ("README.md", "docs/tutorial.md", "docs/bug-or-contract.md")
]
TEST = re.compile(r"TENSORCHECK_TEST|@tensorcheck\.kernel")
# These depend on the machine's speed, or on just which cases were drawn.
FIGURES = re.compile(
    r"at case \d+|from [\d,]+ elements|[\d,]+ calls|\w{8}\.json"
    r"|(?<=cases), [\d,]+ elements.*|(?<=relative error of:).*"
    r"|(?<=worst error seen:).*|(?<=up to) x\[.*"
)


@dataclass
class Step:
    source: str
    shown: str

    @property
    def fails(self):
        return not re.match(r"(1 )?passed", self.shown)

    def lines_missing_from(self, output):
        said = FIGURES.sub("#", output)
        lines = FIGURES.sub("#", self.shown).splitlines()
        return [line for line in lines if line not in said]


def patched(source, diff):
    lines = diff.splitlines(keepends=True)
    old = "".join(line[1:] for line in lines if line[0] != "+")
    new = "".join(line[1:] for line in lines if line[0] != "-")
    assert source.count(old) == 1, diff
    return source.replace(old, new)


def steps(page, language):
    found, source = [], None
    pattern = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
    for kind, code in pattern.findall(page.read_text("utf-8")):
        if TEST.search(code):
            source = code if kind == language else None
        elif source and kind == "diff":
            source = patched(source, code)
        elif source and kind == "text":
            found.append(Step(source, code))
    return found


def wrong_kernels(language):
    sources = (step for page in WALKTHROUGHS for step in steps(page, language))
    return {step.source for step in sources if step.fails}
