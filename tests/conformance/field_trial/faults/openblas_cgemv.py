"""OpenBLAS's cgemv can read one element past the end of x.

Kernels: openblas.cgemv
"""

import ctypes
import mmap
import multiprocessing
import signal
import sys
from ctypes import c_void_p

import numpy as np

blas = ctypes.CDLL("libopenblas.so.0")
ROW_MAJOR, TRANSPOSED, ROWS, COLUMNS = 101, 112, 32, 6

memory = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.complex64)
first_page, second_page = np.split(memory, 2)
first_page[:] = 1
if ctypes.CDLL(None).mprotect(c_void_p(second_page.ctypes.data), mmap.PAGESIZE, 0):
    sys.exit("mprotect failed.")


def multiply(x):
    a, y = np.ones((ROWS, COLUMNS), np.complex64), np.zeros(COLUMNS, np.complex64)
    one = np.ones(1, np.complex64)
    alpha, a_at, x_at, y_at = (c_void_p(t.ctypes.data) for t in (one, a, x, y))
    operands = alpha, a_at, COLUMNS, x_at, 1, alpha, y_at, 1
    blas.cblas_cgemv(ROW_MAJOR, TRANSPOSED, ROWS, COLUMNS, *operands)
    sys.exit(int((y != ROWS).any()))


def status_with(gap):
    x = first_page[-ROWS - gap :][:ROWS]
    child = multiprocessing.get_context("fork").Process(target=multiply, args=[x])
    child.start()
    child.join()
    print(
        f"with {gap} elements between x and a page that traps: status {child.exitcode}"
    )
    return child.exitcode


statuses = status_with(1), status_with(0)
sys.exit(0 if statuses == (0, -signal.SIGSEGV) else "The fault is gone.")
