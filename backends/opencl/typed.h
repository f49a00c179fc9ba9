// What lets one text of OpenCL C serve f16, f32 and f64, in any layout.
#ifndef TENSORCHECK_BACKENDS_OPENCL_TYPED_H_
#define TENSORCHECK_BACKENDS_OPENCL_TYPED_H_

#include <tensorcheck/opencl.h>

#include <string>

namespace tc_opencl {

// Of each work-group that reduces a row. PoCL compiles anew for each size.
inline constexpr int64_t kGroup = 64;

// The kernel in the call's dtype. Its source may use `data`, the type in
// memory, `real`, the type to compute in, LOAD, STORE, GROUP and reduce_group.
inline tc::opencl::Kernel Typed(const tc::Call& call, const char* source,
                                const char* name) {
  constexpr const char* kPrelude = R"(
#if BITS == 16
// These two need no extension.
typedef half data;
typedef float real;
#define LOAD(from, i) vload_half(0, (from) + (i))
#define STORE(to, i, value) vstore_half_rte(value, 0, (to) + (i))
#else
#if BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double data;
#else
typedef float data;
#endif
typedef data real;
#define LOAD(from, i) (from)[i]
#define STORE(to, i, value) (to)[i] = (value)
#endif

// Gives each work-item the greatest of the group's values, or their sum.
real reduce_group(local real* slots, real value, bool greatest) {
  const int me = get_local_id(0);
  slots[me] = value;
  for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step) {
      const real other = slots[me + step];
      slots[me] = greatest ? fmax(slots[me], other) : slots[me] + other;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const real result = slots[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}
)";
  const int bits = call.raw().inputs[0].dtype.bits;
  if (bits == 64) {
    cl_device_fp_config doubles = 0;
    clGetDeviceInfo(tc::opencl::DeviceOf(call), CL_DEVICE_DOUBLE_FP_CONFIG,
                    sizeof(doubles), &doubles, nullptr);
    if (doubles == 0) throw tc::Unavailable("the device has no doubles");
  }
  return {
      std::string(kPrelude) + source, name,
      "-DBITS=" + std::to_string(bits) + " -DGROUP=" + std::to_string(kGroup)};
}

inline tc::opencl::Place StartOf(const DLTensor& tensor) {
  return {static_cast<cl_mem>(tensor.data),
          static_cast<cl_long>(tensor.byte_offset / (tensor.dtype.bits / 8))};
}

}  // namespace tc_opencl

#endif  // TENSORCHECK_BACKENDS_OPENCL_TYPED_H_
