"""What the checks of each library share."""

import functools
import inspect
import json
import subprocess
from pathlib import Path

import tensorcheck

WIDE = ["f32", "f64"]
COMPLEX = ["c64", "c128"]


def require(condition):
    """Declines a case by a rule that no contract can state."""
    if not condition:
        raise tensorcheck.Unsupported


def signature_of(function, skip=0):
    """The engine passes a kernel the attributes that its signature names."""
    return inspect.Signature([*inspect.signature(function).parameters.values()][skip:])


@functools.cache
def catalogue():
    """Returns each alias's op, as `ops --json` has it."""
    program = Path(tensorcheck.__file__).with_name("bin") / "tensorcheck"
    listing = subprocess.run(
        [program, "ops", "--json"], check=True, capture_output=True
    )
    return {alias: op for op in json.loads(listing.stdout) for alias in op["aliases"]}


def unchecked(libraries, groups):
    """Returns the aliases of those libraries that no group has.

    The aliases in a group are checked together, so they must be of one op.
    """
    ops = {
        alias: op["name"]
        for alias, op in catalogue().items()
        if alias.partition(":")[0] in libraries and not alias.endswith(".vjp")
    }
    for group in groups:
        assert len({ops[alias] for alias in group}) == 1, group
    return set(ops).difference(*groups)
