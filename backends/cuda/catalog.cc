#include "backends/cuda/catalog.h"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>

#include "backends/cuda/runtime.h"

namespace tc::cuda {
namespace {

// A contract's ulps count from the exact result, which lies up to half of one
// from the correctly rounded result.
double FromExact(int documented) {
  // The host has another math library, which CUDA's tables do not bind.
  if (kEmulated && documented > 0) documented = std::max(documented, 3);
  return documented + 0.5;
}

tc_status Fail(const tc_call& call, const char* reason) {
  std::snprintf(call.message, call.message_size, "%s", reason);
  return TC_ERROR;
}

}  // namespace

void Catalog::Add(const Offer& offer) {
  Kernel& kernel = kernels_.emplace_back();
  kernel.op = offer.op;
  kernel.name = "cuda." + kernel.op;
  if (!offer.variant.empty()) kernel.name.append(".").append(offer.variant);
  kernel.contract.append(R"({"device": ")")
      .append(kEmulated ? "cpu" : "cuda")
      .append(R"(", "dtypes": [)")
      .append(offer.dtypes)
      .append("], ")
      .append(offer.terms)
      .append("}");
  kernel.launch = offer.launch;
  kernel.code = offer.code;
  kernel.entry = {.struct_size = sizeof(tc_kernel),
                  .name = kernel.name.c_str(),
                  .op = kernel.op.c_str(),
                  .contract = kernel.contract.c_str(),
                  .run = Dispatch,
                  .user = &kernel};
}

void Catalog::Add(const Offer& offer, DocumentedUlps ulps) {
  const auto add = [&](const char* variant, const char* dtypes, double bound) {
    const std::string terms = std::string(offer.terms) +
                              R"(, "signed_zeros": true, "ulps": )" +
                              std::to_string(bound);
    Add({offer.op, offer.launch, offer.code, terms, dtypes, variant});
  };
  // These round an f32 result, whose error is under 0.001 of their ulp.
  // Rounding twice does no harm to IEEE's basic operations, with so many bits
  // to spare.
  add("16bit", R"("f16", "bf16")", ulps.f32 == 0 ? 0.5 : 0.501);
  add("f32", R"("f32")", FromExact(ulps.f32));
  add("f64", R"("f64")", FromExact(ulps.f64));
}

void Catalog::Adopt(const tc_kernel& entry) {
  kernels_.emplace_back().entry = entry;
}

const tc_kernel* Catalog::At(size_t index) const {
  return index < kernels_.size() ? &kernels_[index].entry : nullptr;
}

tc_status Catalog::Dispatch(const tc_call* call, void* user) {
  // CUDA refuses a grid of no blocks.
  if (View<void>(call->outputs[0]).size() == 0) return TC_OK;
  const auto& kernel = *static_cast<const Kernel*>(user);
  cudaGetLastError();  // An earlier kernel's failure is not this one's.
  try {
    kernel.launch(Call(*call), kernel.code);
  } catch (const std::exception& error) {
    return Fail(*call, error.what());
  }
  const cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? TC_OK : Fail(*call, cudaGetErrorString(error));
}

}  // namespace tc::cuda
