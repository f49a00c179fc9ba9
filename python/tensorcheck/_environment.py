"""What frameworks are told as they start, so that workers can share a machine."""

import os

# By default each process of JAX takes 75% of a GPU, and of TensorFlow nearly all.
SHARING_GPUS = {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
}
# OpenMP's idle threads spin for milliseconds, which on a busy machine keeps the
# others from their work. They still spin until a case's second call, since
# threads that must first wake up seldom overlap, and so hide races.
SHARING_CORES = {"GOMP_SPINCOUNT": "10000", "KMP_BLOCKTIME": "1"}


def share_machine() -> None:
    """For a process that workers are forked from, before it imports a framework."""
    os.environ.update(SHARING_GPUS)
    if "OMP_WAIT_POLICY" not in os.environ:
        for name, value in SHARING_CORES.items():
            os.environ.setdefault(name, value)
