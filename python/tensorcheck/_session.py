"""What pytest's options set for every check, while it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ._progress import Progress
from ._server import Settings

DEFAULT_CORPUS = "tensorcheck-corpus"


@dataclass(frozen=True)
class Session:
    settings: Settings = field(default_factory=lambda: Settings(DEFAULT_CORPUS))
    # They replace a contract's own. None takes a key out.
    contract_keys: Mapping[str, Any] = field(default_factory=dict)
    contract_flag: str = ""  # The option that gave them.
    progress: Progress = field(default_factory=Progress)
    # Names a run of pytest. Between the checks of a script or a notebook, anything
    # that an import depends on may be edited or rebuilt.
    run: str | None = None


# One pytest may run inside another. The last is in force.
sessions = [Session()]
