"""Runs clang-tidy over source files, several to a translation unit.

Much of its time goes on parsing headers, so the files of a top-level folder that
have the same flags are joined. If a unit does not compile, as when two of its files use
one name, it is halved.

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

MOST_FILES = 32
# Joined to others, these define a macro or a template twice, or meet the
# overloads of Eigen's Tensor module.
LONERS = (
    "oracle/eval/tier_precise.cc",
    "oracle/special/precise.cc",
    "oracle/special/fast.cc",
    "backends/eigen/special.cc",
)
ENTRY_POINT = re.compile(
    r"^(?:\S.*\b)?(main|tensorcheck_kernel_v1|TENSORCHECK_PLUGIN|LLVMFuzzerTestOneInput)\(",
    re.MULTILINE,
)
# Clang faults libstdc++ 12 for how its stable_sort gets memory.
EXTRA_FLAGS = (
    "-Wall",
    "-Wextra",
    "-Wno-deprecated-declarations",
    "-fno-caret-diagnostics",
)
# The others only change the code that is generated, or the warnings.
MEANINGFUL_FLAG = re.compile(r" (-isystem \S+|-(?:I|D|U|m|std=|fwrapv)\S*)")
# Of a target, and of no use to its files.
IDLE_DEFINITION = re.compile(r"-D\w+_EXPORTS|-DBOOST_ALL_NO_LIB")
UNITY_MEMBER = re.compile(r'^#include "(.+)"', re.MULTILINE)
LOCAL_SCOPE = re.compile(
    r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL
)
DECLARED = re.compile(
    r"^(?!using |namespace )(?=\w)[^(={\n]*?(\w+)(?:\[\w*\])?(?:\(| = | \{| : |;)",
    re.MULTILINE,
)
Flags = tuple[str, ...]


def read_flags(build: Path) -> dict[Path, Flags]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = [
            flag
            for flag in MEANINGFUL_FLAG.findall(entry["command"])
            if not IDLE_DEFINITION.fullmatch(flag)
        ]
        file = Path(entry["file"])
        is_unity = file.parent.name == "Unity"
        for source in UNITY_MEMBER.findall(file.read_text()) if is_unity else [file]:
            flags[Path(source)] = tuple(words)
    return flags


def local_names(file: Path) -> set[str]:
    scopes = "".join(LOCAL_SCOPE.findall(file.read_text()))
    names = {name for name in DECLARED.findall(scopes) if not name.isupper()}
    return names | ({"main"} if ENTRY_POINT.search(file.read_text()) else set())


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


def join(files: list[Path], build: Path) -> tuple[Path, list[str]]:
    """Returns the unit, and where each of its lines comes from.

    Some checks look only at the main file, so the text itself is joined.
    """
    seen: set[str] = set()
    lines, origins = [], []
    for file in files:
        own = file.read_text().splitlines()
        for number, line in enumerate(own, 1):
            if line not in seen:
                lines.append(line)
                origins.append(f"{file}:{number}")
        seen.update(line for line in own if line.startswith("#include"))
    unit = build / "tidy" / "-".join(files[0].parts[-3:])
    unit.parent.mkdir(exist_ok=True)
    unit.write_text("\n".join(lines) + "\n")
    return unit, origins


def findings(files: list[Path], flags: dict[Path, Flags], build: Path) -> str:
    source, origins = join(files, build)
    command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", str(source)]
    shared = dict.fromkeys(flag for file in files for flag in flags[file])
    folders = [f"-iquote{folder}" for folder in sorted({file.parent for file in files})]
    result = subprocess.run(
        [*command, "--", *shlex.split(" ".join(shared)), *folders, *EXTRA_FLAGS],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode == 0:
        return ""
    if len(files) > 1 and "clang-diagnostic-error" in result.stdout:
        halves = files[: len(files) // 2], files[len(files) // 2 :]
        return "".join(findings(half, flags, build) for half in halves)
    place = re.compile(rf"{re.escape(str(source))}:(\d+)")
    text = place.sub(lambda match: origins[int(match[1]) - 1], result.stdout)
    return text or f"clang-tidy failed on {source}:\n{result.stderr}"


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    flags = read_flags(build)
    groups: dict[Flags, list[Path]] = defaultdict(list)
    for file in map(Path.resolve, map(Path, sys.argv[2:])):
        if file in flags:
            # Folders of headers can be pooled, and definitions cannot.
            key = (flag for flag in flags[file] if flag[1] not in "Ii")
            top = file.relative_to(Path.cwd()).parts[0]
            groups[(top, file.suffix, *sorted(key))].append(file)
        else:
            print(f"{file} is not in this build, so it is not linted")
    units = [unit for files in groups.values() for unit in pack(files)]
    units.sort(key=len, reverse=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        text = "".join(pool.map(lambda unit: findings(unit, flags, build), units))
    print(text, end="")
    return 1 if text else 0


if __name__ == "__main__":
    sys.exit(main())
