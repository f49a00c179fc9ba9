"""The field trial: other people's kernels, each under a first contract.

docs/findings.md has the method and the results. A contract here holds only what the
library's interface and manual say. Never add a key because a run has failed.
"""
