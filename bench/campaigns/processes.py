"""What /proc says of a campaign that was started in a session of its own."""

import contextlib
import re
from pathlib import Path


def family(session: int) -> dict[int, int]:
    """Returns its live processes, each with its parent."""
    members = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            fields = (path / "stat").read_text().rpartition(")")[2].split()
            if int(fields[3]) == session and fields[0] != "Z":
                members[int(path.name)] = int(fields[1])
    return members


def resident_megabytes(pid: int) -> float:
    with contextlib.suppress(OSError):
        if found := re.search(
            r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()
        ):
            return int(found[1]) / 1024
    return 0
