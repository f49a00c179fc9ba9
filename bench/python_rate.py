#!/usr/bin/env python3
"""Times the check of a NumPy kernel, beside a Hypothesis test of the same kernel.

It needs the Python package and Hypothesis.
"""

import argparse
import tempfile
import time
from typing import Any

import numpy as np
import tensorcheck
from hypothesis import HealthCheck, given, settings
from hypothesis.extra import numpy as arrays


def kernel(x: Any) -> Any:
    return np.tanh(x)


def with_tensorcheck(cases: int, most: int) -> tuple[int, int]:
    test = tensorcheck.kernel("tanh", dtypes=["f32"], max_elements=most, large_time=0)(
        kernel
    )
    with tempfile.TemporaryDirectory() as corpus:
        [report] = test(seed=1, cases=cases, corpus=corpus).kernels
    return report.cases, report.elements


def with_hypothesis(cases: int, most: int) -> tuple[int, int]:
    sizes = []
    shapes = arrays.array_shapes(min_dims=0, max_dims=2, max_side=int(most**0.5))

    def test(x: Any) -> None:
        sizes.append(x.size)
        np.testing.assert_allclose(kernel(x), np.tanh(x.astype("f8")), 1e-6, 1e-5)

    quiet = {
        "database": None,
        "deadline": None,
        "suppress_health_check": [*HealthCheck],
    }
    limits = settings(max_examples=cases, derandomize=True, **quiet)
    limits(given(arrays.arrays("f4", shapes))(test))()
    return len(sizes), sum(sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-elements", type=int, default=1024)
    most = parser.parse_args().max_elements
    for check, count in ((with_tensorcheck, 100_000), (with_hypothesis, 3000)):
        start = time.perf_counter()
        cases, elements = check(count, most)
        rate = cases / (time.perf_counter() - start)
        print(
            f"{check.__name__:18}{rate:8.0f} cases/s{elements / cases:8.0f} elements each"
        )


if __name__ == "__main__":
    main()
