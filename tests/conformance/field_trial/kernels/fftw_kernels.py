"""FFTW, from Debian, with plans that are estimated. It takes only positive lengths."""

import ctypes
import math
from ctypes import c_int, c_void_p

from field_trial.library import Library

SINGLE, DOUBLE = ctypes.CDLL("libfftw3f.so.3"), ctypes.CDLL("libfftw3.so.3")
library = Library("fftw", globals(), empty=False)

FORWARD, BACKWARD, ESTIMATE = -1, 1, 64


def execute(planner, dtype, *arguments):
    fftw, prefix = (SINGLE, "fftwf") if dtype.char in "fF" else (DOUBLE, "fftw")
    make = getattr(fftw, f"{prefix}_{planner}")
    make.restype = c_void_p
    plan = c_void_p(make(*arguments, ESTIMATE))
    if not plan:
        raise RuntimeError("FFTW made no plan")
    getattr(fftw, f"{prefix}_execute")(plan)
    getattr(fftw, f"{prefix}_destroy_plan")(plan)


def transform(planner, rank, signal, x, y, *sign):
    """Transforms each block of the last axes. `signal` has the logical lengths."""
    lengths = (c_int * rank)(*signal.shape[-rank:])
    arguments = [rank, lengths, math.prod(x.shape[:-rank])]
    for t in x, y:
        arguments += c_void_p(t.ctypes.data), None, 1, math.prod(t.shape[-rank:])
    execute(planner, x.dtype, *arguments, *sign)


def add(op, rank, dtype):
    def fft(x, *, out):
        transform("plan_many_dft", rank, x, x, out, FORWARD)

    def ifft(x, *, out):
        transform("plan_many_dft", rank, x, x, out, BACKWARD)
        out /= math.prod(out.shape[-rank:])

    def rfft(x, *, out):
        transform("plan_many_dft_r2c", rank, x, x, out)

    def irfft(x, *, odd, out):
        transform("plan_many_dft_c2r", rank, out, x, out)
        out /= math.prod(out.shape[-rank:])

    function = {"fft": fft, "ifft": ifft, "rfft": rfft, "irfft": irfft}[op]
    # The manual says that a transform from complex to real overwrites its input.
    keys = {"tensors": {"x": {"destroyed": True}}} if op == "irfft" else {}
    op += str(rank) if rank > 1 else ""
    library.add(f"{op}_{dtype}", op, function, dtypes=[dtype], **keys)


for real, spectrum in ("f32", "c64"), ("f64", "c128"):
    for op in "fft", "ifft", "irfft":
        add(op, 1, spectrum)
    add("rfft", 1, real)
    add("fft", 2, spectrum)
    add("rfft", 2, real)
add("irfft", 2, "c64")
add("fft", 3, "c64")
add("rfft", 3, "f64")


@library.kernel("fft_parts", rank=(1, 1))
def split_dft(real, imag, *, out):
    length_and_strides = (c_int * 3)(real.size, 1, 1)
    pointers = (c_void_p(t.ctypes.data) for t in (real, imag, *out))
    execute(
        "plan_guru_split_dft", real.dtype, 1, length_and_strides, 0, None, *pointers
    )
