"""Holds the engine's folders to their floors, and to their size.

A file may include only files of its own folder, and of folders on lower floors.
A subfolder is a folder of its own. docs/design.md says what each is for.

    floors.py [ROOT]
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. Folders that share a floor may not include each other.
FLOORS = (
    "base",
    "tensor",
    "tensor/packed tensor/simd gen/choices",
    "gen corpus oracle/expr",
    "gen/fill gen/structure oracle/grad oracle/numbers",
    "oracle/special",
    "oracle/bounds",
    "oracle/eval oracle/simd",
    "oracle",
    "ops/core",
    "ops/common ops/space ops/judging",
    "ops/elementwise ops/reduce ops/linalg ops/nn ops/array ops/serving",
    "ops/formula",
    "kernel",
    "props",
    "worker shrink",
    "run/results",
    "run/findings",
    "run/check",
    "run/amend",
    "run",
    "run/corpus",
    "fuzz/search report/export",
    "fuzz report",
    "cli",
    "adapters python/engine",
)
FLOOR_OF = {name: floor for floor, row in enumerate(FLOORS) for name in row.split()}
ENGINE = {name.partition("/")[0] for name in FLOOR_OF}
# These are ordinary plug-ins, so they see only the public headers.
OUTSIDE = ("include", "backends", "examples")
MOST_FILES = 24
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def sources(root: Path, folder: str) -> list[Path]:
    suffixes = (".h", ".c", ".cc", ".cu", ".cuh")
    return sorted(
        path for path in (root / folder).rglob("*") if path.suffix in suffixes
    )


def folders_included(root: Path, file: Path) -> Iterator[tuple[str, str]]:
    """Yields each header of the engine that it names, with that header's folder."""
    for name in INCLUDE.findall(file.read_text()):
        beside = file.parent / name
        header = (beside if beside.exists() else root / name).resolve()
        if header.is_relative_to(root) and header.relative_to(root).parts[0] in ENGINE:
            yield name, header.parent.relative_to(root).as_posix()


def problems(root: Path) -> Iterator[str]:
    folders: dict[str, list[Path]] = defaultdict(list)
    for top in sorted(ENGINE):
        for file in sources(root, top):
            folders[file.parent.relative_to(root).as_posix()].append(file)
    for folder, files in folders.items():
        if folder not in FLOOR_OF:
            yield f"{folder}/ has no floor: give it one in scripts/floors.py"
            continue
        if len(files) > MOST_FILES:
            yield f"{folder}/ holds {len(files)} source files, and the most is {MOST_FILES}"
        for file in files:
            for name, other in folders_included(root, file):
                if other != folder and FLOOR_OF.get(other, -1) >= FLOOR_OF[folder]:
                    yield f"{file.relative_to(root)} includes {name}, which is not on a lower floor"
    for top in OUTSIDE:
        for file in sources(root, top):
            for name, _ in folders_included(root, file):
                yield f"{file.relative_to(root)} includes {name}, which is not public"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1]
    found = list(problems(root.resolve()))
    for problem in found:
        print(problem)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
