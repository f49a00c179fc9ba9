// A plug-in with the kernels of the one that SPOILED names, whose outputs it
// multiplies by SPOIL_FACTOR.
#include <dlfcn.h>
#include <tensorcheck/plugin.h>

#include <cstdlib>
#include <cstring>
#include <map>

#include "props/mutants.h"
#include "tensor/elements.h"

namespace tc {
namespace {

const char* Variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) Fail("set ", name);
  return value;
}

void Spoil(const DLTensor& y) {
  const DType dtype = FromDlpack(y.dtype.code, y.dtype.bits);
  const Shape shape(y.shape, y.shape + y.ndim);
  const Ints strides(y.strides, y.strides + y.ndim);
  const int64_t size = Info(dtype).bytes;
  auto* data = static_cast<std::byte*>(y.data);
  Tensor values(dtype, shape);
  if (values.size() == 0) return;
  ForEachOffset(shape, strides, [&](int64_t i, int64_t at) {
    std::memcpy(values.data() + i * size, data + at * size, size);
  });
  // It leaves NaN and the infinities, whose loss would be easier to see.
  values = Scaled(values, std::strtod(Variable("SPOIL_FACTOR"), nullptr) - 1);
  ForEachOffset(shape, strides, [&](int64_t i, int64_t at) {
    std::memcpy(data + at * size, values.data() + i * size, size);
  });
}

tc_status RunAndSpoil(const tc_call* call, void* user) {
  const auto& kernel = *static_cast<const tc_kernel*>(user);
  const tc_status status = kernel.run(call, kernel.user);
  for (size_t i = 0; status == TC_OK && i < call->output_count; ++i)
    Spoil(call->outputs[i]);
  return status;
}

}  // namespace
}  // namespace tc

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  static void* const library = dlopen(tc::Variable("SPOILED"), RTLD_NOW);
  if (library == nullptr) tc::Fail(dlerror());
  static const auto list = reinterpret_cast<decltype(&tensorcheck_kernel_v1)>(
      dlsym(library, "tensorcheck_kernel_v1"));
  static std::map<size_t, tc_kernel> spoiled;
  const tc_kernel* kernel = list(index);
  if (kernel == nullptr) return nullptr;
  tc_kernel& own = spoiled[index] = *kernel;
  own.run = tc::RunAndSpoil;
  own.user = const_cast<tc_kernel*>(kernel);
  return &own;
}
