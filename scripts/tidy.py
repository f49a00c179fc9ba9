"""Runs clang-tidy over source files, several to a translation unit.

Nearly all of its time goes on the standard library's headers, so files with the
same flags are joined. If a unit is not clean, for a finding or because two of
its files use one name, it is halved until its files stand alone.

    tidy.py BUILD_DIR FILE...
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MOST_FILES = 24
# Joined to others, these define a macro or a template twice, or meet the
# overloads of Eigen's Tensor module.
LONERS = (
    "oracle/eval/tier_precise.cc",
    "oracle/special/precise.cc",
    "backends/eigen/special.cc",
)
ENTRY_POINT = re.compile(
    r"^\S.*\b(main|tensorcheck_kernel_v1|LLVMFuzzerTestOneInput)\(", re.MULTILINE
)
# The commands are g++'s, and clang does not know all of their warning flags.
# It also faults libstdc++ 12 for how its stable_sort gets memory.
EXTRA_FLAGS = (
    "-Wno-unknown-warning-option",
    "-Wno-deprecated-declarations",
    "-Qunused-arguments",
    "-fno-caret-diagnostics",
)
PRECOMPILED = re.compile(r" -include \S*cmake_pch\S*")
UNITY_MEMBER = re.compile(r'^#include "(.+)"', re.MULTILINE)
LOCAL_SCOPE = re.compile(
    r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL
)
DECLARED = re.compile(
    r"^(?=\w)[^(={\n]*?(\w+)(?:\[\w*\])?(?:\(| = | \{| : |;)", re.MULTILINE
)
Flags = tuple[str, ...]


def read_flags(build: Path) -> dict[Path, Flags]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(PRECOMPILED.sub("", entry["command"]))
        file = Path(entry["file"])
        is_unity = file.parent.name == "Unity"
        for source in UNITY_MEMBER.findall(file.read_text()) if is_unity else [file]:
            flags[Path(source)] = tuple(words[1 : words.index("-o")])
    return flags


def local_names(file: Path) -> set[str]:
    scopes = "".join(LOCAL_SCOPE.findall(file.read_text()))
    names = set(DECLARED.findall(scopes)) - {"TEST", "TEST_F", "TEST_P"}
    return names | set(ENTRY_POINT.findall(file.read_text()))


def pack(files: list[Path]) -> list[list[Path]]:
    """Returns units whose files are unlikely to clash."""
    alone = [file for file in files if file.as_posix().endswith(LONERS)]
    units: list[tuple[list[Path], set[str]]] = []
    for file in files:
        if file in alone:
            continue
        names = local_names(file)
        for members, taken in units:
            if len(members) < MOST_FILES and taken.isdisjoint(names):
                members.append(file)
                taken.update(names)
                break
        else:
            units.append(([file], names))
    return [members for members, _ in units] + [[file] for file in alone]


def join(files: list[Path], build: Path) -> Path:
    """Some checks look only at the main file, so the text itself is joined."""
    seen: set[str] = set()
    lines = []
    for file in files:
        own = file.read_text().splitlines()
        lines += [line for line in own if line not in seen]
        seen.update(line for line in own if line.startswith("#include"))
    unit = build / "tidy" / "-".join(files[0].parts[-3:])
    unit.parent.mkdir(exist_ok=True)
    unit.write_text("\n".join(lines) + "\n")
    return unit


def findings(files: list[Path], flags: Flags, build: Path) -> str:
    source = join(files, build) if len(files) > 1 else files[0]
    folders = [f"-iquote{folder}" for folder in {file.parent for file in files}]
    command = ["clang-tidy-19", "--quiet", "--config-file=.clang-tidy", str(source)]
    result = subprocess.run(
        [*command, "--", *flags, *folders, *EXTRA_FLAGS],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode == 0:
        return ""
    if len(files) == 1:
        return f"{files[0]} is not clean:\n{result.stdout}{result.stderr}"
    half = len(files) // 2
    return findings(files[:half], flags, build) + findings(files[half:], flags, build)


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    flags = read_flags(build)
    groups: dict[Flags, list[Path]] = defaultdict(list)
    for file in map(Path.resolve, map(Path, sys.argv[2:])):
        if file in flags:
            groups[flags[file]].append(file)
        else:
            print(f"{file} is not in this build, so it is not linted")
    units = [(unit, key) for key, files in groups.items() for unit in pack(files)]
    units.sort(key=lambda unit: -len(unit[0]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        text = "".join(pool.map(lambda unit: findings(unit[0], unit[1], build), units))
    print(text, end="")
    return 1 if text else 0


if __name__ == "__main__":
    sys.exit(main())
