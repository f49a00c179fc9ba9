"""As much of PyTorch as a kernel on the stand-in for the CUDA driver needs."""

import ctypes
import struct

driver = ctypes.CDLL("libcuda.so.1")
pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
pointer_of.restype = ctypes.c_void_p
pointer_of.argtypes = [ctypes.py_object, ctypes.c_char_p]


class DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_uint64),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
    ]


class Tensor:
    """Of f32, with one axis."""

    def __init__(self, capsule):
        self.capsule = capsule
        own = DLTensor.from_address(pointer_of(capsule, b"dltensor"))
        self.device, self.data = tuple(own.device), own.data
        self.size, self.stride = own.shape[0], own.strides[0]

    def _at(self, i):
        return ctypes.c_void_p(self.data + 4 * i * self.stride)

    def tolist(self):
        values = []
        for i in range(self.size):
            bits = ctypes.create_string_buffer(4)
            assert driver.cuMemcpyDtoH_v2(bits, self._at(i), ctypes.c_size_t(4)) == 0
            values += struct.unpack("f", bits)
        return values

    def assign(self, values):
        for i, value in enumerate(values):
            bits = struct.pack("f", value)
            assert driver.cuMemcpyHtoD_v2(self._at(i), bits, ctypes.c_size_t(4)) == 0


from_dlpack = Tensor
