"""OpenBLAS, from Debian, through CBLAS and LAPACK's Fortran interface."""

import ctypes
from ctypes import byref, c_double, c_float, c_int, c_size_t, c_void_p

import numpy as np
import tensorcheck
from field_trial.library import Library

blas = ctypes.CDLL("libopenblas.so.0")
library = Library("openblas", globals(), offset_bits=32)

DTYPES = {"s": "f32", "d": "f64", "c": "c64", "z": "c128"}
REALS = {"s": c_float, "d": c_double}
ROW_MAJOR, AS_IT_IS, TRANSPOSED = 101, 111, 112
MATRICES = {"rank": (2, 2)}
PADDED = MATRICES | {"layouts": ["padded", "padded_output", "unaligned"]}
VECTOR = {"rank": (1, 1), "layouts": ["unaligned"]}
REDUCED = VECTOR | {"attrs": {"axes": [[0]], "keepdims": [False]}}
SEARCHED = VECTOR | {"attrs": {"axis": [0], "keepdims": [False]}}
PLAIN = {"transpose_a": [False], "transpose_b": [False]}
ONE = {"in": [1]}


def call(name, *arguments, result=None):
    function = getattr(blas, name)
    function.restype = result
    return function(
        *(c_void_p(x.ctypes.data) if type(x) is np.ndarray else x for x in arguments)
    )


def matrix(x):
    """A matrix and its leading dimension."""
    return x, max(x.strides[0] // x.itemsize, x.shape[1], 1)


def scalar(letter, value):
    if letter in REALS:
        return REALS[letter](value)
    return np.array([value], {"c": np.complex64, "z": np.complex128}[letter])


def multiply(name, a, b, c, alpha, beta, transposes):
    flags = [TRANSPOSED if flag else AS_IT_IS for flag in transposes]
    sizes = *c.shape, a.shape[0 if transposes[0] else 1]
    alpha, beta = scalar(name[0], alpha), scalar(name[0], beta)
    operands = alpha, *matrix(a), *matrix(b), beta, *matrix(c)
    call(f"cblas_{name}", ROW_MAJOR, *flags, *sizes, *operands)


def add_gemm(name):
    def gemm(a, b, c, *, alpha, beta, transpose_a, transpose_b, out):
        out[...] = c
        multiply(name, a, b, out, alpha, beta, (transpose_a, transpose_b))

    library.add(name, "gemm", gemm, dtypes=[DTYPES[name[0]]], **PADDED)


def add_complex_gemm(name):
    def gemm(a, b, *, transpose_a, transpose_b, out):
        multiply(name, a, b, out, 1, 0, (transpose_a, transpose_b))

    library.add(name, "matmul", gemm, dtypes=[DTYPES[name[0]]], **PADDED)


def add_gemv(letter):
    def gemv(a, b, *, transpose_a, out):
        flag = TRANSPOSED if transpose_a else AS_IT_IS
        operands = scalar(letter, 1), *matrix(a), b, 1, scalar(letter, 0), out, 1
        call(f"cblas_{letter}gemv", ROW_MAJOR, flag, *a.shape, *operands)

    keys = MATRICES | {"dims": {"n": ONE}, "attrs": {"transpose_b": [False]}}
    library.add(f"{letter}gemv", "matmul", gemv, dtypes=[DTYPES[letter]], **keys)


def add_dot(letter):
    def dot(a, b, *, out):
        operands = a.size, a, 1, b, 1
        if letter in REALS:
            out[...] = call(f"cblas_{letter}dot", *operands, result=REALS[letter])
        else:
            call(f"cblas_{letter}dotu_sub", *operands, out)

    keys = MATRICES | {"dims": {"m": ONE, "n": ONE}, "attrs": PLAIN}
    library.add(f"{letter}dot", "matmul", dot, dtypes=[DTYPES[letter]], **keys)


def add_reduction(name, op, dtype, **keys):
    def reduce(x, *, out):
        out[...] = call(f"cblas_{name}", x.size, x, 1, result=REALS[name[0]])

    library.add(name, op, reduce, dtypes=[dtype], **REDUCED, **keys)


def add_search(name, op):
    def search(x, *, out):
        out[...] = call(f"cblas_{name}", x.size, x, 1, result=c_size_t)

    library.add(name, op, search, dtypes=[DTYPES[name[1]]], **SEARCHED)


def add_inverse(letter):
    def gesv(a):
        n, info = byref(c_int(len(a))), c_int()
        lead = byref(c_int(max(len(a), 1)))
        y, pivots = np.eye(len(a), dtype=a.dtype, order="F"), np.empty(len(a), "i4")
        a = np.array(a, order="F")
        call(f"{letter}gesv_", n, n, a, lead, pivots, y, lead, byref(info))
        if info.value > 0:
            raise tensorcheck.Unsupported  # LAPACK says that it is singular.
        return y

    library.add(f"{letter}gesv", "inv", gesv, dtypes=[DTYPES[letter]], **MATRICES)


for letter in "sd":
    add_gemm(f"{letter}gemm")
    add_reduction(f"{letter}sum", "sum", DTYPES[letter])
    add_inverse(letter)
for name in "cgemm", "zgemm", "cgemm3m":
    add_complex_gemm(name)
for letter in "sdc":
    add_gemv(letter)
    add_dot(letter)
# BLAS defines nrm2 so that no step overflows or underflows needlessly.
for name, dtype in ("snrm2", "f32"), ("dnrm2", "f64"), ("scnrm2", "c64"):
    add_reduction(name, "norm", dtype, needless_overflow=False)
add_search("ismax", "argmax")
add_search("idmin", "argmin")


@library.kernel("matmul", dims={"k": ONE}, attrs=PLAIN, **MATRICES)
def sger(a, b, *, out):
    out[...] = 0
    call("cblas_sger", ROW_MAJOR, *out.shape, c_float(1), a, 1, b, 1, *matrix(out))


@library.kernel("add", broadcast=False, **VECTOR)
def saxpy(a, b, *, out):
    out[...] = b
    call("cblas_saxpy", a.size, c_float(1), a, 1, out, 1)


@library.kernel("matmul", dims={"m": ONE, "k": ONE}, attrs=PLAIN, **MATRICES)
def sscal(a, b, *, out):
    out[...] = b
    call("cblas_sscal", out.size, c_float(a.item()), out, 1)


@library.kernel("transpose", attrs={"perm": [[1, 0]]}, **PADDED)
def somatcopy(x, *, out):
    operands = c_float(1), *matrix(x), *matrix(out)
    call("cblas_somatcopy", ROW_MAJOR, TRANSPOSED, *x.shape, *operands)
