"""Every `chainer:` name on Chainer's CPU kernels, and their backward passes.

scripts/conformance runs this. docs/findings.md has what it found.
"""

import aliases
import chainer_arrays  # noqa: F401
import chainer_images  # noqa: F401
import chainer_layers  # noqa: F401
import chainer_losses  # noqa: F401
import chainer_math  # noqa: F401
import chainer_noise  # noqa: F401
import chainer_passes
import chainer_sequences  # noqa: F401
import chainer_windows  # noqa: F401

globals().update(chainer_passes.TESTS)


def test_every_name_is_checked():
    assert not aliases.unchecked({"chainer"}, chainer_passes.GROUPS)
