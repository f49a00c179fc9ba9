"""Sets a formula's own result beside that of the function that it was traced from."""

import copy

import numpy as np
from tensorcheck._arguments import results_in
from tensorcheck._tracing.examples import Examples
from tensorcheck._tracing.trace import Tracer


def assert_same_results(function, *arrays):
    examples = Examples(function, arrays, {})
    tracer = Tracer(function, examples, False, range(len(examples.inputs)))
    trace = tracer.trace(tracer.form_of())
    own = copy.deepcopy(arrays)
    wanted = results_in(function(*own)) + [
        own[i] for i in trace.updated if i < len(own)
    ]
    wanted = Examples(
        lambda *results: None,
        [np.asarray(y) if isinstance(y, np.generic) else y for y in wanted],
        {},
    )
    assert len(trace.outputs) >= len(wanted.inputs)
    for value, y in zip(trace.outputs, wanted.inputs):
        assert (value.dtype, value.shape) == (y.dtype, y.shape)
        got = trace.formula.concrete(value, "the test")
        np.testing.assert_allclose(
            got.astype(float), y.values.astype(float), rtol=2e-4, atol=2e-5
        )
