// A back end and a zoo for gpu-check, on the stand-in driver. FAULT says what
// is the matter with the last kernel's last dtype.
#include <dlfcn.h>
#include <tensorcheck/kernel_list.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

#include "tests/kernel/device/stand_in.h"

namespace {

void Negate(const tc::Call& call, float factor) {
  const DLTensor& x = call.raw().inputs[0];
  const size_t parts = tc::View<void>(x).size() * (x.dtype.bits / 32);
  if (parts == 0) return;
  stand_in::Launch([=, from = x.data, to = call.raw().outputs[0].data] {
    const auto* in = static_cast<float*>(stand_in::Resolve(from, 4 * parts));
    auto* out = static_cast<float*>(stand_in::Resolve(to, 4 * parts));
    for (size_t i = 0; i < parts; ++i) out[i] = in[i] * factor;
  });
}

void Right(const tc::Call& call) { Negate(call, -1); }
void Wrong(const tc::Call& call) { Negate(call, 2); }

void Faulty(const tc::Call& call) {
  const char* named = std::getenv("FAULT");
  const DLTensor& x = call.raw().inputs[0];
  const std::string fault =
      named != nullptr && x.dtype.code == kDLComplex ? named : "";
  const bool is_large = tc::View<void>(x).size() > 65536;
  if (fault == "no library") throw tc::Unavailable("there is no libmine.so");
  if (fault == "old gpu")
    throw tc::Unavailable("the GPU is sm_80, and the kernel needs sm_90");
  if (fault == "declines" || (fault == "declines large" && is_large))
    throw tc::Unsupported("not that");
  if (fault == "slow") {
    std::ofstream("waiting") << "";
    sleep(1);
  }
  if (fault == "breaks when large" && is_large)
    throw std::runtime_error("it broke");
  Right(call);
}

std::string Contract(const char* dtypes, const char* most_elements) {
  return std::string(R"({"device": "cuda", "values": "finite", "dtypes": )") +
         dtypes + R"(, "max_elements": )" + most_elements + "}";
}

}  // namespace

TENSORCHECK_PLUGIN(kernels) {
  // The test copies this file to both names.
  Dl_info self = {};
  dladdr(reinterpret_cast<void*>(Right), &self);
  if (std::string(self.dli_fname).ends_with("zoo.so")) {
    kernels.Add("bug.sign", "negative", Contract(R"("f32")", "4"), Wrong);
    kernels.Add("fixed.sign", "negative", Contract(R"("f32")", "4"), Right);
  } else {
    kernels.Add("conv_like", "negative", Contract(R"("f32")", "140000"), Right);
    kernels.Add("last", "negative", Contract(R"(["f32", "c64"])", "140000"),
                Faulty);
  }
}
