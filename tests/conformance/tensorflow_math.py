"""TensorFlow's functions that compute."""

import tensorflow as tf
from aliases import COMPLEX, WIDE, require
from tensorflow_ways import check, check_each, ints

# TensorFlow keeps each step in the tensors' dtype. So only functions of one step
# are checked in 16 bits.
FLOATS = ["f16", "bf16", *WIDE]
SIGNED = ["i8", "i32", "i64"]
INTEGERS = [*SIGNED, "u8"]
INEXACT = FLOATS + COMPLEX
REALS = FLOATS + INTEGERS
NUMBERS = INEXACT + INTEGERS
WIDE_INEXACT = WIDE + COMPLEX
WIDE_REALS = [*WIDE, "i32", "i64"]
WIDE_NUMBERS = WIDE_REALS + COMPLEX
DTYPES = {
    "bool": tf.bool,
    "u8": tf.uint8,
    "i32": tf.int32,
    "i64": tf.int64,
    "f16": tf.float16,
    "bf16": tf.bfloat16,
    "f32": tf.float32,
    "f64": tf.float64,
    "c64": tf.complex64,
}

check_each("Abs, Neg negative, Sign, Square square", FLOATS + SIGNED)
check_each("abs, sign", INEXACT + SIGNED)
check_each("Floor floor, Ceil ceil, Round round", FLOATS)
check("Rint rint", WIDE)
check_each(
    "Sqrt sqrt, Rsqrt rsqrt, Reciprocal reciprocal, Exp exp, Expm1 expm1, Log log,"
    "Log1p log1p, Sin sin, Cos cos, Tan tan, asin, acos, Atan atan, Sinh sinh,"
    "Cosh cosh, Tanh tanh, Asinh asinh, Acosh acosh, Atanh atanh",
    INEXACT,
)
check_each("is_nan, is_inf, is_finite, Atan2 atan2, erf, erfc", FLOATS)
check_each("Real, Imag, Conj, Angle", ["c64"])
check_each("real, imag, conj, angle", WIDE_INEXACT)
check("Complex", WIDE, lambda f, a, b: f(a, b, f"complex{16 * a.dtype.size}"))
check(
    "Cast",
    [*REALS, "bool"],
    lambda f, x, to: f(x, DTYPES[to]),
    attrs={"to": list(DTYPES)},
)

check_each("Add add, Sub subtract, Mul multiply, Div", NUMBERS)
check(
    "scalar_mul",
    WIDE_NUMBERS,
    rank=(0, 0),
    dims={},
    cases=40,
)
check("RealDiv", INEXACT)
check(
    "divide truediv",
    [*INEXACT, "i8", "i16", "u8"],  # It takes wider integers as f64.
)
check_each("FloorDiv floordiv, FloorMod floormod mod", WIDE + INTEGERS)
check_each("TruncateDiv, Mod, TruncateMod", WIDE_REALS)
check("Pow pow", INEXACT + SIGNED)
check("nextafter", WIDE)
check_each("Maximum maximum, Minimum minimum", REALS)
check_each(
    "Less less, LessEqual less_equal, Greater greater, GreaterEqual greater_equal",
    REALS,
)
check_each("Equal equal, NotEqual not_equal", [*NUMBERS, "bool"])
check_each("Invert, BitwiseAnd, BitwiseOr", INTEGERS)
check_each(
    "LogicalNot logical_not, LogicalAnd logical_and, LogicalOr logical_or, logical_xor",
    ["bool"],
)
check("Select", [*NUMBERS, "bool"], broadcast=False)

check_each("Relu, Relu6", REALS)
check("Elu", WIDE, attrs={"alpha": [1]})
check_each("Selu, Softplus softplus, Softsign softsign, log_sigmoid", WIDE)
check("Sigmoid sigmoid", WIDE_INEXACT)
check_each("TanhGrad, SigmoidGrad, SqrtGrad, RsqrtGrad, ReciprocalGrad", WIDE_INEXACT)
check_each("ReluGrad, Relu6Grad", WIDE_REALS)
check_each("EluGrad, SeluGrad, SoftplusGrad, SoftsignGrad", WIDE)

