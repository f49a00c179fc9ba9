// Conversions among the floats, i32, i64 and bool.
#include <cstdint>
#include <string>

#include "backends/cuda/catalog.h"
#include "backends/cuda/map.cuh"

namespace tc::cuda {
namespace {

template <typename To>
struct Convert {
  // Widening is exact, so there is one rounding: CUDA's 16-bit types have
  // constructors from double and from each integer.
  template <typename From>
  TC_HOST_DEVICE To operator()(From x) const {
    return static_cast<To>(Widen(x));
  }
};

template <typename Visitor>
void VisitScalar(DLDataType dtype, Visitor visit) {
  constexpr int kBoolCode = 6;  // Older DLPack headers have no name for it.
  if (dtype.code == kBoolCode) return visit(bool{});
  if (dtype.code == kDLInt && dtype.bits == 32) return visit(int32_t{});
  if (dtype.code == kDLInt && dtype.bits == 64) return visit(int64_t{});
  VisitFloat(dtype, visit);
}

template <typename From>
void CastFrom(const Call& call) {
  VisitScalar(Out(call).dtype,
              [&]<typename To>(To) { Map<To, From>(call, Convert<To>()); });
}

void Cast(const Call& call, int /*code*/) {
  VisitScalar(In(call, 0).dtype, [&]<typename T>(T) { CastFrom<T>(call); });
}

}  // namespace

void AddCast(Catalog& catalog) {
  const std::string dtypes = std::string(kFloats) + R"(, "i32", "i64", "bool")";
  const std::string terms =
      std::string(kAnyLayout) + R"(, "attrs": {"to": [)" + dtypes + "]}";
  catalog.Add({.op = "cast", .launch = Cast, .terms = terms, .dtypes = dtypes});
}

}  // namespace tc::cuda
