"""Every `tf:` and `tf.math:` name on TensorFlow's CPU kernels.

scripts/conformance runs this. docs/findings.md has what it found.
"""

import aliases
import tensorflow_arrays  # noqa: F401
import tensorflow_layers  # noqa: F401
import tensorflow_math  # noqa: F401
import tensorflow_ways
import tensorflow_windows  # noqa: F401

globals().update(tensorflow_ways.TESTS)


def test_every_name_is_checked():
    assert not aliases.unchecked({"tf", "tf.math"}, tensorflow_ways.GROUPS)