check_each(
    "erfinv, ndtri, lgamma, digamma, lbeta, igamma, igammac,"
    "bessel_i0, bessel_i1, bessel_i0e, bessel_i1e",
    WIDE,
)
# A known fault: these take a step for each unit below 0, and so seem to hang.
check("polygamma", WIDE, tensors={"x": {"range": [-1e4, "inf"]}})
check("zeta", WIDE, tensors={"q": {"range": [-1e4, "inf"]}})
check("betainc", WIDE, broadcast=False)

check("SquaredDifference squared_difference", WIDE_NUMBERS)
check(
    "ApproximateEqual",
    ["f32"],  # Its tolerance is an f32 in any dtype.
    lambda f, a, b, tolerance: f(a, b, tolerance),
    broadcast=False,
)
check_each(
    "divide_no_nan, multiply_no_nan, reciprocal_no_nan, xdivy, xlogy, xlog1py",
    WIDE_INEXACT,
)
check("AddN add_n accumulate_n", WIDE_NUMBERS, lambda f, *xs: f(list(xs)), cases=40)
check(
    "polyval",
    WIDE_NUMBERS,
    # Of one coefficient, it leaves out x's shape.
    lambda f, *xs: require(len(xs) > 2) or f(list(xs[:-1]), xs[-1]),
    cases=40,
)


def reduction(f, x, axes, keepdims):
    return f(x, ints(axes), keepdims)


check_each("Sum reduce_sum, Prod reduce_prod", WIDE_NUMBERS, reduction)
check("Mean reduce_mean", WIDE_INEXACT, reduction)
check_each("Max reduce_max, Min reduce_min", REALS, reduction)
check_each("All reduce_all, Any reduce_any", ["bool"], reduction)
check("reduce_logsumexp", WIDE, reduction)
check(
    "reduce_euclidean_norm",
    WIDE_INEXACT,
    # It keeps a complex dtype.
    lambda f, x, axes, keepdims: tf.math.real(reduction(f, x, axes, keepdims)),
)
check_each(
    "reduce_variance, reduce_std", WIDE_INEXACT, reduction, attrs={"correction": [0]}
)
check("count_nonzero", [*NUMBERS, "bool"], reduction)
check("zero_fraction", REALS)
check_each(
    "ArgMax argmax, ArgMin argmin",
    REALS,
    lambda f, x, axis: require(x.shape.rank < 8) or f(x, axis),
    attrs={"keepdims": [False]},
)
check("top_k", REALS, lambda f, x, k: tuple(f(x, k, index_type=tf.int64)))


def scan(f, x, axis, exclusive, reverse):
    return f(x, axis, exclusive, reverse)


check_each("cumsum, cumprod", WIDE_NUMBERS, scan)
check("cumulative_logsumexp", WIDE, scan)


def unsorted(f, x, ids, num_segments):
    return f(x, ids, num_segments)


# XLA has none of those whose values set their size.
check_each("segment_sum, segment_prod", WIDE_NUMBERS, xla=False)
check("segment_mean", WIDE_INEXACT, xla=False)
check_each("segment_max, segment_min", REALS, xla=False)
check_each("unsorted_segment_sum, unsorted_segment_prod", WIDE_NUMBERS, unsorted)
check_each("unsorted_segment_mean, unsorted_segment_sqrt_n", WIDE, unsorted)
check_each("unsorted_segment_max, unsorted_segment_min", REALS, unsorted)


def bincount(f, weights, values, minlength, maxlength, binary):
    return f(
        values,
        None if binary else weights,
        minlength,
        maxlength,
        weights.dtype,
        axis=-1,
        binary_output=binary,
    )


def confusion_matrix(f, weights, labels, predictions, num_classes):
    return f(labels, predictions, num_classes, weights, weights.dtype)


check("bincount", WIDE_REALS, bincount, rank=(1, 2))
check("confusion_matrix", WIDE_REALS, confusion_matrix)
check("in_top_k", ["f32"], lambda f, x, targets, k: f(targets, x, ints(k)))
check_each("is_non_decreasing, is_strictly_increasing", REALS)
check(
    "sobol_sample",
    ["i32"],
    lambda f, skip, count, dim: f(dim, count, skip),
    xla=False,
    empty=False,
)
