// The kernels that the plug-in offers, with their contracts.
#ifndef TENSORCHECK_BACKENDS_CUDA_CATALOG_H_
#define TENSORCHECK_BACKENDS_CUDA_CATALOG_H_

#include <tensorcheck/call.h>
#include <tensorcheck/kernel_list.h>

#include <string_view>

namespace tc::cuda {

inline constexpr std::string_view kFloats = R"("f16", "bf16", "f32", "f64")";

inline constexpr std::string_view kAnyLayout =
    R"("layouts": ["strided", "expanded", "reversed", "strided_output",
                   "unaligned", "in_place"])";
inline constexpr std::string_view kAnyInputLayout =
    R"("layouts": ["strided", "expanded", "reversed", "unaligned"])";
inline constexpr std::string_view kDenseLayout = R"("layouts": ["unaligned"])";

// A function's row in the tables of the CUDA C++ Programming Guide 13.0,
// "Mathematical Functions": its most ulps from the correctly rounded result.
struct DocumentedUlps {
  int f32;
  int f64;
};

// Launches an op, and is never called for an empty output. `code` tells apart
// the ops that share it.
using Launcher = void (*)(const Call& call, int code);

struct Offer {
  std::string_view op;
  Launcher launch;
  int code = 0;
  // Members of the contract's JSON object, beside `device` and `dtypes`.
  std::string_view terms = kAnyLayout;
  std::string_view dtypes = kFloats;
  // Ends the name, where an op has several contracts.
  std::string_view variant = {};
};

class Catalog {
 public:
  explicit Catalog(KernelList& kernels) : kernels_(kernels) {}

  void Add(const Offer& offer);
  // Offers a function of CUDA's math library, once for each accuracy.
  void Add(const Offer& offer, DocumentedUlps ulps);

 private:
  KernelList& kernels_;
};

// One for each family of ops, in the file of that name.
void AddAttention(Catalog& catalog);
void AddBinary(Catalog& catalog);
void AddCast(Catalog& catalog);
void AddMatmul(Catalog& catalog);
void AddMovement(Catalog& catalog);
void AddNormalization(Catalog& catalog);
void AddReduction(Catalog& catalog);
void AddScan(Catalog& catalog);
void AddUnary(Catalog& catalog);
void AddWindow(Catalog& catalog);

}  // namespace tc::cuda

#endif  // TENSORCHECK_BACKENDS_CUDA_CATALOG_H_
