"""The docs' blocks of code.

As a program, it writes the C++ ones to two files: the tests, and the plug-in.

    blocks.py TESTS PLUGIN
"""

import re
import sys
from pathlib import Path

from walkthroughs import ROOT, wrong_kernels

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PLUGIN = "TENSORCHECK_PLUGIN"


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```$", re.MULTILINE | re.DOTALL)
    return [code for page in pages for code in pattern.findall(page.read_text("utf-8"))]


def right_blocks(language, pages=PAGES):
    wrong = wrong_kernels(language)
    return [code for code in blocks(language, pages) if code not in wrong]


def program():
    # examples/softmax_cuda_test.cu stands for the one that needs nvcc.
    on_host = [
        code for code in right_blocks("cpp") if "<<<" not in code and PLUGIN not in code
    ]
    include = re.compile(r"^#include .*\n", re.MULTILINE)
    text = "".join(include.findall("".join(on_host))) + '#include "readers_kernels.h"\n'
    for number, code in enumerate(on_host):
        body = include.sub("", code).replace("MyKernels", f"Block{number}")
        text += f"namespace block{number} {{\n{body}}}\n"
    return text


def plugin():
    # tests/opencl has the one that needs OpenCL.
    (code,) = (
        code for code in blocks("cpp") if PLUGIN in code and "opencl" not in code
    )
    return code


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(program(), "utf-8")
    Path(sys.argv[2]).write_text(plugin(), "utf-8")
