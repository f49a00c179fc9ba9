#include "backends/cuda/catalog.h"

#include <algorithm>
#include <stdexcept>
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

void Run(const Call& call, Launcher launch, int code) {
  // CUDA refuses a grid of no blocks.
  if (View<void>(call.raw().outputs[0]).size() == 0) return;
  cudaGetLastError();  // An earlier kernel's failure is not this one's.
  launch(call, code);
  const cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

}  // namespace

void Catalog::Add(const Offer& offer) {
  const std::string op(offer.op);
  std::string name = "cuda." + op;
  if (!offer.variant.empty()) name.append(".").append(offer.variant);
  std::string contract = R"({"device": ")";
  contract.append(kEmulated ? "cpu" : "cuda")
      .append(R"(", "dtypes": [)")
      .append(offer.dtypes)
      .append("], ")
      .append(offer.terms)
      .append("}");
  kernels_.Add(name, op, contract,
               [launch = offer.launch, code = offer.code](const Call& call) {
                 Run(call, launch, code);
               });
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

}  // namespace tc::cuda
