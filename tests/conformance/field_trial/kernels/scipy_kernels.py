"""SciPy's transforms, special functions and linear algebra."""

import numpy as np
import scipy.fft
import scipy.linalg
import scipy.special
import tensorcheck
from field_trial.library import Library

library = Library("scipy", globals(), dtypes=["f64"], layouts=["strided", "reversed"])


def add(function, op, **keys):
    library.add(function.__name__, op, lambda x: np.asarray(function(x)), **keys)


add(scipy.special.expit, "sigmoid")
add(scipy.special.log_expit, "log_sigmoid")
add(scipy.special.erfinv, "erfinv")
add(scipy.special.log_ndtr, "log_ndtr")
add(scipy.special.gammaln, "lgamma")
add(scipy.fft.fft, "fft", dtypes=["c128"])
add(scipy.fft.rfft, "rfft", dtypes=["f32"])
add(scipy.fft.ifft2, "ifft2", dtypes=["c64"])
# By default scipy.linalg refuses values that are not finite.
add(scipy.linalg.det, "det", values="finite")


@library.kernel("inv", values="finite")
def inv(a):
    try:
        return scipy.linalg.inv(a)
    except scipy.linalg.LinAlgError:
        raise tensorcheck.Unsupported from None  # It says that a is singular.


@library.kernel("softmax")
def softmax(x, *, axis):
    return scipy.special.softmax(x, axis)


@library.kernel("log_softmax", dtypes=["f32"])
def log_softmax(x, *, axis):
    return scipy.special.log_softmax(x, axis)


@library.kernel("logsumexp")
def logsumexp(x, *, axes, keepdims):
    return np.asarray(scipy.special.logsumexp(x, axes, keepdims=keepdims))
