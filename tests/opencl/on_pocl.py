"""Skips a module's tests where OpenCL's loader finds no platform."""

import ctypes
import subprocess
import sys
import unittest

SKIPPED = 77


def has_platform():
    count = ctypes.c_uint()
    ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count))
    return count.value > 0


def main():
    # A driver takes over its process's signals, so another process asks.
    if subprocess.run([sys.executable, __file__], check=False).returncode == SKIPPED:
        print("There is no OpenCL platform")
        sys.exit(SKIPPED)
    unittest.main()


if __name__ == "__main__":
    sys.exit(0 if has_platform() else SKIPPED)
